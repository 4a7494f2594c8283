# error: line 5, mentions: never exhausted
workflow: Ship
activities:
  bookCarrier:
    retry: { attempts: unlimited, whenExhausted: hold }
steps:
  - call: bookCarrier
