# yaml-language-server: $schema=../schemas/workflow.schema.json
workflow: QuorumApproval
description: Collects votes until a quorum is reached or out of reach, for five days at most.
input:
  title: string
  voters: email[]
  quorum: integer
output: [approved, rejected, expired]

events:
  VoteCast: { voter: email, approve: boolean }

state:
  pending:
    type: email[]
    initial: ${ input.voters }
  approvals: { type: integer, initial: 0 }

activities:
  askToVote:
    input: { voter: email, title: string }
  remind:
    input: email[]

handlers:
  VoteCast:
    - if: ${ state.pending.includes(event.voter) }
      then:
        - set:
            state.pending: ${ state.pending.filter(voter => voter !== event.voter) }
            state.approvals: ${ state.approvals + Number(event.approve) }
      else:
        - log: Ignored a vote from ${ event.voter }, who has none left

steps:
  - forEach: voter
    in: ${ input.voters }
    concurrency: all
    do:
      - call: askToVote
        with:
          voter: ${ voter }
          title: ${ input.title }

  - stage: Voting
    race:
      approved:
        - waitUntil: ${ state.approvals >= input.quorum }
      rejected:
        - waitUntil: ${ state.approvals + state.pending.length < input.quorum }
      expired:
        - sleep: 3d
        - call: remind
          with: ${ state.pending }
          catch:
            - log: The reminder failed with ${ error.message }
        - sleep: 2d
    as: verdict

  - return: ${ verdict }
