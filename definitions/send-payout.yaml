# yaml-language-server: $schema=../schemas/workflow.schema.json
workflow: SendPayout
description: Moves a seller's balance to their bank, and waits for an operator if the bank stays down.
input: Payout
output: { transferId: string }
instanceId: payout-${ input.payoutId }

types:
  Payout: { payoutId: string, sellerId: string, cents: integer }

activities:
  debitWallet:
    description: Gives the ledger entry.
    input: Payout
    output: string
  reverseDebit:
    input: string
    retry: { attempts: 5, delay: 1m }
  findBankAccount:
    input: string
    output: string
  wireMoney:
    description: Gives the bank's id of the transfer.
    input: { account: string, cents: integer }
    output: string
    # Money may have left though the call failed, so a person decides what follows:
    #   wfc retry ID                          the bank is back
    #   wfc retry ID --from findBankAccount   the seller has corrected the account
    #   wfc supply ID '"TR-1"'                the bank says that the transfer was made
    #   wfc give-up ID                        it was not, and the balance goes back
    retry: { attempts: 3, delay: 10m, whenExhausted: hold }

steps:
  - call: debitWallet
    with: ${ input }
    as: entry
    compensate:
      - call: reverseDebit
        with: ${ entry }

  - call: findBankAccount
    with: ${ input.sellerId }
    as: account

  - call: wireMoney
    with:
      account: ${ account }
      cents: ${ input.cents }
    as: transferId

  - return:
      transferId: ${ transferId }
