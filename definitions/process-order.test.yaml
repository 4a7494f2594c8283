# yaml-language-server: $schema=../schemas/scenario.schema.json
test: ProcessOrder
input:
  orderId: o1
  lines:
    - { sku: mug, quantity: 3, unitCents: 900 }
    - { sku: kettle, quantity: 1, unitCents: 4500 }
mocks:
  reserveStock: { returns: hold-1 }
  bookShipment: { returns: TRK-1 }

cases:
  - name: shipped, after locked stock and a busy carrier
    mocks:
      reserveStock:
        - { throws: StockLocked, times: 2 }
        - { returns: hold-1 }
      bookShipment:
        - { throws: Error, message: too many requests, times: 1 }
        - { returns: TRK-1 }
    expect:
      output: { shipped: true, message: Tracking number TRK-1 }
      calls:
        - reserveStock
        - reserveStock
        - reserveStock
        - chargeCard: { orderId: o1, cents: 7200 }
        - bookShipment
        - bookShipment
      elapsed: 1m6s

  - name: out of stock is an answer, and is not retried
    mocks:
      reserveStock: { throws: OutOfStock, data: { sku: mug, available: 2 } }
    expect:
      output: { shipped: false, message: Only 2 of mug left }
      calls: [reserveStock]

  - name: the warehouse is retried for a lock and for nothing else
    mocks:
      reserveStock:
        - { throws: StockLocked, times: 1 }
        - { throws: Error, message: unknown warehouse }
    expect:
      status: Failed
      error: { name: ActivityFailed, message: unknown warehouse }
      calls: [reserveStock, reserveStock]
      elapsed: 2s

  - name: a declined card frees the stock
    mocks:
      chargeCard: { throws: CardDeclined, data: { reason: expired } }
    expect:
      output: { shipped: false, message: Card declined (expired) }
      calls: [reserveStock, chargeCard, voidCharge, { releaseStock: hold-1 }]

  - name: a charge whose answer was lost is voided
    mocks:
      chargeCard: { takes: 20s, throws: Error, message: connection reset }
    expect:
      status: Failed
      error: { name: ActivityFailed, message: connection reset }
      calls: [reserveStock, chargeCard, { voidCharge: o1 }, { releaseStock: hold-1 }]
      elapsed: 20s

  - name: a key that the carrier refuses is not tried again
    mocks:
      bookShipment: { throws: AuthenticationError, message: key revoked }
    expect:
      status: Failed
      error: { name: ActivityFailed, message: key revoked }
      calls: [reserveStock, chargeCard, bookShipment, voidCharge, releaseStock]
      elapsed: 0s
