/** For each key, what people who know other tools write in its place. */
export const synonyms = new Map(
  Object.entries({
    with: 'input args arguments params parameters payload',
    as: 'result output assign into',
    do: 'steps body try',
    in: 'items over of',
    if: 'when condition',
    call: 'activity task action',
    fail: 'throw raise',
    sleep: 'delay',
    else: 'default otherwise',
    forEach: 'for each',
    compensate: 'undo compensation rollback',
    retry: 'retries',
    workflow: 'name',
    output: 'returns result',
    attempts: 'maxAttempts maximumAttempts times count',
    attemptTimeout: 'timeout',
    initial: 'default value',
    timezone: 'tz zone',
  }).map(([key, words]) => [key, words.split(' ')]),
);
