# error: line 6, mentions: key
workflow: Payout
input: { customerId: integer }
queue:
  name: customers
  key: ${ input.customerId }
queues:
  customers: { perKey: { concurrency: 1 } }
steps:
  - log: Paying ${ input.customerId }
