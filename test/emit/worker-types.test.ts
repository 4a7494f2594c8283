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
