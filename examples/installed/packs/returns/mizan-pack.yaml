apiVersion: mizan.dev/v1alpha1
kind: Pack
metadata:
  name: returns
  version: 1.0.0
  description: Checks on the answers of the returns bot.
  license: Apache-2.0
