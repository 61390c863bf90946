resources:
  billing:
    type: tickets:Queue
    properties: { name: Billing, email: billing@example.com }
  sales:
    type: tickets:Queue
    properties: { name: sales, email: sales@example.com, seats: 8 }
  outages:
    type: tickets:Queue
    properties: { name: outages, webhook: https://pager.example.com/hook, priority: high }
    options: { dependsOn: ["${billing}", "${sales}"] }
outputs:
  urgent:
    fn::invoke:
      function: tickets:getQueues
      arguments: { priority: "${outages.priority}" }
      return: names
