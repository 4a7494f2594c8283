# error: line 8, mentions: inside "retry"
workflow: Ship
activities:
  bookCarrier:
steps:
  - call: bookCarrier
    retry: { attempts: 3 }
    whenExhausted: hold
