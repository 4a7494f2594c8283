# yaml-language-server: $schema=../schemas/workflow.schema.json
workflow: Cart
description: Answers a shopper's requests until they check out, or stay away for three days.
input: { cartId: string }
output: [ordered, abandoned]
instanceId: cart-${ input.cartId }

types:
  Item: { sku: string, quantity: integer }

requests:
  AddItem: { input: Item, output: { total: integer } }
  GetCart:
    output:
      items: Item[]
      total: integer
  Checkout:
    output: { orderId: string, total: integer }

errors:
  NoPrice:
  EmptyCart:

state:
  items:
    type: Item[]
    initial: []
  total: { type: integer, initial: 0 }

activities:
  priceItem:
    description: Gives the price of one, in cents, or throws OutOfStock.
    input: Item
    output: integer
    retry: { attempts: 3, delay: 2s }

# A handler answers at once, even while the steps are busy with another request.
handlers:
  GetCart:
    - reply: GetCart
      with:
        items: ${ state.items }
        total: ${ state.total }

steps:
  - while: true
    do:
      - wait: [AddItem, Checkout]
        as: request
        timeout: 3d
        onTimeout:
          - return: abandoned

      - if: ${ request.name === 'AddItem' }
        then:
          - call: priceItem
            with: ${ request.data }
            as: unitCents
            catch:
              OutOfStock:
                - reply: AddItem
                  error: OutOfStock
                  data: ${ error.data }
                - continue
              ActivityFailed:
                - reply: AddItem
                  error: NoPrice
                - continue
          - set:
              state.items: ${ [...state.items, request.data] }
              state.total: ${ state.total + unitCents * request.data.quantity }
          - reply: AddItem
            with:
              total: ${ state.total }
          - continue

      - if: ${ state.items.length === 0 }
        then:
          - reply: Checkout
            error: EmptyCart
          - continue

      - run: CollectPayment
        with:
          orderId: ${ input.cartId }
          cents: ${ state.total }
        detach: true
      - reply: Checkout
        with:
          orderId: ${ input.cartId }
          total: ${ state.total }
      - return: ordered
