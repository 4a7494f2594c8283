activities:
  charge: { output: string }
  refund: { input: string }
  reverse:
  hold:
  release:
  check:
errors:
  Declined:
---
workflow: Checkout
description: Each way in which a charge that never returns can be cancelled.
input: [timeout, deadline, race, sibling, jump, parent, bounded, patient, blind, caught, block]
output: string
steps:
  - switch: ${ input }
    cases:
      timeout:
        - { call: charge, as: a, compensate: [{ call: refund, with: '${ a }' }], timeout: 1m, onTimeout: [return: late] }
      deadline:
        - call: hold
          compensate: [call: release]
        - do:
            - { id: pay, call: charge, as: b, compensate: [{ call: refund, with: '${ b }' }] }
          deadline: ${ addTime(workflow.startedAt, '1m') }
      race:
        - race:
            pay: [{ call: charge, as: c, compensate: [{ call: refund, with: '${ c }' }] }]
            tire: [sleep: 1m]
          as: winner
        - return: ${ winner }
      sibling:
        - parallel:
            pay: [{ call: charge, as: d, compensate: [{ call: refund, with: '${ d }' }] }]
            check: [call: check]
      jump:
        - parallel:
            pay: [{ call: charge, as: e, compensate: [{ call: refund, with: '${ e }' }] }]
            leave: [sleep: 1m, return: left]
      parent:
        - { run: Checkout, with: race, timeout: 30s }
      bounded:
        - { call: charge, as: f, attemptTimeout: 2m, compensate: [{ call: refund, with: '${ f }' }], timeout: 1m }
      patient:
        - { call: charge, as: g, attemptTimeout: 1h, compensate: [{ call: refund, with: '${ g }' }], timeout: 1m }
      blind:
        - { call: charge, compensateOn: attempt, compensate: [call: reverse], timeout: 1m }
      caught:
        - call: charge
          compensate: [call: reverse]
          timeout: 1m
          catch:
            CompensationFailed:
              - return: ${ error.data.undos[0]?.cause?.name ?? '' }
      block:
        - { do: [call: charge], compensateOn: attempt, compensate: [call: reverse], timeout: 1m }
  - return: paid
