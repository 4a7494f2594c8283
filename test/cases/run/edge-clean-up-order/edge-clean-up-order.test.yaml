test: Leave
cases:
  - name: the other branch does not go on during a slow finally
    mocks:
      note: { takes: 10m }
    expect: { output: left, calls: [{ note: other cancelled }, { note: own done }], elapsed: 11m }
---
test: Loser
cases:
  - name: an error in clean-up passes the catch of the cancelled steps, and reaches the race's own
    mocks:
      work: { throws: Error, message: stuck }
    expect: { output: caught stuck, calls: [work] }
---
test: Pending
mocks:
  work: { takes: 1h }
cases:
  - name: a pending return stands
    input: return
    script: [{ at: 1m, action: cancel }]
    expect: { output: returned, elapsed: 1h }
  - name: a pending error stands, and no catch runs
    input: fail
    script: [{ at: 1m, action: cancel }]
    expect: { status: Failed, error: { message: broken }, elapsed: 1h }
---
test: SameTurn
cases:
  - name: a call that was reached is made
    mocks:
      work: { takes: 1h }
    expect: { status: Completed, calls: [work], elapsed: 0s }
---
test: Handler
cases:
  - name: an error in a handler unwinds the workflow, past every catch, and fails it
    script:
      - { at: 1h, raise: Set, with: 1.5 }
    expect:
      status: Failed
      error: { name: InvalidData }
      state: { count: 0 }
      calls: [work, { note: undone }]
