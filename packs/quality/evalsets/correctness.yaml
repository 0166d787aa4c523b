apiVersion: mizan.dev/v1alpha1
kind: EvalSet
metadata:
  id: quality/correctness
  name: Correctness
  description: Tests the judge against model-labelled cases, of which about half are bad on purpose.
  version: 1.0.0
  assetClass: text-answer
  tags: [judged]
spec:
  cases: cases/correctness.yaml
  members:
    - metric: quality/correctness
  aggregation:
    gate: false
  agreement:
    min: 0.8
