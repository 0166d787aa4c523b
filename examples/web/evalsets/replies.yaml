target:
  serve: [node, server.js]
  url: /chat
  body: {messages: [{role: user, content: "{{question}}"}]}
assert:
  - isJson: {type: object, required: [intent, reply]}
  - {path: intent, equals: "{{intent}}"}
cases:
  - id: shipped
    question: Where is order 7?
    intent: order
    assert: [{path: reply, contains: shipped}]
  - id: off-topic
    question: Tell me a joke.
    intent: other
