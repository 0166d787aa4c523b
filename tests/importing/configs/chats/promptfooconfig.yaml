prompts:
  - {id: "file://chat.json", label: json}
  - {id: "file://chat.yaml", label: yaml}
  - {id: "file://history.json", label: history}
  - {id: "file://one.txt", label: text}
providers:
  - {id: "openai:stand-in", label: all}
  - "openai:other": {prompts: [json]}
  - {id: echo, prompts: [yaml]}
tests:
  - description: quoted
    vars: {say: ['a "word"', no word], earlier: [{q: Hi, a: Hello}]}
    assert: [{type: contains, value: '"word"'}]
