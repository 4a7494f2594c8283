# error: line 8, mentions: fail or hold
workflow: Ship
input: { isPaid: boolean }
activities:
  bookCarrier:
steps:
  - call: bookCarrier
    retry: { attempts: 3, whenExhausted: "${ input.isPaid ? 'hold' : 'fail' }" }
