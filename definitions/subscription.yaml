# yaml-language-server: $schema=../schemas/workflow.schema.json
workflow: Subscription
description: Charges monthly from the end of the trial. One run is one month, so history never grows.
input:
  customerId: string
  trialEndsAt: datetime
  timezone: string
  paidMonths: integer
output:
  reason: [cancelled, declined]
  paidMonths: integer
instanceId: subscription-${ input.customerId }

events:
  CancelRequested:

errors:
  PaymentRefused:

activities:
  charge:
    input: { customerId: string, month: integer }
    retry: { attempts: 4, delay: 1h }
  closeAccount: { input: string }

steps:
  # Counted from the trial's end each time, so that a short February does not move the billing day.
  - let:
      paidUntil: "${ addCalendar(input.trialEndsAt, { months: input.paidMonths }, input.timezone) }"

  - stage: Active
    wait: CancelRequested
    deadline: ${ paidUntil }
    onTimeout:
      - call: charge
        with:
          customerId: ${ input.customerId }
          month: ${ input.paidMonths + 1 }
        catch:
          PaymentRefused:
            - call: closeAccount
              with: ${ input.customerId }
            - return:
                reason: declined
                paidMonths: ${ input.paidMonths }
      - continueAsNew: "${ { ...input, paidMonths: input.paidMonths + 1 } }"

  - stage: Running out
    sleepUntil: ${ paidUntil }

  - call: closeAccount
    with: ${ input.customerId }

  - return:
      reason: cancelled
      paidMonths: ${ input.paidMonths }
