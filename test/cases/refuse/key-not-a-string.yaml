# error: line 8, mentions: String(input.orderNumber)
workflow: Order
input: { orderNumber: integer }
events:
  Paid: { amount: number }
steps:
  - wait: Paid
    key: ${ input.orderNumber }
