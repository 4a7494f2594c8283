errors:
  Refused:
  Throttled:

activities:
  reserve: { output: string }
  release: { input: string }
  ship:
    input: integer
    output: string
    retry: { attempts: 2, delay: 1m, whenExhausted: hold }
  label:
  notify:
---
workflow: Parcels
output: string[]
steps:
  - call: reserve
    as: reservation
    compensate:
      - { call: release, with: "${ reservation }" }
  - forEach: n
    in: ${ range(3) }
    concurrency: 3
    collect: ${ tracking }
    as: all
    do:
      - { call: ship, with: "${ n }", as: tracking }
  - return: ${ all }
---
workflow: Bounded
output: string
steps:
  - parallel:
      shipping:
        - call: ship
          with: 0
          timeout: 1d
          onTimeout:
            - return: too late
          catch:
            - return: caught ${ error.name }
      telling:
        - sleep: 1h
        - call: notify
  - return: shipped
---
workflow: Block
steps:
  - id: both
    do:
      - call: label
      - call: notify
    retry:
      - { attempts: 2, delay: 1m, only: [Throttled] }
      - { attempts: 1, whenExhausted: hold }
---
workflow: Undo
steps:
  - call: reserve
    as: reservation
    compensate:
      - call: release
        with: ${ reservation }
        retry: { attempts: 1, whenExhausted: hold }
  - call: label
