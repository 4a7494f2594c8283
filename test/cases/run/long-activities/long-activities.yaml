errors:
  Busy:
  Refused:
activities:
  copyRows:
    output: integer
    progress: { page: integer }
    silenceTimeout: 1m
    retry: { attempts: 3, delay: 10s, backoff: 1 }
  upload:
    retry:
      - { only: [Busy], attempts: 4, delay: 1h, backoff: 1 }
      - { except: [Refused], attempts: 2, delay: 1s }
---
workflow: Export
output: integer
steps:
  - { call: copyRows, as: firstPage }
  - return: ${ firstPage }
---
workflow: Upload
steps:
  - call: upload
