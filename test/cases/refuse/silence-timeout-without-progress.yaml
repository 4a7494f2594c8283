# error: line 7, mentions: progress
workflow: Export
activities:
  exportRows:
steps:
  - call: exportRows
    silenceTimeout: 1m
