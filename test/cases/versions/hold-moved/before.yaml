workflow: Ship

activities:
  bookCarrier:
    retry: { attempts: 3 }
  printLabel:

steps:
  - call: bookCarrier
  - call: printLabel
    retry: { attempts: 2, whenExhausted: hold }
