resources:
  shopping:
    type: notes:Note
    properties:
      title: shopping
      text: Tea and bread
outputs:
  bytes: ${shopping.bytes}
  found:
    fn::invoke:
      function: notes:getLookup
      arguments: { title: "${shopping.id}" }
      return: exists
