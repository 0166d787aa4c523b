target:
  serve: [node, server.js]
  url: /chat
  body: {messages: "{{messages}}"}
  path: reply
conversation: {turns: says}
cases:
  - id: remembers
    says: [Where is my parcel?, It is number 8.]
    assert:
      - contains: being packed
      - {field: transcript, contains: What is the order's number?}
