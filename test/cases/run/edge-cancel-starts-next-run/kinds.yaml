workflow: Renewing
steps:
  - call: charge
  - sleep: 1d
  - continueAsNew:
---
workflow: Parent
output: string
steps:
  - { run: Subscription, timeout: 30d30s, onTimeout: [return: stopped] }
  - return: ended
---
test: Renewing
cases:
  - name: the cancel waits behind the timer that ends the run
    script: [{ at: 1h, action: suspend }, { at: 2d, action: cancel }]
    expect: { status: Cancelled, calls: [charge] }
---
test: Parent
mocks: { sendStatement: { takes: 1m } }
cases:
  - name: the parent's timeout cancels it
    expect: { output: stopped, calls: [charge, sendStatement] }
