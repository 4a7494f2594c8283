activities:
  prepare: {}
  work: { input: string }
---
workflow: Drain
description: Takes answers until a deadline that has passed before it begins.
output: string[]

events:
  Answer: string

steps:
  - call: prepare
  - let:
      taken: ${ [] as string[] }
  - while: true
    do:
      - { wait: Answer, as: answer }
      - set:
          taken: ${ [...taken, answer] }
    deadline: ${ addTime(workflow.startedAt, '1h') }
    onTimeout: []
  - return: ${ taken }
---
workflow: Late
description: Takes an answer that came in time, but starts nothing after the deadline.
output: string

events:
  Answer: string

steps:
  - call: prepare
  - do:
      - { wait: Answer, as: answer }
      - { call: work, with: "${ answer }" }
    deadline: ${ addTime(workflow.startedAt, '1h') }
    onTimeout:
      - return: expired
  - return: done
---
workflow: Extend
description: Each answer allows an hour more, counted from the start.
output: integer

events:
  Answer: string

steps:
  - let: { hours: 1 }
  - while: true
    do:
      - wait: Answer
        deadline: ${ addTime(workflow.startedAt, `${ hours }h`) }
        onTimeout:
          - break
      - set:
          hours: ${ hours + 1 }
  - return: ${ hours }
