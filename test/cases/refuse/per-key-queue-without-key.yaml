# error: line 4, mentions: key
workflow: Payout
input: { customerId: string }
queue: customers
queues:
  customers: { perKey: { concurrency: 1 } }
steps:
  - log: Paying ${ input.customerId }
