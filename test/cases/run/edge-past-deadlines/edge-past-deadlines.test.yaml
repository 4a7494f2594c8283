test: Drain
cases:
  - name: waits under a past deadline take just the events that were raised in time
    mocks:
      prepare: { takes: 3h }
    script:
      - { at: 10m, raise: Answer, with: a }
      - { at: 1h, raise: Answer, with: b }
      - { at: 61m, raise: Answer, with: c }
    expect: { output: [a, b], elapsed: 3h }
---
test: Late
cases:
  - name: a call after the wait does not start
    mocks:
      prepare: { takes: 3h }
    script:
      - { at: 10m, raise: Answer, with: a }
    expect: { output: expired, calls: [prepare] }
---
test: Extend
cases:
  - name: events kept during a suspension meet each deadline as they would have at the time
    script:
      - { at: 1m, action: suspend }
      - { at: 50m, raise: Answer, with: a }
      - { at: 110m, raise: Answer, with: b }
      - { at: 181m, raise: Answer, with: too late }
      - { at: 1d, action: resume }
    expect: { output: 3, elapsed: 1d }
