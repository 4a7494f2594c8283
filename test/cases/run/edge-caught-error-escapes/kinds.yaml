# An error that a step would have handled does not outlive that step's cancellation. Any other does.
errors: { Declined: , Other: }
---
workflow: Retrying
output: string
steps:
  - timeout: 10m
    onTimeout: [return: too late]
    do:
      - retry: { attempts: 3 }
        saga:
          - { call: reserve, compensate: [call: release] }
          - call: pay
  - return: booked
---
workflow: ByName
output: string
steps:
  - timeout: 10m
    onTimeout: [return: too late]
    do:
      - saga: [{ call: reserve, compensate: [call: release] }, call: pay]
        catch: { Declined: [] }
  - return: booked
---
workflow: Careful
steps:
  - saga: [{ call: reserve, compensate: [call: release] }, call: pay]
    catch: []
---
workflow: Careless
steps: [{ call: reserve, compensate: [call: release] }, call: pay]
---
workflow: OfCareful
output: string
steps:
  - { run: Careful, timeout: 10m, onTimeout: [return: too late] }
  - return: booked
---
workflow: OfCareless
output: string
steps:
  - { do: [{ run: Careless, catch: [] }], timeout: 10m, onTimeout: [return: too late] }
  - return: booked
---
test: Retrying
mocks: { release: { takes: 2m }, pay: { takes: 9m, throws: Error } }
cases:
  - { name: it would have been retried, expect: { output: too late } }
  - name: it would not
    mocks: { pay: { takes: 9m, throws: Declined } }
    expect: { status: Failed, error: { name: Declined } }
---
test: ByName
mocks: { release: { takes: 2m } }
cases:
  - name: the catch names it
    mocks: { pay: { takes: 9m, throws: Declined } }
    expect: { output: too late }
  - name: the catch does not
    mocks: { pay: { takes: 9m, throws: Other } }
    expect: { status: Failed, error: { name: Other } }
  - name: the undo fails too
    mocks: { pay: { takes: 9m, throws: Declined }, release: { takes: 2m, throws: Error } }
    expect: { status: Failed, error: { name: CompensationFailed } }
  - name: cancel() leaves it standing
    mocks: { pay: { takes: 1m, throws: Declined } }
    script: [{ at: 2m, action: cancel }]
    expect: { status: Failed, error: { name: Declined } }
---
test: OfCareful
mocks: { release: { takes: 2m }, pay: { takes: 9m, throws: Error } }
cases: [{ name: the child would have caught it, expect: { output: too late } }]
---
test: OfCareless
mocks: { release: { takes: 2m }, pay: { takes: 9m, throws: Error } }
cases:
  - { name: the parent would have caught it, expect: { output: too late } }
  - name: the child's undo fails too
    mocks: { release: { takes: 2m, throws: Error } }
    expect: { status: Failed, error: { name: CompensationFailed } }
