prompts: ["{{ask}}"]
providers:
  - {id: "openai:stand-in", config: {tools: "file://tools.yaml"}}
tests:
  - description: valid
    vars: {ask: ['Call: {"id": 7}', 'Call: {"id": "seven"}', "Say: no call"]}
    assert: [{type: is-valid-openai-tools-call}]
  - description: arguments
    vars: {ask: ['Call: {"id": 7}', 'Call: {"id": 8}']}
    assert:
      - {type: javascript, value: "JSON.parse(output[0].function.arguments).id === 7"}
      - {type: contains, value: find_order}
