test: Alias
cases:
  - name: the event is compared with the state as it now is
    script:
      - { at: 1m, raise: Aim, with: 5 }
      - { at: 2m, raise: Shot, with: 5 }
    expect:
      output: 5
