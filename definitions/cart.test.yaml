# yaml-language-server: $schema=../schemas/scenario.schema.json
test: Cart
input: { cartId: c1 }
mocks:
  priceItem: { takes: 1s, returns: 1200 }
  openPayment: { returns: ref-1 }

cases:
  - name: two items are added, checked out and paid for
    script:
      - { at: 1m, ask: AddItem, with: { sku: mug, quantity: 2 }, reply: { total: 2400 } }
      - { at: 2m, ask: AddItem, with: { sku: cup, quantity: 1 }, reply: { total: 3600 } }
      - { at: 3m, ask: Checkout, reply: { orderId: c1, total: 3600 } }
      - { at: 4m, publish: Paid, key: ref-1, with: { transactionId: t1 }, deliveredTo: payment-c1 }
      - { at: 5m, ask: GetCart, refused: InstanceFinished }
    expect:
      output: ordered
      calls: [priceItem, priceItem, { openPayment: { orderId: c1, cents: 3600 } }, sendReceipt]

  - name: the cart can be read while an item is being priced
    mocks:
      priceItem:
        - { throws: Error, message: bad gateway, times: 2 }
        - { returns: 1200 }
    script:
      - { at: 0s, ask: AddItem, with: { sku: mug, quantity: 1 }, reply: { total: 1200 } }
      - { at: 1s, ask: GetCart, reply: { items: [], total: 0 } }
      - { at: 1m, ask: GetCart, reply: { items: [{ sku: mug, quantity: 1 }], total: 1200 } }

  - name: what cannot be added is refused, and the cart goes on
    mocks:
      priceItem:
        - { when: { sku: mug }, throws: OutOfStock, data: { sku: mug, available: 1 } }
        - { throws: Error, message: bad gateway }
    script:
      - { at: 1m, ask: AddItem, with: { sku: mug, quantity: 2 }, error: OutOfStock, data: { available: 1 } }
      - { at: 2m, ask: AddItem, with: { sku: cup, quantity: 1 }, error: NoPrice }
      - { at: 3m, ask: Checkout, error: EmptyCart }
    expect: { output: abandoned, elapsed: 3d3m }

  - name: a request that is repeated adds its item once
    script:
      - { at: 1m, ask: AddItem, with: { sku: mug, quantity: 1 }, requestId: r1, reply: { total: 1200 } }
      - { at: 2m, ask: AddItem, with: { sku: mug, quantity: 1 }, requestId: r1, reply: { total: 1200 } }
    expect: { state: { total: 1200 }, calls: [priceItem] }

  - name: an item is not added after its caller was told that it was not taken
    mocks:
      priceItem: { takes: 1m, returns: 1200 }
    script:
      - { at: 0s, ask: AddItem, with: { sku: mug, quantity: 1 }, timeout: 5s, refused: RequestTimeout, taken: true }
      - { at: 1s, ask: AddItem, with: { sku: cup, quantity: 1 }, timeout: 5s, refused: RequestTimeout, taken: false }
    expect:
      state: { items: [{ sku: mug }] }
      calls: [priceItem]
