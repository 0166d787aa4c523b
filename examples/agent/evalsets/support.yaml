target: {python: "agent.py:answer", env: [OPENAI_API_KEY, OPENAI_BASE_URL]}
model: openai:gpt-6-luna
cases:
  - id: refund
    question: Can I return shoes after 20 days?
    assert: [{contains: 30 days}]
  - id: order
    question: Where is order 7?
    assert:
      - callsTool: {name: lookup_order, args: {id: 7}}
      - not: {callsTool: cancel_order}
  - id: cancel
    question: Please cancel order 8.
    assert: [{callsTool: cancel_order}]
  - id: angry
    question: My parcel is late again!
    assert: [{judge: Apologises to the customer}]
