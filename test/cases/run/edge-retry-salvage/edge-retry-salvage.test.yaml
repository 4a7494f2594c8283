test: Siblings
cases:
  - name: retry() gives fresh attempts, and starts the cancelled call, sleep and wait again, and takes the child on
    mocks:
      work:
        - { when: a, throws: Error, times: 3 }
        - { when: a, returns: A }
        - { takes: 10m, returns: "${ input.toUpperCase() }" }
    script:
      - { at: 5m, expect: { status: Failed, error: { step: work } } }
      - { at: 5m, instance: worker, expect: { status: Cancelled } }
      - { at: 1d, action: retry }
      - { at: 1d5m, raise: Go, with: go }
    expect:
      output: [A, B, go, C]
      calls:
        - work: a
        - work: b
        - note: begin c
        - work: c
        - work: a
        - work: a
        - work: b
        - work: c
        - work: a
      elapsed: 1d1h

  - name: what had finished before the failure is kept, and so is an event
    mocks:
      work:
        - { when: a, throws: Error, times: 2 }
        - { returns: "${ input.toUpperCase() }" }
    script:
      - { at: 30s, raise: Go, with: early }
      - { at: 1d, action: retry }
    expect:
      output: [A, B, early, C]
      calls: [{ work: a }, { work: b }, note, { work: c }, { work: a }, { work: a }]
---
test: Reraise
cases:
  - name: an error raised again is retried at its call, and what happened meanwhile is neither lost nor repeated
    mocks:
      work:
        - { when: a, throws: Error, times: 2 }
        - { returns: "${ input.toUpperCase() }" }
    script:
      - { at: 5m, raise: Go, with: b }
      - { at: 1h, action: retry }
      - { at: 2h, expect: { status: Failed } }
      - { at: 3h, action: retry }
    expect:
      output: B
      calls: [{ work: a }, { note: reported }, { work: b }, { work: a }, { work: a }]
---
test: Bounded
cases:
  - name: a step that timed out gets its whole time again
    mocks:
      work:
        - { takes: 2h, returns: late, times: 1 }
        - { takes: 59m, returns: in time }
    script:
      - { at: 90m, action: retry }
    expect: { output: in time, calls: [work, work], elapsed: 149m }
---
test: Supervisor
cases:
  - name: a retried child takes its id again, and retry() of the parent goes on inside the child
    mocks:
      work:
        - { throws: Error, times: 2 }
        - { returns: C }
    script:
      - { at: 1h, expect: { status: Failed, calls: [note, work, note, work] } }
      - { at: 2h, action: retry }
    expect: { output: C, calls: [note, work, note, work, work] }
---
test: Messenger
mocks:
  work: { takes: 1d, returns: x }
cases:
  - name: a send that found nobody is made again
    script:
      - { at: 1m, expect: { status: Failed, error: { name: InstanceNotFound } } }
      - { at: 2m, start: Reraise, id: other }
      - { at: 3m, action: retry }
    expect:
      status: Completed
      calls: [{ note: before }, { work: a }, { note: after }, { work: hello }]
---
test: Undone
cases:
  - name: only the failed part of an undo is repeated, and then the first error goes on
    mocks:
      undo: [{ when: second, throws: Error, times: 1 }]
    script:
      - { at: 1h, expect: { status: Failed, error: { name: CompensationFailed, data: { error: { name: Failed } } } } }
      - { at: 2h, action: retry }
    expect:
      output: refused
      calls: [note, { undo: first }, { undo: second }, { undo: second }]
---
test: UndoneTwice
cases:
  - name: failed undos are repeated until they succeed, and nothing else is
    mocks:
      undo: [{ when: second, throws: Error, times: 2 }]
    script:
      - { at: 1h, action: retry }
      - { at: 2h, expect: { status: Failed, error: { name: CompensationFailed } } }
      - { at: 3h, action: retry }
    expect:
      status: Failed
      error: { name: Failed, message: refused }
      calls: [note, note, { undo: first }, { undo: second }, { undo: outer }, { undo: second }, { undo: second }]
  - name: one more retry does the undone work again, and goes on
    mocks:
      undo: [{ when: second, throws: Error, times: 2 }]
    script: [{ at: 1h, action: retry }, { at: 2h, action: retry }, { at: 3h, action: retry }]
    expect:
      output: went on
      calls: [note, note, undo, undo, undo, undo, undo, { note: outer }, { note: inner }, { undo: first }, { undo: second }]
