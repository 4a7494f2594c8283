test: Export
description: Each mock returns the page that it went on from.
cases:
  - name: the latest report shows, and reports keep an attempt alive
    mocks:
      copyRows:
        reports: [{ at: 50s, value: { page: 1 } }, { at: 100s, value: { page: 2 } }]
        takes: 150s
        returns: 0
    script:
      - { at: 1m, expect: { waitingFor: [{ kind: activity, progress: { page: 1 } }] } }
      - { at: 2m, expect: { waitingFor: [{ kind: activity, progress: { page: 2 } }] } }
    expect: { output: 0, calls: [copyRows], elapsed: 150s }
  - name: each retry goes on from the last report
    mocks:
      copyRows:
        - { whenProgress: { page: 2 }, returns: "${ progress.page }" }
        - reports: [{ at: 5s, value: { page: "${ (progress?.page ?? 0) + 1 }" } }]
          throws: Error
    expect: { output: 2, calls: [copyRows, copyRows, copyRows], elapsed: 30s }
  - name: the last of several reports in one second is not lost to a failure
    mocks:
      copyRows:
        - whenProgress: null
          reports: [{ at: 1ms, value: { page: 1 } }, { at: 2ms, value: { page: 2 } }, { at: 3ms, value: { page: 3 } }]
          throws: Error
        - { returns: "${ progress.page }" }
    expect: { output: 3 }
  - name: an attempt that reports nothing keeps the progress of the one before
    mocks:
      copyRows:
        - { times: 1, reports: [{ at: 1s, value: { page: 7 } }], throws: Error }
        - { times: 1, throws: Error }
        - { returns: "${ progress.page }" }
    expect: { output: 7 }
  - name: silence counts from the last report
    mocks:
      copyRows:
        - { whenProgress: null, reports: [{ at: 30s, value: { page: 1 } }], takes: 1d, returns: 0 }
        - { returns: "${ progress.page }" }
    expect: { output: 1, elapsed: 1m40s }
  - name: and from the start of an attempt that never reports
    mocks:
      copyRows: { takes: 1d, returns: 0 }
    expect:
      error: { name: ActivityFailed, cause: { name: TimeoutError } }
      calls: [copyRows, copyRows, copyRows]
      elapsed: 3m20s
---
test: Upload
cases:
  - name: each policy of a list has its own count
    mocks:
      upload:
        - { times: 2, throws: Busy }
        - { times: 1, throws: Error }
        - { times: 1, throws: Busy }
        - {}
    expect: { status: Completed, calls: [upload, upload, upload, upload, upload], elapsed: 3h1s }
  - name: a policy that is used up does not fall back on the next
    mocks:
      upload: { throws: Busy }
    expect: { error: { name: Busy }, calls: [upload, upload, upload, upload], elapsed: 3h }
  - name: an error that no policy fits is not retried
    mocks:
      upload: { throws: Refused }
    expect: { error: { name: Refused }, calls: [upload] }
