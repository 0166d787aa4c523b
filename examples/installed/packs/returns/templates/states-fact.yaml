apiVersion: mizan.dev/v1alpha1
kind: MetricTemplate
metadata:
  id: returns/states-fact
  description: The answer holds the fact that its case names.
  version: 1.0.0
  license: Apache-2.0
spec:
  kind: heuristic
  modalities: [text]
  inputs:
    - {name: response, modality: text, required: true}
    - {name: fact, modality: text, required: true}
  heuristic: {type: contains, target: response, value: "{{fact}}"}
