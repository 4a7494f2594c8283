activities:
  get: { input: string, output: string | null }
  risky:
---
workflow: Caught
description: What a block had bound before its error keeps its value.
output: string
steps:
  - do:
      - { call: get, with: a, as: first }
      - let: { count: 1 }
      - set: { count: 2 }
      - call: risky
      - { call: get, with: b, as: second }
    catch: []
  - return: ${ String(first) } ${ String(count) } ${ String(second) }
---
workflow: TimedOut
output: string
steps:
  - parallel:
      quick:
        - { call: get, with: a, as: quick }
      slow:
        - saga:
            - { call: get, with: b, as: early }
            - sleep: 2h
            - { call: get, with: c, as: late }
    timeout: 1h
    onTimeout: []
  - return: ${ quick ?? '-' } ${ early ?? '-' } ${ late ?? '-' }
---
workflow: Endless
description: A block that only its timeout can end.
output: integer
steps:
  - do:
      - let: { rounds: 0 }
      - while: true
        do:
          - sleep: 25m
          - set: { rounds: "${ rounds + 1 }" }
    timeout: 1h
    onTimeout: []
  - return: ${ rounds ?? -1 }
---
workflow: Retried
description: An attempt is not credited with what an earlier one bound.
output: string
steps:
  - do:
      - { call: get, with: a, as: first }
      - call: risky
    retry: { attempts: 2 }
    catch: []
  - return: ${ first ?? '-' }
---
workflow: Rounds
description: Nor is an iteration. Both a catch and an onTimeout may cut the block short.
output: string[]
steps:
  - forEach: key
    in: [a, b, c]
    do:
      - saga:
          - { call: get, with: "${ key }", as: value }
          - { if: value === null, fail: Nothing }
          - call: risky
        timeout: 1m
        onTimeout: []
        catch: []
    collect: ${ String(value) }
    as: values
  - return: ${ values }
