workflow: Alias
description: A variable that holds `state` itself sees it change, and so does a `where` that reads the variable.
output: integer

events:
  Aim: integer
  Shot: integer

state:
  target: { type: integer, initial: 0 }

handlers:
  Aim:
    - set:
        state.target: ${ event }

steps:
  - let:
      current: ${ state }
  - wait: Shot
    where: event === current.target
    timeout: 1h
    as: hit
  - return: ${ hit }
