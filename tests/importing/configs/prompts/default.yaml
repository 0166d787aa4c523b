vars: {shop: the corner}
assert:
  - {type: contains, value: tea}
