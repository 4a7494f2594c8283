# yaml-language-server: $schema=../schemas/scenario.schema.json
test: TranscodeLibrary
input: { libraryId: lectures }
mocks:
  listVideos: { returns: [a, b, c, d] }
  transcode:
    - &a { when: { videoId: a }, takes: 10m, returns: a.mp4 }
    - &b { when: { videoId: b }, takes: 3m, returns: b.mp4 }
    - { when: { videoId: c }, takes: 4m, returns: c.mp4 }
    - &d { when: { videoId: d }, takes: 5m, returns: d.mp4 }

cases:
  - name: the window slides past a slow video, and the results keep their order
    expect:
      output: { files: [a.mp4, b.mp4, c.mp4, d.mp4], skipped: [] }
      calls:
        - listVideos: lectures
        - transcode
        - transcode
        - cleanUp: b # 3m
        - transcode: { videoId: c }
        - cleanUp: c # 7m
        - transcode: { videoId: d }
        - cleanUp: a # 10m
        - cleanUp: d
      elapsed: 12m

  - name: an empty library
    mocks:
      listVideos: { returns: [] }
    expect: { output: { files: [], skipped: [] }, calls: [listVideos], elapsed: 0s }

  - name: an unreadable video is skipped
    mocks:
      transcode: [*a, *b, *d, { when: { videoId: c }, takes: 1m, throws: Unreadable }]
    script:
      - { at: 5m, instance: video-c, expect: { status: Failed, error: { name: Unreadable } } }
      - { at: 5m, expect: { status: Running, state: { skipped: [c] } } }
    expect: { output: { files: [a.mp4, b.mp4, d.mp4], skipped: [c] }, elapsed: 10m }

  - name: terminating one child frees its place
    script:
      - { at: 1m, instance: video-a, action: terminate }
    expect:
      output: { files: [b.mp4, c.mp4, d.mp4], skipped: [a] }
      calls:
        - listVideos
        - transcode
        - transcode
        - transcode: { videoId: c } # 1m
        - cleanUp: b # 3m
        - transcode: { videoId: d }
        - cleanUp: c # 5m
        - cleanUp: d
      elapsed: 8m

  - name: any other failure cancels the running child and starts no more
    mocks:
      transcode: [*a, { when: { videoId: b }, takes: 3m, throws: Error, message: disk is full }]
    script:
      - { at: 4m, instance: video-a, expect: { status: Cancelled } }
    expect:
      status: Failed
      error: { name: ActivityFailed, message: disk is full }
      calls: [listVideos, transcode, transcode, { cleanUp: b }, { cleanUp: a }]
      elapsed: 3m

  - name: cancelling the batch waits for the children to clean up
    mocks:
      cleanUp: { takes: 30s }
    script:
      - { at: 1m, action: cancel }
    expect:
      status: Cancelled
      calls: [listVideos, transcode, transcode, cleanUp, cleanUp]
      elapsed: 1m30s
