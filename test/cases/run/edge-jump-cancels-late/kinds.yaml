workflow: Skipping
steps:
  - forEach: n
    in: [1]
    do:
      - parallel:
          shipping: [sleep: 10s, call: ship]
          checks:
            - race:
                stock: [{ call: reserve, compensate: [call: release] }]
                fraud: [sleep: 1s, continue]
---
workflow: Breaking
steps:
  - forEach: n
    in: [1, 2]
    concurrency: all
    do:
      - if: n === 1
        then: [sleep: 10s, call: ship]
        else:
          - parallel:
              stock: [{ call: reserve, compensate: [call: release] }]
              fraud: [sleep: 1s, break]
---
test: Skipping
mocks: { reserve: { takes: 1m } }
cases: [{ name: continue, expect: { status: Completed, calls: [reserve, release] } }]
---
test: Breaking
mocks: { reserve: { takes: 1m } }
cases: [{ name: break, expect: { status: Completed, calls: [reserve, release] } }]
