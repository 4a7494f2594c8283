test: Notify
cases:
  - name: one arrives
    mocks:
      deliver: { returns: "${ input.channel === 'mail' }" }
    expect:
      output:
        - { channel: mail, status: sent, kind: reminder }
        - { channel: sms, status: bounced, kind: reminder }
