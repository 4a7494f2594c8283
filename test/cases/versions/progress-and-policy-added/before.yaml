workflow: Import
input: { tenantId: string }

errors:
  Throttled:

queues:
  tenants: { concurrency: 50 }

activities:
  copyRows:
    input: { tenantId: string }
    retry: { attempts: 3 }
    queue: tenants

steps:
  - call: copyRows
    with: ${ input }
