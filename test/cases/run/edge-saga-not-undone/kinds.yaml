workflow: Breaking
steps:
  - while: true
    do:
      - saga:
          - { call: reserve, compensate: [call: release] }
          - { do: [break], finally: [call: audit] }
  - call: confirm
---
test: Breaking
mocks: { audit: { takes: 1m } }
cases:
  - name: cancelled while the break is on its way out
    script: [{ at: 30s, action: cancel }]
    expect: { status: Cancelled, calls: [reserve, audit, release] }
  - name: not cancelled
    expect: { status: Completed, calls: [reserve, audit, confirm] }
