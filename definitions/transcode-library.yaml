# yaml-language-server: $schema=../schemas/workflow.schema.json
workflow: TranscodeLibrary
description: Transcodes every video of a library, two at a time, each in a child workflow.
input: { libraryId: string }
output:
  files: string[]
  skipped: string[]

state:
  skipped:
    type: string[]
    initial: []

activities:
  listVideos:
    input: string
    output: string[]

steps:
  - call: listVideos
    with: ${ input.libraryId }
    as: videoIds

  # The next child starts as soon as either running one ends.
  - forEach: videoId
    in: ${ videoIds }
    concurrency: 2
    do:
      - run: TranscodeVideo
        with:
          videoId: ${ videoId }
        as: file
        catch:
          Unreadable: &skip
            - set:
                state.skipped: ${ [...state.skipped, videoId] }
            - continue
          ChildStopped: *skip
    collect: ${ file }
    as: files

  - return:
      files: ${ files }
      skipped: ${ state.skipped }

---
workflow: TranscodeVideo
description: Transcodes one video, and cleans up however that ends.
input: Video
output: string
instanceId: video-${ input.videoId }

types:
  Video: { videoId: string }

errors:
  Unreadable:

activities:
  transcode: { input: Video, output: string }
  cleanUp: { input: string }

steps:
  - call: transcode
    with: ${ input }
    as: file
  - return: ${ file }
finally:
  - call: cleanUp
    with: ${ input.videoId }
