test: Sync

cases:
  - name: a catch reads the code of what was thrown
    mocks:
      pull: { throws: Error, code: ENOENT }
    expect:
      output: nothing to pull

  - name: a declared error keeps its code too
    mocks:
      pull: { throws: Refused, data: { field: total }, code: ENOENT }
    expect:
      output: nothing to pull

  - name: an error fits a type that names only some of its cause, and keeps the rest when it is raised again
    mocks:
      pull: { throws: Fatal, message: down, code: 57 }
    expect:
      status: Failed
      error: { name: ActivityFailed, cause: { name: Fatal, message: down, code: 57 } }
      calls: [pull, { report: { cause: { name: Fatal } } }]
