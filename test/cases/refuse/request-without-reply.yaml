# error: line 10, mentions: AddItem
workflow: Cart
requests:
  AddItem: { input: string, output: integer }
activities:
  reserve: { input: string, output: integer }
steps:
  - while: true
    do:
      - wait: AddItem
        as: sku
      - call: reserve
        with: ${ sku }
        as: left
        catch:
          - continue
      - reply: AddItem
        with: ${ left }
