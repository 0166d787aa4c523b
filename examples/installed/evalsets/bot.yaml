apiVersion: mizan.dev/v1alpha1
kind: EvalSet
metadata: {id: returns/bot, name: Returns bot, version: 1.0.0, assetClass: text-answer}
spec:
  cases: questions.csv
  target:
    command: [.venv/bin/returns-bot]
    watch: [src/**, pyproject.toml]
  members:
    - metric: returns/states-fact
  aggregation: {gate: true}
