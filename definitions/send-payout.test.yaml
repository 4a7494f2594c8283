# yaml-language-server: $schema=../schemas/scenario.schema.json
test: SendPayout
input: { payoutId: p1, sellerId: s1, cents: 5000 }
mocks:
  debitWallet: { returns: entry-1 }
  findBankAccount: { returns: DE01 }
  wireMoney:
    - { throws: Error, message: the bank is down, times: 3 }
    - { returns: TR-1 }

cases:
  - name: an outage holds the payout, and undoes nothing
    expect:
      status: Held
      error: { name: ActivityFailed, message: the bank is down }
      waitingFor: [{ kind: held, step: wireMoney }]
      calls: [debitWallet, findBankAccount, wireMoney, wireMoney, wireMoney]

  - name: retried once the bank is back
    script:
      - { at: 1h, expect: { status: Held } }
      - { at: 6h, action: retry }
    expect:
      output: { transferId: TR-1 }
      calls: [debitWallet, findBankAccount, wireMoney, wireMoney, wireMoney, wireMoney]
      elapsed: 6h

  - name: the bank says that the transfer was made after all
    script:
      - { at: 6h, action: supply, step: wireMoney, with: TR-by-phone }
    expect:
      output: { transferId: TR-by-phone }
      calls: [debitWallet, findBankAccount, wireMoney, wireMoney, wireMoney]

  - name: the account is looked up again, once the seller has corrected it
    mocks:
      findBankAccount:
        - { returns: DE01, times: 1 }
        - { returns: DE02 }
      wireMoney:
        - { when: { account: DE01 }, throws: Error, message: unknown account }
        - { returns: TR-2 }
    script:
      - { at: 2d, action: retry, from: findBankAccount }
    expect:
      output: { transferId: TR-2 }
      calls:
        - debitWallet
        - findBankAccount
        - wireMoney
        - wireMoney
        - wireMoney
        - findBankAccount
        - wireMoney: { account: DE02 }

  - name: given up, which gives the balance back, and then retried, which takes it again
    script:
      - { at: 6h, action: giveUp }
      - { at: 6h, expect: { status: Failed, error: { message: the bank is down } } }
      - { at: 1d, action: retry }
    expect:
      output: { transferId: TR-1 }
      calls:
        - debitWallet
        - findBankAccount
        - wireMoney
        - wireMoney
        - wireMoney
        - reverseDebit: entry-1
        - debitWallet
        - wireMoney

  - name: cancelled, and restarted with another amount
    script:
      - { at: 6h, action: cancel }
      - { at: 7h, action: retry, refused: InvalidStatus }
      - { at: 8h, action: restart, with: { payoutId: p1, sellerId: s1, cents: 4000 } }
    expect:
      output: { transferId: TR-1 }
      calls:
        - debitWallet: { cents: 5000 }
        - findBankAccount
        - wireMoney
        - wireMoney
        - wireMoney
        - reverseDebit
        - debitWallet: { cents: 4000 }
        - findBankAccount
        - wireMoney: { cents: 4000 }
