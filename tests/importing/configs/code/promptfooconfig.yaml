prompts: ["{{say}}"]
providers: [echo]
tests:
  - description: expression
    vars: {say: [ab, abcd]}
    assert: [{type: javascript, value: output.length < 3}]
  - description: body
    vars: {say: ['{"n": 2}', '{"n": 3}', broken], n: 2}
    assert:
      - type: javascript
        value: |
          const { n } = JSON.parse(output);
          console.log("noise");
          return { pass: n === context.vars.n, score: 1, reason: "n" };
  - description: declarations
    vars: {say: [a;b, c]}
    assert: [{type: javascript, value: "const parts = output.split(';'); parts.length === 2"}]
  - description: score
    vars: {say: ["0", "0.4", "0.6"]}
    assert: [{type: javascript, value: Number(output), threshold: 0.5}]
  - description: negated
    vars: {say: ["1", "2", broken]}
    assert: [{type: not-javascript, value: JSON.parse(output) === 1}]
  - description: no verdict
    vars: {say: x}
    assert: [{type: javascript, value: "'true'"}]
  - description: pasted
    vars: {say: [the cat, the dog], pet: cat, most: 7}
    assert:
      - {type: javascript, value: "output.endsWith('e {{pet}}') && output.length <= {{most}}"}
      - {type: python, value: "len(output) <= {{most}} and '{{pet}}' in output"}
  - description: python
    vars: {say: ["[1, 2]", "[]", broken]}
    assert: [{type: python, value: len(json.loads(output))}]
  - description: python body
    vars: {say: [a, bb]}
    assert:
      - type: python
        threshold: 0.5
        value: |
          score = len(context["prompt"]) / 4
          return {"pass": True, "score": score, "reason": "length"}
  - description: files
    vars: {say: [ab, abcd]}
    assert:
      - {type: python, value: "file://checks.py", config: {most: 3}}
      - {type: javascript, value: "file://checks.cjs:isShort"}
  - description: transforms
    vars: {say: ['{"city": "Oslo"}', '{"city": "Rome"}']}
    options: {transform: JSON.parse(output)}
    assert:
      - {type: equals, value: OSLO, transform: output.city.toUpperCase()}
      - {type: contains, value: '{"city":"'}
  - description: transform in a file
    vars: {say: [cba, abc]}
    options: {transform: "file://checks.py:backwards"}
    assert: [{type: starts-with, value: ab}]
  - description: equals is not trimmed
    vars: {say: [Yes, "Yes ", " Yes"]}
    assert: [{type: equals, value: Yes}]
  - description: nor is its negation
    vars: {say: [Yes, "Yes "]}
    assert: [{type: not-equals, value: Yes}]
  - description: nor is the start
    vars: {say: [Dear you, " Dear you"]}
    assert: [{type: starts-with, value: Dear}]
