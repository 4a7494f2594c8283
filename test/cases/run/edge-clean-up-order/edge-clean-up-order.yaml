activities:
  work: { input: string }
  note: { input: string }
---
workflow: Leave
description: A return stops the other branches before its own finally runs.
output: string

steps:
  - parallel:
      other:
        - do:
            - sleep: 2m
            - { call: work, with: too late }
          finally:
            - call: note
              with: other ${ outcome }
      leaving:
        - do:
            - sleep: 1m
            - return: left
          finally:
            - call: note
              with: own ${ outcome }
  - return: stayed
---
workflow: Loser
description: The clean-up of a race's loser fails.
output: string

steps:
  - race:
      slow:
        - do:
            - sleep: 1h
              finally:
                - { call: work, with: tidy }
          catch:
            - { call: note, with: inner catch }
      quick:
        - sleep: 1m
    catch:
      - return: caught ${ error.message }
  - return: clean
---
workflow: Pending
description: Is cancelled while a finally runs.
input: [return, fail]
output: string

steps:
  - do:
      - do:
          - { if: input === 'return', return: returned }
          - fail: broken
        finally:
          - { call: work, with: tidy }
    catch:
      - return: caught
---
workflow: SameTurn
description: The race is over in the turn in which its first branch makes a call.

steps:
  - race:
      calling:
        - { call: work, with: reached }
      instant:
        - sleep: 0s
---
workflow: Handler
events:
  Set: number
state:
  count: { type: integer, initial: 0 }
handlers:
  Set:
    - set:
        state.count: ${ event }
steps:
  - call: work
    with: booked
    compensate:
      - { call: note, with: undone }
  - sleep: 1d
    catch:
      - { call: note, with: caught }
