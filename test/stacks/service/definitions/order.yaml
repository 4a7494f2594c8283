workflow: Order
input: { item: string, placedOn: date }
output: { receipt: string, dueOn: string, declined: string }
events:
  Approved: { by: string }
errors:
  CardDeclined: { reason: string }
activities:
  charge: { input: string, output: string }
state:
  declined: { type: string, initial: '' }
steps:
  - { wait: Approved, as: approval }
  - call: charge
    with: expired
    catch:
      CardDeclined:
        - set: { state.declined: "${ error.data.reason }" }
  - sleep: 10ms
  - { call: charge, with: "${ input.item + ' for ' + approval.by }", as: receipt }
  - return:
      receipt: ${ receipt }
      dueOn: "${ addCalendar(input.placedOn, { months: 1 }) }"
      declined: ${ state.declined }
