workflow: Approval
description: Reserves an order, and waits for a decision.
input: Order
output: boolean
instanceId: order-${ input.order }
types:
  Order:
    order: string
    lines?: Line[]
  Line: { sku: string, parts?: "Line[]" }
events:
  Decided: { approved: boolean }
  Noted: string
  Counted: integer
  Poked:
state:
  notes: { type: "string[]", initial: [] }
  counts: { type: "integer[]", initial: [] }
handlers:
  Noted:
    - set:
        state.notes: ${ [...state.notes, event] }
  Counted:
    - set:
        state.counts: ${ [...state.counts, event] }
activities:
  reserve: { input: string }
  release: { input: string }
steps:
  - call: reserve
    with: ${ input.order }
    compensate:
      - call: release
        with: ${ input.order }
  - stage: Waiting for a decision
    wait: Decided
    as: decision
  - wait: Poked
    if: ${ input.order === 'needs a poke' }
  - return: ${ decision.approved }
---
workflow: Echo
input: unknown
output: unknown
steps:
  - return: ${ input }
---
workflow: Payment
input: { card: string, reserves?: boolean }
output: string
errors:
  Declined: { reason: string }
activities:
  charge: { input: string, output: string }
steps:
  - call: reserve
    with: ${ input.card }
    compensate:
      - call: release
        with: ${ input.card }
    if: ${ input.reserves === true }
  - call: charge
    with: ${ input.card }
    as: receipt
  - return: ${ receipt }
---
workflow: Parent
input: string
output: boolean
steps:
  - run: Approval
    with:
      order: ${ input }
    as: approved
  - return: ${ approved }
---
workflow: Countdown
input: integer
output: string
steps:
  - if: ${ input > 0 }
    continueAsNew: ${ input - 1 }
  - return: lift-off
---
workflow: Long
input: integer
steps:
  - forEach: n
    in: ${ range(input) }
    concurrency: all
    do:
      - call: reserve
        with: line-${ n }
---
workflow: Text
input: string
output: string
steps:
  - return: ${ input }
---
workflow: Flag
input: boolean
output: boolean
steps:
  - return: ${ input }
---
workflow: then
events:
  Go:
steps:
  - wait: Go
---
workflow: constructor
output: integer
steps:
  - return: 1
---
workflow: Shipment
version: 2
input: { parcel: string, carrier: string }
output: string
events:
  Delivered: { to: string, photo?: string }
steps:
  - wait: Delivered
    as: delivery
  - return: ${ JSON.stringify(delivery) } by ${ input.carrier }
