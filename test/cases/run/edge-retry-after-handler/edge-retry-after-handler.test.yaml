test: Caught
mocks:
  ship: [{ throws: Error, times: 1 }, { returns: T1 }]

cases:
  - name: retry() goes on from the step whose error a fail replaced, and does again what was undone
    script:
      - { at: 1h, expect: { status: Failed, error: { name: Failed, message: The carrier is down } } }
      - { at: 2h, action: retry }
    expect: { output: T1, calls: [charge, ship, refund, charge, ship] }

  - name: that step can be supplied
    script:
      - { at: 2h, action: supply, step: ship, with: by hand }
    expect: { output: by hand, calls: [charge, ship, refund, charge] }

  - name: a restart runs all again, and its time counts afresh
    script:
      - { at: 1h, action: restart }
      - { at: 2h, expect: { output: T1, elapsed: 0s } }
      - { at: 3h, action: restart }
    expect: { output: T1, calls: [charge, ship, refund, charge, ship, charge, ship] }
---
test: Late
input: { alerts: false }
cases:
  - name: retry() waits again where a fail followed a timeout
    script:
      - { at: 2d, action: retry }
      - { at: 2d1h, expect: { status: Running, waitingFor: [{ kind: event, name: Signed }] } }
      - { at: 2d2h, raise: Signed, with: Ada }
    expect: { output: Ada, calls: [charge] }

  - name: from goes back over a handler that has done work of its own
    input: { alerts: true }
    script:
      - { at: 2d, action: retry, from: Signed }
      - { at: 2d2h, raise: Signed, with: Ada }
    expect: { output: Ada, calls: [charge, alert] }
