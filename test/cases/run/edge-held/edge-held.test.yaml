test: Parcels
mocks:
  reserve: [{ returns: r1, times: 1 }, { returns: r2 }]
  ship:
    - { when: 0, throws: Error, message: first down, times: 2 }
    - { when: 2, throws: Error, message: last down, times: 2 }
    - { returns: "T${ input }" }

cases:
  - name: each iteration is held by itself, and one retry() takes all on
    script:
      - at: 1h
        expect:
          status: Held
          error: { message: first down }
          waitingFor: [{ kind: held, key: "ship[0]", name: ship }, { kind: held, key: "ship[2]" }]
      - { at: 2h, action: retry }
    expect:
      output: [T0, T1, T2]
      calls: [reserve, { ship: 0 }, { ship: 1 }, { ship: 2 }, { ship: 0 }, { ship: 2 }, { ship: 0 }, { ship: 2 }]

  - name: a supply names its iteration, and the others stay held
    script:
      - { at: 1h, action: supply, step: "ship[0]", with: by hand }
      - { at: 1h, expect: { status: Held, error: { message: last down } } }
      - { at: 2h, action: supply, with: 5, refused: InvalidData }
      - { at: 3h, action: supply, with: also }
    expect: { output: [by hand, T1, also] }

  - name: giving one up fails the loop, and undoes
    script:
      - { at: 1h, action: giveUp, step: "ship[2]" }
    expect:
      status: Failed
      error: { name: ActivityFailed, message: last down }
      waitingFor: []
      calls: [reserve, ship, ship, ship, ship, ship, { release: r1 }]

  - name: going back runs the undo that it passes, and then does all again
    script:
      - { at: 1h, action: retry, from: reserve }
    expect:
      output: [T0, T1, T2]
      calls: [reserve, ship, ship, ship, ship, ship, { release: r1 }, reserve, ship, ship, ship]

  - name: a cancel unwinds it
    script:
      - { at: 1h, action: cancel }
      - { at: 2h, action: giveUp, refused: InvalidStatus }
    expect: { status: Cancelled, calls: [reserve, ship, ship, ship, ship, ship, release] }

  - name: it is held again after a suspension
    script:
      - { at: 1h, action: suspend }
      - { at: 1h, expect: { status: Suspended } }
      - { at: 2h, action: resume }
    expect: { status: Held }
---
test: Bounded
mocks:
  ship: { throws: Error }

cases:
  - name: other branches and deadlines go on
    script:
      - { at: 2h, expect: { status: Held, calls: [ship, ship, notify] } }
    expect: { output: too late, elapsed: 1d }

  - name: the catch sees the error only once it is given up
    script:
      - { at: 2h, action: giveUp }
    expect: { output: caught ActivityFailed, elapsed: 2h }

  - name: an error that the policy does not fit is not held
    mocks:
      ship: { throws: Refused }
    expect: { output: caught Refused, elapsed: 0s }

  - name: retry() gives all the attempts again
    script:
      - { at: 2h, action: retry }
    stopAt: 3h
    expect: { status: Held, calls: [ship, ship, notify, ship, ship] }
---
test: Block
cases:
  - name: a block is held whole, takes no output, and is repeated whole
    mocks:
      notify: [{ throws: Error, times: 1 }, {}]
    script:
      - { at: 1h, expect: { status: Held, waitingFor: [{ kind: held, step: both }] } }
      - { at: 1h, action: supply, refused: InvalidStatus }
      - { at: 2h, action: retry }
    expect: { status: Completed, calls: [label, notify, label, notify] }

  - name: in a list, only the policy that fits decides
    mocks:
      notify: { throws: Throttled }
    expect: { status: Failed, error: { name: Throttled }, elapsed: 1m }
---
test: Undo
mocks:
  reserve: { returns: r1 }
  label: { throws: Error, message: no paper }
  release: { throws: Error, message: locked }

cases:
  - name: an undo is held, and once it is supplied the first error goes on
    script:
      - { at: 1h, expect: { status: Held, error: { message: locked } } }
      - { at: 2h, action: supply, step: release }
    expect: { status: Failed, error: { name: ActivityFailed, message: no paper } }

  - name: an undo that is given up has failed
    script:
      - { at: 2h, action: giveUp }
    expect: { status: Failed, error: { name: CompensationFailed } }
