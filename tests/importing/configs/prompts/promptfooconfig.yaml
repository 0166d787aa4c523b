prompts: ["file://asks/*.txt", "file://basket.j2"]
providers: ["openai:stand-in"]
defaultTest: file://default.yaml
tests:
  - description: basket
    vars: {who: {name: Ada}, items: [{name: tea, n: 2}, {name: jam, n: 1.0}], gift: [true], note: "file://notes/*.md"}
  - description: empty basket
    vars: {items: [], gift: [], note: null}
    options: {prefix: "Hello {{shop}}. ", suffix: " tea"}
scenarios:
  - config: [{vars: {shop: tea house}}, {vars: {shop: mill}, assert: [{type: not-contains, value: jam}]}]
    tests: ["file://more.jsonl"]
