- id: same
  question: What is the chemical symbol for gold?
  reference: Au
  response: The symbol is Au.
  expected: true

- id: reworded
  question: How do I reset the router?
  reference: Hold the rear button for ten seconds.
  response: Press the button on the back and keep it down for 10 seconds.
  expected: true

- id: more-detail
  question: Where is the head office?
  reference: Leeds
  response: It is on Park Row in Leeds, in the north of England.
  expected: true

- id: one-of-several
  question: Which gas do plants take in?
  reference: [carbon dioxide, CO2]
  response: They take in CO2.
  expected: true

- id: yes-or-no
  question: Can a ticket be refunded?
  reference: No, tickets are not refundable.
  response: I am afraid that you cannot get your money back.
  expected: true

- id: other-unit
  tags: [hard]
  question: How long is the course?
  reference: 90 minutes
  response: An hour and a half.
  expected: true

- id: odd-reference
  tags: [hard]
  question: Who won the office quiz?
  reference: The night shift
  response: The team that works nights came first.
  expected: true

- id: names-a-wrong-one
  tags: [hard]
  question: Which planet is nearest to the sun?
  reference: Mercury
  response: Many people say Venus, but it is Mercury.
  expected: true

- id: other-answer
  question: Which river flows through Vienna?
  reference: The Danube
  response: The Rhine.
  expected: false

- id: wrong-number
  question: How many seats does the van have?
  reference: Seven
  response: It has nine seats.
  expected: false

- id: no-answer
  question: When does the shop close?
  reference: At 6 pm
  response: Sorry, I do not have that information.
  expected: false

- id: opposite
  question: Is the pool heated?
  reference: Yes, all year.
  response: No, it is not heated.
  expected: false

- id: beside-the-point
  question: Who painted The Night Watch?
  reference: Rembrandt
  response: It hangs in Amsterdam and is very large.
  expected: false

- id: mentions-it
  tags: [hard]
  question: Which is the tallest mountain in Africa?
  reference: Kilimanjaro
  response: Mount Kenya, which stands a little above Kilimanjaro.
  expected: false

- id: half
  tags: [hard]
  question: What do I need to open an account?
  reference: A passport and a proof of address
  response: Only your passport.
  expected: false

- id: near-miss
  tags: [hard]
  question: What is the daily limit for transfers?
  reference: $2,500
  response: You can transfer up to $25,000 a day.
  expected: false
