workflow: Sync
output: string
errors:
  Refused: { field: string }
activities:
  pull: { retry: { attempts: 2, except: [Fatal] } }
  report:
    input: { name: string, message: string, step: string, data: unknown, cause?: { name: string, stack?: string } }
steps:
  - call: pull
    catch:
      - if: error.cause?.code === 'ENOENT'
        return: nothing to pull
      - if: error.cause?.errors?.some(member => member.cause?.fields?.status === 503) === true
        return: busy
      - call: report
        with: ${ error }
      - fail: ${ error }
  - return: pulled
