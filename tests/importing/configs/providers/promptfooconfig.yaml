prompts: ["Order {{n}}"]
providers:
  - {id: "file://shop.py", config: {state: "file://state.txt"}}
  - {id: "python:shop.py:later", transform: "({...output, state: 'sent'})"}
  - {id: "file://shop.mjs", config: {state: sent}}
  - {id: "exec: node program.cjs", transform: JSON.parse(output)}
tests:
  - description: small
    vars: {n: 1}
    assert: [{type: javascript, value: output.state === 'sent' && output.n === 1 && output.asked === context.prompt}]
  - description: large
    vars: {n: 9}
    assert: [{type: python, value: "output['n'] < 5"}]
  - description: as text
    vars: {n: 2}
    assert: [{type: contains, value: '"state":"sent"'}, {type: is-json}]
