import { expect } from 'vitest';

/** A project for the tests of `watch()`. */
export const watchedProject = `queues:
  disk: { concurrency: 1 }
activities:
  copy: { progress: integer, queue: disk }
---
workflow: Count
input: integer
output: integer
events: { Add: integer, Note: string, Go: }
state:
  total: { type: integer, initial: 0 }
  note: { type: string, initial: "" }
handlers:
  Add:
    - set: { state.total: "\${ state.total + event }" }
  Note:
    - set: { state.note: "\${ event }" }
steps:
  - stage: round \${ input }
  - wait: Go
  - if: \${ input > 1 }
    continueAsNew: \${ input - 1 }
  - return: \${ state.total }
---
workflow: Copy
steps:
  - call: copy
`;

/** Reads views one by one, and checks that none repeats the one before. */
export function reader(views) {
  const iterator = views[Symbol.asyncIterator]();
  let last: unknown;
  const next = async () => {
    const { done, value } = await iterator.next();
    if (done) return undefined;
    expect(value).not.toEqual(last);
    last = value;
    return value;
  };
  const until = async (isWanted) => {
    for (let view = await next(); view; view = await next()) if (isWanted(view)) return view;
    throw new Error(`The watch ended with ${JSON.stringify(last)}`);
  };
  return { next, until, leave: () => iterator.return() };
}
