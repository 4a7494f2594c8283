# yaml-language-server: $schema=../schemas/scenario.schema.json
# From 1 January, 31 January is 30d away, 28 February 58d, 31 March 89d and 30 April 119d.
test: Subscription
input: { customerId: c1, trialEndsAt: "2030-01-31T00:00:00Z", timezone: UTC, paidMonths: 0 }

cases:
  - name: cancelled during the trial, which runs to its end
    script:
      - { at: 10d, raise: CancelRequested }
      - { at: 11d, expect: { status: Running, stage: Running out } }
    expect:
      output: { reason: cancelled, paidMonths: 0 }
      calls: [{ closeAccount: c1 }]
      elapsed: 30d

  - name: the billing day goes back to the 31st after February
    script:
      - { at: 57d, expect: { calls: [charge] } }
      - { at: 58d, expect: { calls: [charge, charge] } }
      - { at: 88d, expect: { calls: [charge, charge] } }
      - { at: 89d, expect: { calls: [charge, charge, charge] } }
      - { at: 100d, raise: CancelRequested }
    expect:
      output: { reason: cancelled, paidMonths: 3 }
      calls:
        - charge: { customerId: c1, month: 1 }
        - charge: { month: 2 }
        - charge: { month: 3 }
        - closeAccount
      elapsed: 119d

  - name: nine in the morning in Paris stays nine in summer time
    input: { customerId: c1, trialEndsAt: "2030-03-15T08:00:00Z", timezone: Europe/Paris, paidMonths: 0 }
    script:
      - { at: 80d, raise: CancelRequested }
    expect:
      output: { reason: cancelled, paidMonths: 1 }
      calls: [charge, closeAccount]
      elapsed: 104d7h

  - name: a cancellation made during a charge carries over to the next run
    mocks:
      charge: { takes: 1m }
    script:
      - { at: 30d30s, raise: CancelRequested }
    expect:
      output: { reason: cancelled, paidMonths: 1 }
      calls: [charge, closeAccount]
      elapsed: 58d

  - name: a declined card is not tried again
    mocks:
      charge:
        - { when: { month: 2 }, throws: PaymentRefused }
        - { takes: 1s }
    expect:
      output: { reason: declined, paidMonths: 1 }
      calls: [charge, charge, closeAccount]
      elapsed: 58d

  - name: an outage delays one charge and not the next
    mocks:
      charge:
        - { throws: Error, message: gateway is down, times: 2 }
        - { takes: 1s }
    stopAt: 58d1m
    expect:
      status: Running
      stage: Active
      calls:
        - charge: { month: 1 }
        - charge: { month: 1 }
        - charge: { month: 1 }
        - charge: { month: 2 }
