prompts: ["{{say}}"]
providers: [echo]
tests:
  - description: weighted
    vars: {say: [a, b, b c]}
    threshold: 0.6
    assert: [{type: contains, value: a, weight: 3}, {type: contains, value: b}, {type: not-contains, value: z}]
  - description: weightless
    vars: {say: [a, b]}
    assert: [{type: contains, value: a}, {type: contains, value: z, weight: 0}]
  - description: passing but low
    vars: {say: ["0.2", "0.9"]}
    threshold: 0.8
    assert: [{type: python, value: float(output)}]
  - description: threshold of zero
    vars: {say: a}
    threshold: 0
    assert: [{type: contains, value: z}]
  - description: one of a set
    vars: {say: [a, a b, b]}
    assert:
      - {type: contains, value: a}
      - {type: assert-set, threshold: 0.5, assert: [{type: contains, value: b}, {type: contains, value: c}]}
  - description: all of a set
    vars: {say: [a, a b]}
    assert: [{type: assert-set, assert: [{type: contains, value: a}, {type: contains, value: b}]}]
  - description: a set in a threshold
    vars: {say: [a b, b c, c]}
    threshold: 0.7
    assert:
      - {type: contains, value: a}
      - {type: assert-set, assert: [{type: contains, value: b}, {type: contains, value: c}]}
