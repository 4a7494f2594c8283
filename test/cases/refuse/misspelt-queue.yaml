# error: line 6, mentions: bank
workflow: Payout
queues:
  bank: { rate: 20/s }
activities:
  transfer: { queue: bnak }
steps:
  - call: transfer
