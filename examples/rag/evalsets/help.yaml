target:
  python: rag.py:answer
  output: [response, context, source]
cases: questions.csv
assert:
  - {name: retrieves the right page, field: source, equals: "{{page}}"}
  - python: checks.py:numbers_are_grounded
latency: {p95: 2}
