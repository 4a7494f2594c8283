workflow: Shipment
input: integer
output: integer
activities:
  increment: { input: integer, output: integer }
steps:
  - { id: pack, call: increment, with: "${ input }", as: packed }
  - { id: ship, call: increment, with: "${ -packed }", as: shipped }
  - return: ${ shipped }
