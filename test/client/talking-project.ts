/** A project with requests and a wait by key. */
export const talkingProject = `errors:
  SoldOut: { sku: string }
activities:
  price: { input: string, output: number }
---
workflow: Cart
input: { owner: string }
output: number
requests:
  AddItem: { input: { sku: string }, output: { total: number } }
  Total: { output: number }
events:
  Open:
  Close:
state:
  total: { type: number, initial: 0 }
handlers:
  Total:
    - { reply: Total, with: "\${ state.total }" }
steps:
  - wait: Open
  - { wait: AddItem, as: item }
  - if: \${ item.sku === 'gone' }
    then:
      - { reply: AddItem, error: SoldOut, data: { sku: "\${ item.sku }" } }
    else:
      - { call: price, with: "\${ item.sku }", as: amount }
      - set: { state.total: "\${ state.total + amount }" }
      - { reply: AddItem, with: { total: "\${ state.total }" } }
  - wait: Close
  - return: \${ state.total }
---
workflow: Order
input: string
output: number
events:
  Paid: { amount: number }
  Poked:
steps:
  - { wait: Paid, key: "\${ input }", as: payment }
  - return: \${ payment.amount }
---
workflow: Shopper
input: string
output: number
steps:
  - { ask: Total, workflow: Cart, to: "\${ input }", as: total }
  - return: \${ total }
`;
