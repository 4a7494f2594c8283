# yaml-language-server: $schema=../schemas/scenario.schema.json
test: CollectPayment
input: { orderId: o1, cents: 1200 }
mocks:
  openPayment:
    takes: 2s
    returns: ref-${ input.orderId }

cases:
  - name: the webhook finds its payment by the reference, and a repeat changes nothing
    script:
      - { at: 1m, start: CollectPayment, with: { orderId: o2, cents: 500 } }
      - { at: 2m, publish: Declined, key: ref-o2, deliveredTo: payment-o2 }
      - { at: 3m, instance: payment-o2, expect: { output: declined } }
      - { at: 3m, expect: { waitingFor: [{ name: Paid, key: ref-o1 }, { name: Declined, key: ref-o1 }] } }
      - { at: 5m, publish: Paid, key: ref-o1, with: { transactionId: t1 }, eventId: e1, deliveredTo: payment-o1 }
      - { at: 6m, publish: Paid, key: ref-o1, with: { transactionId: t1 }, eventId: e1, deliveredTo: payment-o1 }
    expect:
      output: paid
      calls: [openPayment, openPayment, { sendReceipt: { orderId: o1, transactionId: t1 } }]

  - name: the webhook comes before the provider has answered
    script:
      - { at: 1s, publish: Paid, key: ref-o1, with: { transactionId: t1 }, delivered: false }
    expect: { output: paid, elapsed: 2s }

  - name: with no webhook in an hour, the payment is voided
    script:
      - { at: 2h, publish: Paid, key: ref-o1, with: { transactionId: t1 }, delivered: false }
    expect:
      output: expired
      calls: [openPayment, { voidPayment: ref-o1 }]
      elapsed: 1h2s

  - name: the payment stands though its receipt cannot be sent
    mocks:
      sendReceipt: { throws: Error, message: the mail server is down }
    script:
      - { at: 1m, publish: Paid, key: ref-o1, with: { transactionId: t1 } }
    expect:
      output: paid
      calls: [openPayment, sendReceipt, sendReceipt, sendReceipt, sendReceipt, sendReceipt]
