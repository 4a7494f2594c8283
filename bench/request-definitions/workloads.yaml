workflow: Counter
state:
  total: { type: integer, initial: 0 }
events:
  Add: integer
  Stop:
requests:
  AddAndTell: { input: integer, output: integer }
handlers:
  Add:
    - set: { state.total: "${ state.total + event }" }
  AddAndTell:
    - set: { state.total: "${ state.total + event }" }
    - { reply: AddAndTell, with: "${ state.total }" }
steps:
  - wait: Stop
---
workflow: Payments
input: string
events:
  Paid: integer
steps:
  - { wait: Paid, key: "${ input }" }
  - continueAsNew: ${ input }
