test: Numbered
description: Each mock returns the minute and second at which it started.
mocks:
  render: &clock { takes: 1m, returns: "${ now().slice(14, 19) }" }
  charge: *clock
cases:
  - name: concurrency
    input: { activity: render, count: 5 }
    script:
      - at: 1m30s
        expect:
          waitingFor: [{ kind: activity }, { kind: activity }, { kind: queue, name: pair, step: render }]
    expect: { output: ["00:00", "00:00", "01:00", "01:00", "02:00"], elapsed: 3m }
  - name: a rate counts starts, however long the calls run
    input: { activity: charge, count: 5 }
    expect: { output: ["00:00", "00:00", "00:10", "00:10", "00:20"], elapsed: 1m20s }
  - name: the window of a rate slides
    input: { activity: charge, count: 1 }
    script:
      - { at: 9s, start: Numbered, id: later, with: { activity: charge, count: 3 } }
      - { at: 2m, instance: later, expect: { output: ["00:09", "00:10", "00:19"] } }
  - name: a pause lets what is running end, and starts nothing
    input: { activity: render, count: 3 }
    script:
      - { at: 30s, pauseQueue: pair }
      - { at: 9m, expect: { waitingFor: [{ kind: queue, name: pair }] } }
      - { at: 10m, resumeQueue: pair }
    expect: { output: ["00:00", "00:00", "10:00"] }
  - name: a cancel frees the slots of calls that were running
    input: { activity: render, count: 4 }
    script:
      - { at: 1s, start: Numbered, id: next, with: { activity: render, count: 2 } }
      - { at: 20s, action: cancel }
      - { at: 2m, instance: next, expect: { output: ["00:20", "00:20"] } }
  - name: and so does a terminate
    input: { activity: render, count: 4 }
    script:
      - { at: 1s, start: Numbered, id: next, with: { activity: render, count: 2 } }
      - { at: 20s, action: terminate }
      - { at: 2m, instance: next, expect: { output: ["00:20", "00:20"] } }
---
test: Jobs
mocks:
  sync: { takes: 1m }
  print: { takes: 1m }
cases:
  - name: a key at its limit holds up no other
    input:
      activity: sync
      jobs: &jobs
        - { name: a1, tenant: a }
        - { name: a2, tenant: a }
        - { name: a3, tenant: a }
        - { name: b1, tenant: b }
        - { name: b2, tenant: b }
    script:
      - { at: 0s, expect: { calls: [{ sync: { name: a1 } }, { sync: { name: b1 } }] } }
    expect: { status: Completed, elapsed: 3m }
  - name: a rate for each key
    input: { activity: meter, jobs: *jobs }
    script:
      - { at: 59s, expect: { calls: [{ meter: { name: a1 } }, { meter: { name: b1 } }] } }
      - { at: 1m, expect: { calls: [meter, meter, meter, meter] } }
    expect: { status: Completed, elapsed: 2m }
  - name: keys take turns, and within a key the oldest goes first
    input: { activity: print, jobs: *jobs }
    expect:
      calls:
        - print: { name: a1 }
        - print: { name: b1 }
        - print: { name: a2 }
        - print: { name: b2 }
        - print: { name: a3 }
      elapsed: 5m
  - name: the higher priority goes first, though it came later
    input:
      activity: print
      jobs: [{ name: first, tenant: a }, { name: plain, tenant: a }, { name: low, tenant: b, priority: -1 }]
    script:
      - at: 30s
        start: Jobs
        with:
          activity: print
          jobs: [{ name: high, tenant: c, priority: 1 }, { name: highest, tenant: a, priority: 2 }]
    expect:
      calls:
        - print: { name: first }
        - print: { name: highest }
        - print: { name: high }
        - print: { name: plain }
        - print: { name: low }
      elapsed: 5m
---
test: Scan
input: { name: own, timeout: 1d }
cases:
  - name: the wait counts towards the step's timeout, and not its attemptTimeout
    mocks:
      scan: { takes: 50s }
    script:
      - { at: 0s, start: Scan, id: patient, with: { name: patient, timeout: 1d } }
      - { at: 0s, start: Scan, id: hurried, with: { name: hurried, timeout: 70s } }
      - { at: 1h, instance: patient, expect: { status: Completed, elapsed: 1m40s } }
      - { at: 1h, instance: hurried, expect: { error: { name: Timeout }, elapsed: 70s } }
    expect: { calls: [{ scan: own }, { scan: patient }] }
  - name: an attemptTimeout frees the slot, the delay holds none, and the retry queues again
    mocks:
      scan:
        - { when: own, times: 1, takes: 1d }
        - { takes: 40s }
    script:
      - { at: 0s, start: Scan, id: second, with: { name: second, timeout: 1d } }
      - { at: 2m, instance: second, expect: { status: Completed, elapsed: 1m40s } }
      - { at: 1h50s, start: Scan, with: { name: third, timeout: 1d } }
      - { at: 1h1m, expect: { waitingFor: [{ kind: queue, name: single }] } }
    expect: { status: Completed, elapsed: 1h2m10s }
---
test: Payout
input: { customer: ada, name: first }
mocks:
  pay: { takes: 1m }
cases:
  - name: an instance is Pending until its key has a slot
    script:
      - { at: 1s, start: Payout, id: second, with: { customer: ada, name: second } }
      - { at: 2s, start: Payout, with: { customer: bob, name: other } }
      - at: 59s
        instance: second
        expect: { status: Pending, waitingFor: [{ kind: queue, name: customers, step: "" }] }
      - { at: 1m, instance: second, expect: { status: Running } }
      - { at: 2m, instance: second, expect: { status: Completed, elapsed: 1m } }
    expect: { calls: [{ pay: first }, { pay: other }, { pay: second }] }
  - name: it keeps the slot across continueAsNew
    input: { customer: ada, name: first, rounds: 3 }
    script:
      - { at: 1s, start: Payout, with: { customer: ada, name: second } }
    expect: { calls: [{ pay: first }, { pay: first }, { pay: first }, { pay: second }], elapsed: 3m }
  - name: a child that needs its parent's slot runs, and the next instance waits for both
    input: { customer: ada, name: first, child: ada }
    script:
      - { at: 1s, start: Payout, with: { customer: ada, name: second } }
      - { at: 1m59s, expect: { calls: [{ pay: first }, { pay: child }] } }
    expect: { status: Completed, calls: [{ pay: first }, { pay: child }, { pay: second }], elapsed: 2m }
  - name: a child of another key waits for that key
    input: { customer: ada, name: first, child: bob }
    script:
      - { at: 30s, start: Payout, with: { customer: bob, name: other } }
    expect: { calls: [{ pay: first }, { pay: other }, { pay: child }], elapsed: 2m30s }
  - name: a terminate frees the slot, and a cancel takes an instance out of the queue
    script:
      - { at: 1s, start: Payout, id: second, with: { customer: ada, name: second } }
      - { at: 2s, start: Payout, id: third, with: { customer: ada, name: third } }
      - { at: 3s, instance: second, action: cancel }
      - { at: 4s, action: terminate }
      - { at: 4s, instance: second, expect: { status: Cancelled } }
      - { at: 4s, expect: { calls: [{ pay: first }, { pay: third }] } }
  - name: a failure frees the slot, and retry() waits for it
    mocks:
      pay: [{ times: 1, takes: 1s, throws: Error }, { takes: 1m }]
    script:
      - { at: 0s, start: Payout, with: { customer: ada, name: second } }
      - { at: 10s, action: retry }
      - { at: 1m, expect: { calls: [{ pay: first }, { pay: second }], waitingFor: [{ kind: queue }] } }
    expect: { status: Completed, elapsed: 2m1s }
