workflow: Shipment
version: 1
input: { parcel: string }
output: string
events:
  Delivered: { to: string }
steps:
  - wait: Delivered
    as: delivery
  - return: ${ JSON.stringify(delivery) }
