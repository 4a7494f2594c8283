workflow: TimedOutInFinally
output: string
steps:
  - do: [{ call: charge, as: receipt, finally: [sleep: 1h] }]
    timeout: 1m
    onTimeout: []
  - return: ${ receipt ?? 'not charged' }
---
workflow: InTheMiddle
output: string
steps:
  - parallel:
      paying:
        - { if: "workflow.id !== ''", call: charge, as: receipt, retry: { attempts: 2 }, finally: [call: unlock] }
        - sleep: 1s
      counting:
        - { forEach: n, in: [1, 2], do: [], collect: "${ n }", as: numbers, finally: [sleep: 1s, call: unlock] }
    catch: []
  - return: ${ receipt ?? 'not charged' } ${ numbers?.length ?? 0 }
---
workflow: NeverCharged
output: string
steps:
  - do: [{ call: charge, as: receipt, finally: [call: unlock] }]
    catch: []
  - return: ${ receipt ?? 'not charged' }
---
test: TimedOutInFinally
mocks: { charge: { returns: r1 } }
cases: [{ name: the time ran out in the finally, expect: { output: r1 } }]
---
test: InTheMiddle
mocks: { charge: { returns: r1 }, unlock: { throws: Error } }
cases: [{ name: each name was bound before its finally, expect: { output: r1 2 } }]
---
test: NeverCharged
mocks: { charge: { throws: Error }, unlock: { throws: Error } }
cases: [{ name: the call itself failed, expect: { output: not charged } }]
