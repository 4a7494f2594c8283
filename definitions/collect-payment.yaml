# yaml-language-server: $schema=../schemas/workflow.schema.json
workflow: CollectPayment
description: Opens a payment with the provider, and waits an hour for its webhook.
input: Bill
output: [paid, declined, expired]
instanceId: payment-${ input.orderId }

types:
  Bill: { orderId: string, cents: integer }

# The webhook knows the provider's reference, and no instance's id:
#   client.CollectPayment.publish('Paid', { transactionId }, { key: reference, eventId })
events:
  Paid: { transactionId: string }
  Declined:

activities:
  openPayment:
    description: Gives the provider's reference.
    input: Bill
    output: string
    retry: { attempts: 3, delay: 10s }
  voidPayment:
    description: Closes the payment, and refunds it if it has been made meanwhile.
    input: string
    retry: { attempts: 5, delay: 1m }
  sendReceipt:
    input: { orderId: string, transactionId: string }
    retry: { attempts: 5, delay: 1m }

steps:
  - call: openPayment
    with: ${ input }
    as: reference
    compensate:
      - call: voidPayment
        with: ${ reference }

  # A webhook that comes before this step is kept for it.
  - stage: Waiting for the provider
    wait: [Paid, Declined]
    key: ${ reference }
    timeout: 1h
    as: notice

  - if: ${ notice.name === 'Declined' }
    then:
      - return: declined

  # A receipt that cannot be sent must not undo the payment.
  - call: sendReceipt
    with:
      orderId: ${ input.orderId }
      transactionId: ${ notice.data.transactionId }
    catch:
      - log: The receipt was not sent, because of ${ error.message }

  - return: paid

# The payment has been voided by the time this runs.
catch:
  Timeout:
    - return: expired
