# yaml-language-server: $schema=../schemas/scenario.schema.json
test: Onboarding
input:
  employeeId: e042
  fullName: Zoé Example
  managerEmail: manager@example.com
  startDate: 2030-02-01
  applications: [mail, chat, payroll]
mocks:
  registerEmployee: { returns: true }
  grantAccess:
    returns: access-${ input.application }

cases:
  - name: signed on the second day
    script:
      - { at: 1d, expect: { status: Running, stage: Waiting for the signature } }
      - { at: 2d, raise: ContractSigned, with: { signed: true } }
    expect:
      status: Completed
      output: { employeeId: e042, success: true, message: 3 applications granted }
      calls:
        - registerEmployee
        - createAccount
        - grantAccess: { application: mail }
        - grantAccess: { application: chat }
        - grantAccess: { application: payroll }
        - sendWelcome: { accessIds: [access-mail, access-chat, access-payroll] }
        - sendSurvey: e042
      elapsed: 32d

  - name: already registered, so nothing is deleted
    mocks:
      registerEmployee: { returns: false }
    expect:
      output: { employeeId: e042, success: false, message: Already registered }
      calls: [registerEmployee]

  - name: refused
    script:
      - { at: 1h, raise: ContractSigned, with: { signed: false, comment: Another offer } }
    expect:
      output: { employeeId: e042, success: false, message: Contract refused }
      calls: [registerEmployee, { deleteEmployeeRecord: e042 }]

  - name: never signed
    expect:
      output: { employeeId: e042, success: false, message: Contract not signed within 7 days }
      calls: [registerEmployee, deleteEmployeeRecord]
      elapsed: 7d

  - name: the account fails three times, 5 and then 10 seconds apart
    mocks:
      createAccount: { throws: Error, message: directory is down }
    script:
      - { at: 1d, raise: ContractSigned, with: { signed: true } }
    expect:
      output: { employeeId: e042, success: false, message: Account could not be created }
      calls: [registerEmployee, createAccount, createAccount, createAccount, deleteEmployeeRecord]
      elapsed: 1d15s

  - name: cancel undoes the record
    script:
      - { at: 1d, action: cancel }
    expect: { status: Cancelled, calls: [registerEmployee, deleteEmployeeRecord] }

  - name: cancel while a known employee is being looked up deletes nothing
    mocks:
      registerEmployee: { takes: 10s, returns: false }
    script:
      - { at: 1s, action: cancel }
    expect: { status: Cancelled, calls: [registerEmployee], elapsed: 10s }

  - name: terminate undoes nothing
    script:
      - { at: 1d, action: terminate }
    expect: { status: Terminated, calls: [registerEmployee] }
