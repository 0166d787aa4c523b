prompts: ["Say: {{say}}"]
providers:
  - id: http
    config:
      url: "{{env.MIZAN_TARGET_URL}}"
      method: POST
      headers: {Content-Type: application/json, Authorization: "Bearer {{env.OPENAI_API_KEY}}"}
      body: {model: "{{model}}", messages: [{role: user, content: "{{prompt}}"}]}
      transformResponse: json.choices[0].message.content
tests:
  - description: picked
    vars: {say: ['a "quoted" word', other], model: stand-in}
    assert: [{type: equals, value: 'a "quoted" word'}]
  - description: text that is JSON
    vars: {say: ['{"a": 1}', '{"a": 2}'], model: stand-in}
    assert: [{type: javascript, value: JSON.parse(output).a === 1}]
