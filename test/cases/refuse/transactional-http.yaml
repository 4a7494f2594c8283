# error: line 5, mentions: transaction
workflow: Pay
activities:
  charge:
    transactional: true
    http: { method: POST, url: "https://example.com/charges" }
steps:
  - call: charge
