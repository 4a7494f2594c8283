workflow: Notify
description: Words in a list of maps and in a collected map fit the enums that have them.
output: Report[]

types:
  Channel: [mail, sms]
  Report: { channel: Channel, status: [sent, bounced], kind: [reminder] }

activities:
  deliver: { input: { channel: Channel, text: string }, output: boolean }

steps:
  - forEach: message
    in:
      - { channel: mail, text: Hello }
      - { channel: sms, text: Hi }
    do:
      - { call: deliver, with: "${ message }", as: arrived }
    collect:
      channel: ${ message.channel }
      status: "${ arrived ? 'sent' : 'bounced' }"
      kind: reminder
    as: reports
  - return: ${ reports }
---
workflow: Quota
description: So do the words of a plain list, as an index, inside an expression and in a variable.
output: { sent: integer, last: Channel }

steps:
  - let:
      quota: { mail: 2, sms: 1 }
      sent: 0
      last: ${ 'mail' as Channel }
  - forEach: channel
    in: [mail, sms]
    do:
      - set: { sent: "${ sent + quota[channel] }" }
  - forEach: channel
    in: [mail, sms]
    do:
      - { call: deliver, with: "${ { channel, text: 'Hi' } }" }
  - forEach: channel
    in: [mail, sms]
    do:
      - set: { last: "${ channel }" }
  - forEach: channel
    in: ${ [] as Channel[] }
    concurrency: ${ Math.min(sent, 0) }
    do: []
  - return: ${ { sent, last } }
