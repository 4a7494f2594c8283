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
