/** For crash tests: calls, a timer, a child and an event. It gives `2 * (input + 2) + More + 1`. */
export const countWorkflow = `
types:
  Sum: { n: integer, token?: string }
activities:
  add: { input: Sum, output: Sum }
---
workflow: Count
input: integer
output: integer
events: { More: integer }
steps:
  - { call: add, with: { n: '\${ input }' }, as: first }
  - parallel:
      left: [{ call: add, with: '\${ first }', as: left }]
      right: [{ sleep: 20ms }, { run: Helper, with: '\${ first }', as: right }]
  - { wait: More, as: more }
  - { call: add, with: { n: '\${ left.n + right.n + more }', token: '\${ left.token }' }, as: last }
  - return: \${ last.n }
---
workflow: Helper
input: Sum
output: Sum
steps:
  - { call: add, with: '\${ input }', as: sum }
  - return: \${ sum }
`;
