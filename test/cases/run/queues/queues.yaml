queues:
  pair: { concurrency: 2 }
  bank: { rate: 2/10s }
  single: { concurrency: 1 }
  tenants: { concurrency: 2, perKey: { concurrency: 1 } }
  metered: { perKey: { rate: 1/m } }
  customers: { perKey: { concurrency: 1 } }
types:
  Job: { name: string, tenant: string, priority?: integer }
activities:
  render: { input: integer, output: string, queue: pair }
  charge: { input: integer, output: string, queue: bank }
  sync:
    input: Job
    queue: { name: tenants, key: "${ input.tenant }" }
  meter:
    input: Job
    queue: { name: metered, key: "${ input.tenant }" }
  print:
    input: Job
    queue: { name: single, key: "${ input.tenant }", priority: "${ input.priority ?? 0 }" }
  scan: { input: string, queue: single, attemptTimeout: 1m, retry: { attempts: 2, delay: 1h } }
  pay: { input: string }
---
workflow: Numbered
description: Makes all its calls at once, and gives what each returned.
input: { activity: [render, charge], count: integer }
output: string[]
steps:
  - forEach: number
    in: ${ range(input.count) }
    concurrency: all
    do:
      - let: { result: "" }
      - if: ${ input.activity === 'render' }
        then:
          - { call: render, with: "${ number }", as: rendered }
          - set: { result: "${ rendered }" }
        else:
          - { call: charge, with: "${ number }", as: charged }
          - set: { result: "${ charged }" }
    collect: ${ result }
    as: results
  - return: ${ results }
---
workflow: Jobs
input: { activity: [sync, meter, print], jobs: "Job[]" }
steps:
  - forEach: job
    in: ${ input.jobs }
    concurrency: all
    do:
      - switch: ${ input.activity }
        cases:
          sync: [{ call: sync, with: "${ job }" }]
          meter: [{ call: meter, with: "${ job }" }]
          print: [{ call: print, with: "${ job }" }]
---
workflow: Scan
input: { name: string, timeout: string }
steps:
  - { call: scan, with: "${ input.name }", timeout: "${ input.timeout }" }
---
workflow: Payout
input: { customer: string, name: string, rounds?: integer, child?: string }
queue: { name: customers, key: "${ input.customer }" }
steps:
  - { call: pay, with: "${ input.name }" }
  - if: ${ input.child !== undefined }
    run: Payout
    with: { customer: "${ input.child }", name: child }
  - if: ${ (input.rounds ?? 1) > 1 }
    continueAsNew: { customer: "${ input.customer }", name: "${ input.name }", rounds: "${ (input.rounds ?? 1) - 1 }" }
