activities:
  increment: { input: integer, output: integer }
  echo: { input: string, output: string }
---
workflow: Row
description: Calls the activity again and again, each time on the last result.
input: { from: integer, steps: integer }
output: integer

steps:
  - let:
      value: ${ input.from }
  - forEach: step
    in: ${ range(input.steps) }
    do:
      - call: increment
        with: ${ value }
        as: next
      - set:
          value: ${ next }
  - return: ${ value }
---
workflow: Signal
description: An activity, an event and an activity.
input: integer
output: integer

events:
  Go: integer

steps:
  - call: increment
    with: ${ input }
    as: first
  - wait: Go
    as: added
  - call: increment
    with: ${ first + added }
    as: second
  - return: ${ second }
---
workflow: Fan
description: Calls the activity on each number below the input, all at once, and adds up the results.
input: integer
output: integer

steps:
  - forEach: item
    in: ${ range(input) }
    concurrency: all
    do:
      - call: increment
        with: ${ item }
        as: result
    collect: ${ result }
    as: results
  - return: ${ results.reduce((sum, result) => sum + result, 0) }
---
workflow: Tally
description: Adds up as many events as the input says, in a handler that sets `state` on each.
input: integer
output: integer

events:
  Add: integer

state:
  count: { type: integer, initial: 0 }
  total: { type: integer, initial: 0 }

handlers:
  Add:
    - set:
        state.count: ${ state.count + 1 }
        state.total: ${ state.total + event }

steps:
  - waitUntil: ${ state.count >= input }
  - return: ${ state.total }
---
workflow: Wait
description: Waits for an event for a month.

events:
  Wake:

steps:
  - wait: Wake
    timeout: 30d
---
workflow: Alarm
description: Calls the activity at a set time.
input: datetime

steps:
  - sleepUntil: ${ input }
  - call: increment
    with: 0
---
workflow: Paused
description: Calls the activity as often as the input says, and then takes three events.
input: integer

events:
  Wake:

steps:
  - forEach: step
    in: ${ range(input) }
    do:
      - call: increment
        with: ${ step }
  - forEach: round
    in: ${ range(3) }
    do:
      - wait: Wake
      - call: increment
        with: 0
---
workflow: Relay
description: Passes a text through ten calls, and returns it.
input: string
output: string

steps:
  - let:
      text: ${ input }
  - forEach: step
    in: ${ range(10) }
    do:
      - call: echo
        with: ${ text }
        as: next
      - set:
          text: ${ next }
  - return: ${ text }
---
workflow: Petition
description: Adds each new signer to a list in its state.
input: integer
events:
  Signed: integer
state:
  signers: { type: "integer[]", initial: [] }
handlers:
  Signed:
    - if: ${ !state.signers.includes(event) }
      set:
        state.signers: ${ [...state.signers, event] }

steps:
  - waitUntil: state.signers.length >= input
---
workflow: Gather
description: Waits for each number below its input, all at once.
input: integer
events:
  Arrived: integer

steps:
  - forEach: wanted
    in: ${ range(input) }
    concurrency: all
    do:
      - wait: Arrived
        where: event === wanted
