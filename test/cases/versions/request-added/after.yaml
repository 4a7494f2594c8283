# accepted
workflow: Counter
version: 1

requests:
  Peek: { output: integer }
  Add: { input: integer, output: integer }

state:
  sum: { type: integer, initial: 0 }

handlers:
  Peek:
    - reply: Peek
      with: ${ state.sum }
  Add:
    - set:
        state.sum: ${ state.sum + event }
    - reply: Add
      with: ${ state.sum }

steps:
  - sleep: 30d
