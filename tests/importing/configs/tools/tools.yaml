- type: function
  function:
    name: find_order
    parameters: {type: object, properties: {id: {type: integer}}, required: [id]}
