# yaml-language-server: $schema=../schemas/workflow.schema.json
workflow: ProcessOrder
description: Reserves the stock, takes the payment and books the shipment.
input: Order
output:
  shipped: boolean
  message: string
instanceId: order-${ input.orderId }

types:
  Order:
    orderId: string
    lines: Line[]
  Line: { sku: string, quantity: integer, unitCents: integer }

errors:
  StockLocked:
  OutOfStock: { sku: string, available: integer }
  CardDeclined: { reason: string }

activities:
  reserveStock:
    input: Order
    output: string
    retry: { attempts: 4, delay: 2s, only: [StockLocked] }
  releaseStock: { input: string }
  chargeCard:
    input: { orderId: string, cents: integer }
  voidCharge:
    description: Voids the order's charge, if there is one.
    input: string
  bookShipment:
    input: Order
    output: string
    # The carrier's library throws AuthenticationError, which waiting does not cure.
    retry: { attempts: 3, delay: 1m, except: [AuthenticationError] }

steps:
  - call: reserveStock
    with: ${ input }
    as: reservation
    compensate:
      - call: releaseStock
        with: ${ reservation }

  # A charge may have gone through though the call failed, so its undo is armed beforehand.
  - call: chargeCard
    with:
      orderId: ${ input.orderId }
      cents: ${ input.lines.reduce((sum, line) => sum + line.quantity * line.unitCents, 0) }
    compensateOn: attempt
    compensate:
      - call: voidCharge
        with: ${ input.orderId }

  - call: bookShipment
    with: ${ input }
    as: tracking

  - return:
      shipped: true
      message: Tracking number ${ tracking }

# The undos have run by the time these do. Any other error fails the order.
catch:
  OutOfStock:
    - return:
        shipped: false
        message: Only ${ error.data.available } of ${ error.data.sku } left
  CardDeclined:
    - return:
        shipped: false
        message: Card declined (${ error.data.reason })
