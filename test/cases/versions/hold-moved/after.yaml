# accepted
workflow: Ship

activities:
  bookCarrier:
    retry: { attempts: 3, whenExhausted: hold }
  printLabel:

steps:
  - call: bookCarrier
  - call: printLabel
    retry: { attempts: 2 }
