activities:
  note: { input: string }
---
workflow: Glimpse
description: A condition holds only between the turns of two other branches.
output: string

steps:
  - let: { level: 0 }
  - parallel:
      watcher:
        - waitUntil: level === 1
        - call: note
          with: saw ${ level }
      raiser:
        - set: { level: 1 }
        - sleep: 1m
      lowerer:
        - set: { level: 2 }
    timeout: 1h
  - return: seen
---
workflow: NoTurn
description: A send does not let the next branch in.

events:
  Ping:

steps:
  - parallel:
      first:
        - { send: Ping, workflow: NoTurn, to: "${ workflow.id }" }
        - sleep: 0s
        - { call: note, with: first }
      second:
        - { call: note, with: second }
        - wait: Ping
---
workflow: BadFilter
output: string

events:
  Text: string

steps:
  - wait: Text
    where: JSON.parse(event) === 1
    catch:
      ExpressionFailed:
        - { wait: Text, as: text }
        - return: ${ error.step } left ${ text }
  - return: matched
