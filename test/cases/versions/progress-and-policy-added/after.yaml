# accepted
workflow: Import
input: { tenantId: string }

errors:
  Throttled:

queues:
  tenants: { concurrency: 50 }

activities:
  copyRows:
    input: { tenantId: string }
    progress: { page: integer }
    silenceTimeout: 2m
    retry:
      - { only: [Throttled], attempts: unlimited }
      - { attempts: 3 }
    queue: tenants

steps:
  - call: copyRows
    with: ${ input }
