test: Checkout
mocks:
  charge:
    - { takes: 100d, returns: never, times: 1 }
    - { takes: 1s, returns: r1 }
  check: { takes: 1m, throws: Error, message: no stock }

cases:
  - name: a timeout waits five minutes, and onTimeout does not hide the unknown effect
    input: timeout
    script:
      - { at: 5m59s, expect: { status: Running } }
    expect: &unknown
      status: Failed
      error:
        name: CompensationFailed
        message: 'An undo failed: charge was cancelled, and its effect is unknown. It did not finish, and was left behind'
      calls: [charge]
      elapsed: 6m
  - { name: a lost race, input: race, expect: *unknown }
  - { name: a failed sibling, input: sibling, expect: { error: { name: CompensationFailed }, elapsed: 6m } }
  - { name: a jump, input: jump, expect: *unknown }
  - { name: the cancel of a parent, input: parent, expect: { error: { name: CompensationFailed }, elapsed: 5m30s } }
  - name: cancel(), whose wait a timeout does not lengthen
    input: timeout
    script: [{ at: 10s, action: cancel }]
    expect: { status: Failed, error: { name: CompensationFailed }, calls: [charge], elapsed: 5m10s }
  - name: a deadline, after which the other undos run
    input: deadline
    expect: { error: { name: CompensationFailed, step: pay }, calls: [hold, charge, release], elapsed: 6m }
  - name: an attemptTimeout ends the wait, with the effect as unknown
    input: bounded
    expect:
      error:
        name: CompensationFailed
        message: 'An undo failed: charge was cancelled, and its effect is unknown. charge did not finish within its attemptTimeout of 2m'
      elapsed: 2m
  - name: a longer attemptTimeout is waited out
    input: patient
    mocks: { charge: { takes: 59m, returns: r1 } }
    expect: { error: { name: Timeout }, calls: [charge, { refund: r1 }], elapsed: 59m }
  - name: compensateOn attempt covers it
    input: blind
    expect: { error: { name: Timeout }, calls: [charge, reverse], elapsed: 6m }
  - name: the catch of the step that timed out can tell it by its cause
    input: caught
    expect: { output: EffectUnknown }
  - name: the undo of a block does not wait for the calls inside
    input: block
    expect: { error: { name: Timeout }, calls: [charge, reverse], elapsed: 1m }
  - name: a result that comes after the wait changes nothing
    input: race
    mocks: { charge: { takes: 7m, returns: r1 } }
    stopAt: 1h
    expect: { error: { name: CompensationFailed }, calls: [charge] }
  - name: a result that came in time counts, though the instance was suspended past the wait
    input: race
    mocks: { charge: { takes: 3m, returns: r1 } }
    script: [{ at: 2m, action: suspend }, { at: 1h, action: resume }]
    expect: { output: tire, calls: [charge, { refund: r1 }] }

  - name: retry() makes the call again, undoes it by its result, and goes on
    input: timeout
    script: [{ at: 1h, action: retry }]
    expect: { output: late, calls: [charge, charge, { refund: r1 }], elapsed: 1h1s }
  - name: so it does after an attemptTimeout
    input: bounded
    script: [{ at: 1h, action: retry }]
    expect: { error: { name: Timeout }, calls: [charge, charge, { refund: r1 }] }
  - name: so it does after a failed sibling, whose error then stands
    input: sibling
    script: [{ at: 1h, action: retry }]
    expect: { error: { message: no stock }, calls: [charge, check, charge, { refund: r1 }] }
  - name: so it does after the other undos have run, and repeats none of them
    input: deadline
    script: [{ at: 1h, action: retry }]
    expect: { status: Failed, calls: [hold, charge, release, charge, { refund: r1 }] }
  - name: a repeated call that hangs or breaks leaves the effect unknown
    input: race
    mocks: &stubborn
      charge:
        - { takes: 100d, returns: never, times: 2 }
        - { throws: Error, message: no route, times: 1 }
        - { returns: r1 }
      refund: [{ throws: Error, message: bank down, times: 1 }, {}]
    script: &retries
      - { at: 1h, action: retry }
      - { at: 1h4m59s, expect: { status: Running } }
      - { at: 1h5m, expect: { error: { name: CompensationFailed } } }
      - { at: 2h, action: retry }
      - at: 2h
        expect: { error: { message: 'An undo failed: charge was cancelled, and its effect is unknown. no route' } }
      - { at: 3h, action: retry }
      - { at: 3h, expect: { error: { message: 'An undo failed: bank down' } } }
      - { at: 4h, action: retry }
    expect: { output: tire, calls: [charge, charge, charge, charge, { refund: r1 }, { refund: r1 }] }
  - name: so it does after the other undos have run
    input: deadline
    mocks: *stubborn
    script: *retries
    expect: { status: Failed, calls: [hold, charge, release, charge, charge, charge, { refund: r1 }, { refund: r1 }] }
  - name: a declared error shows that there is nothing to undo
    input: race
    mocks: &declining
      charge: [{ takes: 100d, returns: never, times: 1 }, { throws: Declined }]
    script: [{ at: 1h, action: retry }]
    expect: { output: tire, calls: [charge, charge] }
  - name: so it shows after the other undos have run
    input: deadline
    mocks: *declining
    script: [{ at: 1h, action: retry }]
    expect: { status: Failed, calls: [hold, charge, release, charge] }
