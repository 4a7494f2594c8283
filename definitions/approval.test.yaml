# yaml-language-server: $schema=../schemas/scenario.schema.json
test: Approval
input: { requestId: r1, approver: lead@example.com, summary: A new laptop }

cases:
  - name: approved
    script:
      - { at: 2h, raise: ApprovalReceived, with: { approved: true } }
    expect: { output: approved, calls: [notifyApprover, processApproval], elapsed: 2h }

  - name: rejected before the notice has gone out
    mocks:
      notifyApprover: { takes: 1m }
    script:
      - { at: 1s, raise: ApprovalReceived, with: { approved: false } }
    expect: { output: rejected, calls: [notifyApprover, processRejection], elapsed: 1m }

  - name: an answer at the deadline still counts
    script:
      - { at: 3d, raise: ApprovalReceived, with: { approved: true } }
    expect: { output: approved }

  - name: silence
    expect: { output: escalated, calls: [notifyApprover, escalateRequest], elapsed: 3d }
