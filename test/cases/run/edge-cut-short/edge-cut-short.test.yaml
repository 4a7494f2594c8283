test: Caught
mocks:
  get: { returns: "got-${ input }" }
cases:
  - name: the block ends
    expect: { output: got-a 2 got-b }
  - name: it fails half way
    mocks: { risky: { throws: Error } }
    expect: { output: got-a 2 undefined }
  - name: null is a value
    mocks: { get: { returns: null }, risky: { throws: Error } }
    expect: { output: null 2 undefined }
  - name: it fails at once
    mocks: { get: { throws: Error } }
    expect: { output: undefined undefined undefined }
---
test: TimedOut
cases:
  - name: each branch keeps what it had
    mocks:
      get: { returns: "got-${ input }" }
    expect: { output: got-a got-b -, elapsed: 1h }
---
test: Endless
cases:
  - name: a variable keeps its last value
    expect: { output: 2 }
---
test: Retried
cases:
  - name: the last attempt got further
    mocks:
      get: [{ returns: one, times: 1 }, { returns: two }]
      risky: { throws: Error }
    expect: { output: two }
  - name: the last attempt bound nothing
    mocks:
      get: [{ returns: one, times: 1 }, { throws: Error }]
      risky: { throws: Error }
    expect: { output: "-" }
---
test: Rounds
cases:
  - name: a timeout, an early error and a late one
    mocks:
      get:
        - { when: a, returns: slow }
        - { when: b, throws: Error }
        - { returns: null }
      risky: { takes: 1h }
    expect: { output: [slow, undefined, "null"] }
