prompts: ["Say: {{say}}"]
providers:
  - {id: "openai:chat:stand-in", config: {temperature: 0.5, max_tokens: 50}}
definitions:
  parcel: {type: object, required: [kg], properties: {kg: {type: number}}}
  calm: {type: not-icontains, value: panic}
defaultTest:
  options: {provider: "openai:chat:grader"}
  assert: [{$ref: "#/definitions/calm"}]
tests:
  - {description: default holds, vars: {say: No}}
  - {description: default fails, vars: {say: PANIC}}
  - {description: default is off, vars: {say: PANIC}, options: {disableDefaultAsserts: true}}
  - description: contains
    vars: {say: [30 days, 30 Days, a month]}
    assert: [{type: contains, value: 30 days}]
  - description: a number
    vars: {say: [pay 1.5 now, pay 15 now]}
    assert: [{type: contains, value: 1.50}]
  - description: any
    vars: {say: ["RED, dark", red, Blue]}
    assert: [{type: icontains-any, value: '"red, dark", blue'}]
  - description: all
    vars: {say: [a 7, a 8], n: 7}
    assert: [{type: contains-all, value: [a, "{{n}}"]}]
  - description: none
    vars: {say: [x, z]}
    assert: [{type: not-contains-any, value: [x, y]}]
  - description: equals
    vars: {say: [Yes, yes]}
    assert: [{type: equals, value: Yes}]
  - description: not equals
    vars: {say: [a.b, axb]}
    assert: [{type: not-equals, value: a.b}]
  - description: equals a number
    vars: {say: ["4", "4.0"]}
    assert: [{type: equals, value: 4}]
  - description: equals an object
    vars: {say: ['{"b": 1, "a": true}', '{"a": 1, "b": 1}', '```json {"a": true, "b": 1}```']}
    assert: [{type: equals, value: {a: true, b: 1}}]
  - description: starts
    vars: {say: [Dear you, Oh Dear]}
    assert: [{type: starts-with, value: Dear}]
  - description: regex
    vars: {say: [AB-12, AB-123x], pattern: '\d{2}$'}
    assert: [{type: regex, value: "{{pattern}}"}]
  - description: lookahead
    vars: {say: [cat food, cat nap]}
    assert: [{type: regex, value: "cat(?! nap)"}]
  - description: flags are no JavaScript
    vars: {say: cat}
    assert: [{type: regex, value: "(?i)cat"}]
  - description: json
    vars: {say: ['{"kg": 2}', '{"kg": "two"}', '```json {"kg": 2}```', kg]}
    assert: [{type: is-json, value: {$ref: "#/definitions/parcel"}}]
  - description: not json
    vars: {say: ["[1]", "```json [1]```"]}
    assert: [{type: not-is-json}]
  - description: json inside
    vars: {say: ['Here: {"kg": 2}.', "Here: nothing"]}
    assert: [{type: contains-json}]
  - description: near
    vars: {say: [kitten, sitting]}
    assert: [{type: levenshtein, value: mitten, threshold: 2}]
  - description: words
    vars: {say: [one two, one two three]}
    assert: [{type: word-count, value: {max: 2}}]
  - description: reserved names
    vars: {say: [Oslo, Rome], expected: Oslo, id: 7, response: Rome, tags: x}
    assert: [{type: contains, value: "{{expected}}"}]
  - description: a var in a var
    vars: {say: "to {{city}}", city: [Oslo, Rome]}
    assert: [{type: equals, value: "to {{city | lower | capitalize}}"}, {type: contains, value: sl}]
  - description: braces that name nothing
    vars: {say: "{{nobody}}"}
    assert: [{type: contains, value: "{{say}}"}]
  - description: rubric
    vars: {say: [Thank you, a rude reply]}
    assert: [{type: llm-rubric, value: Is polite}]
  - description: quick
    vars: {say: x}
    assert: [{type: latency, threshold: 60000}]
  - {description: stored holds, vars: {say: x}, providerOutput: kept, assert: [{type: equals, value: kept}]}
  - {description: stored fails, vars: {say: kept}, providerOutput: lost, assert: [{type: equals, value: kept}]}
  - {description: stored object, providerOutput: {a: 1}, assert: [{type: javascript, value: output.a === 1}]}
