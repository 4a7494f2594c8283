# yaml-language-server: $schema=../schemas/workflow.schema.json
workflow: Approval
description: Asks an approver, and escalates after three days of silence.
input: ApprovalRequest
output: [approved, rejected, escalated]

types:
  ApprovalRequest:
    requestId: string
    approver: email
    summary: string

events:
  ApprovalReceived: { approved: boolean }

activities:
  notifyApprover: { input: ApprovalRequest }
  processApproval: { input: ApprovalRequest }
  processRejection: { input: ApprovalRequest }
  escalateRequest: { input: ApprovalRequest }

steps:
  - call: notifyApprover
    with: ${ input }

  - wait: ApprovalReceived
    as: decision
    timeout: 3d
    onTimeout:
      - call: escalateRequest
        with: ${ input }
      - return: escalated

  - if: ${ decision.approved }
    then:
      - call: processApproval
        with: ${ input }
      - return: approved
    else:
      - call: processRejection
        with: ${ input }
      - return: rejected
