activities:
  charge:
  refund:
  ship: { output: string }
  alert:
---
workflow: Caught
output: string
steps:
  - { call: charge, compensate: [call: refund] }
  - call: ship
    as: tracking
    catch:
      - fail: The carrier is down
  - return: ${ tracking }
finally:
  - log: Over
---
workflow: Late
input: { alerts: boolean }
output: string
events: { Signed: string }
steps:
  - call: charge
  - wait: Signed
    as: name
    timeout: 1d
    onTimeout:
      - { call: alert, if: input.alerts }
      - fail: Not signed
  - return: ${ name }
