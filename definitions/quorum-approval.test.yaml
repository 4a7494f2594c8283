# yaml-language-server: $schema=../schemas/scenario.schema.json
test: QuorumApproval
input:
  title: Renew the office lease
  voters: [ada@example.com, ben@example.com, cy@example.com]
  quorum: 2

cases:
  - name: two approvals do not wait for the third voter
    script:
      - { at: 1h, raise: VoteCast, with: { voter: cy@example.com, approve: true } }
      - { at: 2h, expect: { status: Running, stage: Voting, state: { approvals: 1 } } }
      - { at: 5h, raise: VoteCast, with: { voter: ada@example.com, approve: true } }
    expect:
      output: approved
      state: { approvals: 2, pending: [ben@example.com] }
      calls:
        - askToVote: { voter: ada@example.com, title: Renew the office lease }
        - askToVote: { voter: ben@example.com }
        - askToVote: { voter: cy@example.com }
      elapsed: 5h

  - name: rejected as soon as the quorum is out of reach
    script:
      - { at: 1h, raise: VoteCast, with: { voter: ada@example.com, approve: false } }
      - { at: 2h, raise: VoteCast, with: { voter: ben@example.com, approve: false } }
    expect: { output: rejected, state: { approvals: 0, pending: [cy@example.com] }, elapsed: 2h }

  - name: a second vote and a stranger's vote do not count
    script:
      - { at: 1h, raise: VoteCast, with: { voter: ada@example.com, approve: true } }
      - { at: 2h, raise: VoteCast, with: { voter: ada@example.com, approve: true } }
      - { at: 3h, raise: VoteCast, with: { voter: zed@example.com, approve: true } }
    expect:
      output: expired
      state: { approvals: 1 }
      calls: [askToVote, askToVote, askToVote, { remind: [ben@example.com, cy@example.com] }]
      elapsed: 5d

  - name: a failed reminder does not end the vote
    mocks:
      remind: { throws: Error, message: mailbox is full }
    script:
      - { at: 1h, raise: VoteCast, with: { voter: ada@example.com, approve: true } }
      - { at: 2h, raise: VoteCast, with: { voter: ben@example.com, approve: false } }
      - { at: 4d, raise: VoteCast, with: { voter: cy@example.com, approve: true } }
    expect:
      output: approved
      calls: [askToVote, askToVote, askToVote, { remind: [cy@example.com] }]
      elapsed: 4d

  - name: votes cast while the requests are still going out count
    mocks:
      askToVote:
        - { when: { voter: cy@example.com }, takes: 10m }
        - { takes: 1s }
    script:
      - { at: 1m, raise: VoteCast, with: { voter: ada@example.com, approve: true } }
      - { at: 2m, raise: VoteCast, with: { voter: ben@example.com, approve: true } }
      - { at: 3m, expect: { status: Running, state: { approvals: 2 } } }
    expect: { output: approved, calls: [askToVote, askToVote, askToVote], elapsed: 10m }

  - name: a quorum larger than the committee is rejected at once
    input: { title: Renew the office lease, voters: [ada@example.com], quorum: 2 }
    expect: { output: rejected, calls: [askToVote], elapsed: 0s }
