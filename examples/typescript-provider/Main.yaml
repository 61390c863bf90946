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
outputs:
  queues:
    fn::invoke:
      function: tickets:getQueues
      options: { dependsOn: ["${billing}", "${sales}", "${outages}"] }
      return: names
