workflow: Quote
output: integer
activities:
  price:
    output: { cents: integer }
    http: { url: "${ env.PRICES_URL }/price" }
  # This long a wait needs undici.
  slowPrice:
    output: { cents: integer }
    attemptTimeout: 10m
    http: { url: "${ env.PRICES_URL }/price" }
steps:
  - { call: price, as: first }
  - { call: slowPrice, as: second }
  - return: ${ first.cents + second.cents }
