workflow: Counter
version: 1

requests:
  Add: { input: integer, output: integer }

state:
  sum: { type: integer, initial: 0 }

handlers:
  Add:
    - set:
        state.sum: ${ state.sum + event }
    - reply: Add
      with: ${ state.sum }

steps:
  - sleep: 30d
