import { expect, it } from 'vitest';
import { memory } from 'wfc/testing';
import { build } from '../support/build.js';

const { createClient, createWorker } = await build(`
activities:
  keep: { input: string }
---
workflow: Runaway
input: [spin, payload, history, nested, well]
steps:
  - call: keep
    with: done
    compensate:
      - forEach: part
        in: [undone]
        do:
          - { call: keep, with: "\${ part }" }
  - switch: \${ input }
    cases:
      spin:
        - { while: true, do: [] }
      payload:
        - { call: keep, with: "\${ 'x'.repeat(3_000_000) }" }
      history:
        - while: true
          do:
            - { call: keep, with: again }
      nested:
        - while: true
          do:
            - { while: true, do: [], catch: [] }
      well: []
`);

it.each([
  ['spin', 'limits.loopIterations'],
  ['nested', 'limits.loopIterations'],
  ['payload', 'limits.payloadBytes'],
  ['history', 'continueAsNew'],
])('ends the runaway "%s" in LimitExceeded and undoes it, while others go on', async (kind, advice) => {
  const engine = memory({ limits: { steps: 500 } });
  const kept = [];
  await createWorker(engine, { keep: (text) => void kept.push(text) }).start();
  const { Runaway } = createClient(engine);
  const [runaway, neighbour] = await Promise.all([Runaway.start(kind), Runaway.start('well')]);

  await expect(runaway.result()).rejects.toMatchObject({
    error: { name: 'LimitExceeded', message: expect.stringContaining(advice) },
  });
  expect(kept.at(-1)).toBe('undone');
  expect(await neighbour.result()).toBe(null);
  await engine.close();
});
