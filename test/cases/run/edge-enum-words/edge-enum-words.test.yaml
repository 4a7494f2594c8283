test: Notify
cases:
  - name: one arrives
    mocks:
      deliver: { returns: "${ input.channel === 'mail' }" }
    expect:
      output:
        - { channel: mail, status: sent, kind: reminder }
        - { channel: sms, status: bounced, kind: reminder }
---
test: Quota
cases:
  - name: every channel
    mocks:
      deliver: { returns: true }
    expect: { output: { sent: 3, last: sms } }
