workflow: Lookup
input: string
output: unknown
errors:
  NoSuchUser: { reason: string }
activities:
  findUser:
    input: string
    output: { name: string }
    retry: { attempts: 3, delay: 10ms }
    attemptTimeout: 2s
    http:
      method: GET
      url: ${ env.USERS_URL }/users/${ input }
      query:
        as: ${ input }
      headers:
        Authorization: Bearer ${ env.USERS_TOKEN }
      errors: { 404: NoSuchUser }
steps:
  - call: findUser
    with: ${ input }
    as: user
    catch:
      NoSuchUser:
        - return: nobody, since ${ error.data.reason }
  - return: ${ user }
---
workflow: Impatient
activities:
  ping:
    attemptTimeout: 100ms
    http:
      method: POST
      url: ${ env.USERS_URL }/ping
steps:
  - call: ping
