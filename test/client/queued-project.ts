/** A project with queues, for the tests of the calls on them. */
export const queuedProject = `queues:
  bank: { concurrency: 1, rate: 20/s }
  tenants: { concurrency: 50, perKey: { concurrency: 2, rate: 5/10s } }
activities:
  charge: { input: string, output: string, queue: bank, progress: { note: string } }
---
workflow: Pay
input: string
output: string
steps:
  - { call: charge, with: "\${ input }", as: receipt }
  - return: \${ receipt }
---
workflow: Import
input: string
output: string
queue: { name: tenants, key: "\${ input }" }
steps:
  - { run: Pay, with: "\${ input }", as: receipt }
  - return: \${ receipt }
`;
