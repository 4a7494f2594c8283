activities:
  work: { input: string, output: string }
  note: { input: string }
  undo: { input: string }
---
workflow: Siblings
description: One branch fails while the others are in the middle of something.
output: string[]

events:
  Go: string

steps:
  - parallel:
      failing:
        - { call: work, with: a, as: a, retry: { attempts: 2, delay: 1m } }
      working:
        - { call: work, with: b, as: b }
      sleeping:
        - sleep: 1h
      waiting:
        - { wait: Go, as: go }
      parenting:
        - { run: Worker, with: c, instanceId: worker, as: c }
  - return: ["${ a }", "${ b }", "${ go }", "${ c }"]
---
workflow: Worker
input: string
output: string

steps:
  - call: note
    with: begin ${ input }
  - { call: work, with: "${ input }", as: result }
  - return: ${ result }
---
workflow: Reraise
description: Reports a failure and raises it again, while another branch gets on.
output: string

events:
  Go: string

steps:
  - parallel:
      failing:
        - call: work
          with: a
          catch:
            - { call: note, with: reported }
            - sleep: 10m
            - fail: ${ error }
      other:
        - { wait: Go, as: go }
        - { call: work, with: "${ go }", as: b }
  - return: ${ b }
---
workflow: Bounded
output: string

steps:
  - { call: work, with: a, as: a, timeout: 1h }
  - return: ${ a }
---
workflow: Supervisor
output: string

steps:
  - { run: Worker, with: c, instanceId: worker, as: c, retry: { attempts: 2, delay: 1m } }
  - return: ${ c }
---
workflow: Messenger

steps:
  - { call: note, with: before }
  - { send: Go, workflow: Reraise, to: other, with: hello }
  - { call: note, with: after }
---
workflow: Undone
description: The catch of the saga is reached once its undo has been repeated.
output: string

steps:
  - saga:
      - call: note
        with: booked
        compensate:
          - { call: undo, with: first }
          - { call: undo, with: second }
      - fail: refused
    catch:
      Failed:
        - return: ${ error.message }
---
workflow: UndoneTwice
description: An outer undo has run since the inner one failed, so the workflow cannot simply go forward.
output: string

steps:
  - call: note
    with: outer
    compensate:
      - { call: undo, with: outer }
  - saga:
      - call: note
        with: inner
        compensate:
          - { call: undo, with: first }
          - { call: undo, with: second }
      - fail: refused
    catch:
      Failed: []
  - return: went on
