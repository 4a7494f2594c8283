queues:
  slack: { concurrency: 1000 }
  keyed: { concurrency: 1000, rate: 1000000/s, perKey: { concurrency: 10 } }
  tenants: { concurrency: 50, perKey: { concurrency: 10 } }
  hourly: { perKey: { rate: 1/h } }

types:
  Job: { key: string, value: integer }

activities:
  increment: { input: integer, output: integer, queue: slack }
  incrementByKey: { input: Job, output: integer, queue: { name: keyed, key: "${ input.key }" } }
  sync: { input: Job, queue: { name: tenants, key: "${ input.key }" } }
  remind: { input: Job, queue: { name: hourly, key: "${ input.key }" } }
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
workflow: KeyedRow
description: The same, with a key of its own.
input: { from: integer, steps: integer }
output: integer

steps:
  - let:
      value: ${ input.from }
  - forEach: step
    in: ${ range(input.steps) }
    do:
      - call: incrementByKey
        with: { key: "key-${ input.from }", value: "${ value }" }
        as: next
      - set:
          value: ${ next }
  - return: ${ value }
---
workflow: Sync
description: Queues `count` calls at once, over as many keys as it says.
input: { name: string, count: integer, keys: integer }

steps:
  - forEach: item
    in: ${ range(input.count) }
    concurrency: all
    do:
      - call: sync
        with: { key: "${ input.name }-${ item % input.keys }", value: "${ item }" }
---
workflow: Remind
description: The same, in a queue that lets each key start one call an hour.
input: { name: string, count: integer, keys: integer }

steps:
  - forEach: item
    in: ${ range(input.count) }
    concurrency: all
    do:
      - call: remind
        with: { key: "${ input.name }-${ item % input.keys }", value: "${ item }" }
