# accepted
workflow: Import
input: { tenantId: string }
queue: imports

errors:
  Throttled:

queues:
  tenants: { concurrency: 20, perKey: { rate: 100/m } }
  imports: { concurrency: 5 }

activities:
  copyRows:
    input: { tenantId: string }
    retry: { attempts: 3 }
    queue: { name: tenants, key: "${ input.tenantId }" }

steps:
  - call: copyRows
    with: ${ input }
