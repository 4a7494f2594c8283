test: Glimpse
cases:
  - name: waitUntil is checked after each branch's turn, and goes on while it is still true
    expect: { output: seen, calls: [{ note: saw 1 }], elapsed: 1m }
---
test: NoTurn
cases:
  - name: the sending branch keeps its turn, and an instance can send to itself
    expect: { status: Completed, calls: [{ note: first }, { note: second }] }
---
test: BadFilter
cases:
  - name: a where that throws fails its wait and leaves the event unread
    script:
      - { at: 1m, raise: Text, with: "2" }
      - { at: 2m, raise: Text, with: "{" }
    expect: { output: Text left 2, elapsed: 2m }
