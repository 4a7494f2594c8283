import { expect, it } from 'vitest';
import { memory } from 'wfc/testing';
import { build, generate } from '../support/build.js';
import { serviceErrors } from './tsc.js';

const definitions = {
  'parent.yaml': `
workflow: Parent
version: 2
activities: { open: { input: string }, close: {}, ping: { http: { method: GET, url: "http://127.0.0.1/" } } }
steps: [{ call: open, with: a, compensate: [{ call: close }, { call: ping }] }, { run: Child }]`,
  'released/Parent.v1.yaml': 'workflow: Parent\nactivities: { legacy: {} }\nsteps: [{ call: legacy }]',
  'child.yaml': 'workflow: Child\nactivities: { work: {} }\nsteps: [{ call: work }]',
};

it('asks for the activities of every version of the named workflows, and not for those of a child', async () => {
  const { directory } = await generate(definitions);
  const service = (call: string) => `
    import type { Engine, WorkerOptions } from 'wfc';
    import type { Activities } from 'GENERATED/activities.js';
    import { createWorker } from 'GENERATED/worker.js';
    declare const engine: Engine, all: Activities, either: WorkerOptions<'Parent' | 'Child'>;
    createWorker(engine, ${call});`;
  const parent = 'open: (text) => text.trim(), close() {}';
  const cases = {
    "{ work() {} }, { workflows: ['Child'] }": 0,
    [`{ ${parent}, legacy() {} }, { workflows: ['Parent'], concurrency: 1 }`]: 0,
    [`{ ${parent}, work() {} }, { workflows: ['Child'] }`]: 0,
    [`{ ${parent}, legacy() {}, work() {} }`]: 0,
    "all, { workflows: ['Child'] }": 0,
    'all, either': 0,
    [`{ ${parent} }, { workflows: ['Parent'] }`]: 1,
    "{ work() {} }, { workflows: ['Child', 'Parent'] }": 1,
    '{ work() {} }': 1,
    '{ work() {} }, { concurrency: 1 }': 1,
    '{ work() {} }, either': 1,
    "{ work() {}, wrok() {} }, { workflows: ['Child'] }": 1,
    "all, { workflows: ['Chlid'] }": 1,
  };
  const errors = serviceErrors(directory, Object.keys(cases).map(service));
  expect(Object.fromEntries(Object.keys(cases).map((call, index) => [call, errors[index].length]))).toEqual(cases);
});

it('runs a parent and its child on two workers that each have their own', async () => {
  const { createClient, createWorker } = await build(definitions);
  const engine = memory();
  const calls: string[] = [];
  const functions = (...names: string[]) => Object.fromEntries(names.map((name) => [name, () => calls.push(name)]));
  expect(() => createWorker(engine, functions('open', 'close'), { workflows: ['Parent'] })).toThrow(/legacy has no/);

  await createWorker(engine, functions('open', 'close', 'legacy'), { workflows: ['Parent'] }).start();
  await createWorker(engine, functions('work'), { workflows: ['Child'] }).start();
  await (await createClient(engine).Parent.start(null)).result();
  expect(calls).toEqual(['open', 'work']);
  await engine.close();
});

function errorCounts(directory: string, sources: Record<string, number>, service: (text: string) => string) {
  const errors = serviceErrors(directory, Object.keys(sources).map(service));
  return Object.fromEntries(Object.keys(sources).map((text, index) => [text, errors[index].length]));
}

it('asks only for the functions of the named queues, and otherwise for those in no queue', async () => {
  const { directory } = await generate({
    'queues.yaml': 'queues: { gpu: , big-bank: , idle: }',
    'main.yaml': `
workflow: Main
version: 2
activities: { plain: , render: { input: string, queue: gpu }, pay: { queue: big-bank } }
steps: [call: plain, { call: render, with: a }, call: pay]`,
    'released/Main.v1.yaml': `
workflow: Main
activities: { plain: { queue: gpu }, old: { queue: big-bank }, lost: { queue: gone } }
steps: [call: plain, call: old, call: lost]`,
    'other.yaml': 'workflow: Other\nactivities: { train: { queue: gpu } }\nsteps: [call: train]',
  });
  const service = (call: string) => `
    import type { Engine } from 'wfc';
    import type { Activities } from 'GENERATED/activities.js';
    import { createWorker } from 'GENERATED/worker.js';
    declare const engine: Engine, all: Activities;
    createWorker(engine, ${call});`;
  const cases = {
    all: 0,
    '{ plain() {}, lost() {} }': 0,
    '{ plain() {}, lost() {} }, { concurrency: 1 }': 0,
    "{ render: (text) => text.trim(), train() {} }, { queues: ['gpu'] }": 0,
    "{ train() {} }, { queues: ['gpu'], workflows: ['Other'] }": 0,
    "{ pay() {}, old() {} }, { queues: ['big-bank', 'idle'] }": 0,
    '{}, { queues: [] }': 0,
    "all, { queues: ['gpu'] }": 0,
    '{ plain() {} }': 1,
    '{ lost() {} }': 1,
    "{ train() {} }, { queues: ['gpu'] }": 1,
    "{ pay() {} }, { queues: ['big-bank'] }": 1,
    "all, { queues: ['gone'] }": 1,
    '{ plain() {}, lost() {} } satisfies Activities': 1,
  };
  expect(errorCounts(directory, cases, service)).toEqual(cases);
});

it('lets a function report only what its activity declares', async () => {
  const { directory } = await generate({
    'main.yaml': `
workflow: Main
version: 2
activities: { plain: , copy: { progress: { page: integer } } }
steps: [call: plain, call: copy]`,
    'released/Main.v1.yaml': 'workflow: Main\nactivities: { copy: }\nsteps: [call: copy]',
  });
  const service = (members: string) => `
    import { memory, mockActivities } from 'wfc/testing';
    import type { Activities } from 'GENERATED/activities.js';
    mockActivities<Activities>(memory(), { ${members} });`;
  const cases = {
    'copy: (_, context) => context.report({ page: (context.progress?.page ?? 0) + 1 })': 0,
    "copy: { takes: '1s' }": 0,
    "copy: (_, context) => context.report({ page: '1' })": 1,
    'copy: (_, context) => context.progress.page': 1,
    'plain: (_, context) => context.report(1)': 1,
  };
  expect(errorCounts(directory, cases, service)).toEqual(cases);
});

it("gives db to a function that any version makes transactional, with the query of pg's client", async () => {
  const { directory } = await generate({
    'main.yaml': `
workflow: Main
version: 2
activities: { plain: , move: , copy: { progress: integer, transactional: true } }
steps: [call: plain, call: move, call: copy]`,
    'released/Main.v1.yaml': 'workflow: Main\nactivities: { move: { transactional: true } }\nsteps: [call: move]',
  });
  const service = (members: string) => `
    import type { ClientBase, PoolClient } from 'pg';
    import { memory, mockActivities } from 'wfc/testing';
    import type { Activities } from 'GENERATED/activities.js';
    declare const client: PoolClient, real: Activities;
    mockActivities<Activities>(memory(), { ${members} });`;
  const cases = {
    "move: async (_, { db }) => (await db.query<{ n: number }>('', [1])).rows[0]?.n.toFixed()": 0,
    "move: (_, { db }) => db satisfies Pick<ClientBase, 'query'>": 0,
    'move: (input, context) => real.move(input, { ...context, db: client })': 0,
    "copy: (_, { db, report }) => db.query({ text: '' }).then(() => report(1))": 0,
    "copy: { reports: [{ at: '1s', value: 1 }] }": 0,
    'move: (_, { db }) => db.release()': 1,
    'plain: (_, context) => context.db': 1,
  };
  expect(errorCounts(directory, cases, service)).toEqual(cases);
});
