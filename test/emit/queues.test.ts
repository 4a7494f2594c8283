import { expect, it } from 'vitest';
import { build, generate } from '../support/build.js';

const queues = `
queues:
  bank: { concurrency: 10, rate: 20/s }
  tenants: { perKey: { concurrency: 2, rate: 100/m } }
  rare: { rate: 3/h, perKey: { rate: 1/d } }
  bursts: { rate: 5/1m30s, description: "Ends a comment: */" }
  gpu:`;

const main = `
workflow: Main
input: { customer: string }
queue: { name: tenants, key: "c-\${ input.customer }", priority: 3 }
activities:
  pay: { queue: bank }
  sync:
    input: { tenant: string, paid: boolean }
    progress: { page: integer }
    silenceTimeout: 30s
    queue: { name: tenants, key: "\${ input.tenant }", priority: "\${ input.paid ? 1 : 0 }" }
steps: [call: pay, { call: sync, with: { tenant: a, paid: true } }]`;

it('gives the program its queues, and activities and workflows their use of them', async () => {
  const { program, contracts } = await build({ 'queues.yaml': queues, 'main.yaml': main });
  expect(program.queues).toEqual([
    { name: 'bank', concurrency: 10, rate: { count: 20, per: 1000 } },
    { name: 'tenants', perKey: { concurrency: 2, rate: { count: 100, per: 60_000 } } },
    { name: 'rare', rate: { count: 3, per: 3_600_000 }, perKey: { rate: { count: 1, per: 86_400_000 } } },
    { name: 'bursts', rate: { count: 5, per: 90_000 } },
    { name: 'gpu' },
  ]);

  const [pay, sync] = program.workflows[0].activities;
  const applied = ({ key, priority, ...rest }, input) => ({ ...rest, key: key(input), priority: priority(input) });
  expect(pay).toEqual({ name: 'pay', queue: { name: 'bank' } });
  expect(applied(sync.queue, { tenant: 't', paid: true })).toEqual({ name: 'tenants', key: 't', priority: 1 });
  expect(applied(contracts[0][0].queue, { customer: '7' })).toEqual({ name: 'tenants', key: 'c-7', priority: 3 });
  expect(sync.progress.problem({ page: 1 })).toBeUndefined();
  expect(sync.progress.problem({ page: 'one' })).toContain('page');
});

it("changes only its own file when a queue's settings change", async () => {
  const before = await generate({ 'queues.yaml': queues, 'main.yaml': main });
  const after = await generate({ 'queues.yaml': `${queues} { concurrency: 1 }\n  other:`, 'main.yaml': main });
  const changed = [...after.files].filter(([path, text]) => before.files.get(path) !== text);
  expect(changed.map(([path]) => path)).toEqual(['sources/queues.queues.ts']);
});

it('says nothing of queues in a project that has none', async () => {
  const { files } = await generate('workflow: Main\nactivities: { ping: }\nsteps: [call: ping]');
  expect([...files].flat().join()).not.toMatch(/queue/i);
});
