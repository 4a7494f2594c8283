import { beforeAll, expect, it } from 'vitest';
import { memory } from 'wfc/testing';
import { build, generate } from '../support/build.js';
import { errorsOf, projectOf } from './definitions.js';
import { randomSteps } from './random-workflows.js';
import { filesIn, strictest, tscErrors } from './tsc.js';

const first = Number(process.env.WFC_SEED ?? 1);
const bodies = Array.from(
  { length: Number(process.env.WFC_RUNS ?? 30) },
  (_, index) => ` ${JSON.stringify(randomSteps(first + index))}`,
);
let errors: Awaited<ReturnType<typeof errorsOf>>;
let accepted: string[];

function withoutReadAt(body: string, position: number): string {
  const start = body.lastIndexOf('"', position) + 1;
  return body.slice(0, start) + body.slice(start).replace(/^\$\{ \S+\.trim\(\) \}/, 'unread');
}

beforeAll(async () => {
  errors = await errorsOf(bodies);
  // With its refused reads taken out, a workflow is as near to an unsound one as the compiler allows.
  const mended = bodies.map((body, index) =>
    errors[index].reduceRight((text, { at }) => withoutReadAt(text, body.length - at.length), body),
  );
  const left = await errorsOf(mended);
  accepted = mended.filter((_, index) => left[index].length === 0);
});

it('refuses a random workflow only for reading what may be absent', () => {
  const isAbsent = /possibly (null|undefined)|can have no value here/;
  const others = errors.flatMap((found, index) =>
    found
      .filter(({ text }) => !isAbsent.test(text))
      .map(({ text, at }) => `seed ${first + index}: ${text} at ${at.slice(0, 60)}`),
  );
  expect(others).toEqual([]);
  expect(accepted.length).toBeGreaterThan(bodies.length / 2);
  expect(errors.flat().length).toBeGreaterThan(0);
});

it('writes code for the others that compiles under the strictest settings', async () => {
  const { directory } = await generate(projectOf(accepted));
  expect(tscErrors(filesIn(directory), { ...strictest, declaration: false })).toEqual([]);
});

it('accepts none that then reads an absent value', async () => {
  const { createClient, createWorker } = await build(projectOf(accepted));
  const engine = memory();
  let calls = 0;
  const activities = {
    text: (text: string) => text,
    maybe: () => (calls++ % 2 === 0 ? null : 'a'),
    flaky() {
      if (calls++ % 3 === 0) throw new Error('flaky');
    },
  };
  const quiet = { debug() {}, info() {}, warn() {}, error() {} };
  const worker = createWorker(
    engine,
    new Proxy(activities, { get: (own, name) => Reflect.get(own, name) ?? (() => {}), has: () => true }),
    { logger: quiet },
  );
  await worker.start();

  const client = createClient(engine);
  const order = { id: 'o', count: 1, tier: 'gold', pay: { kind: 'bank' }, tags: [], totals: {}, extra: null };
  const inputs = [order, { ...order, tier: 'silver', note: 'n', address: { city: 'c', zip: 'z' } }];
  const starts = accepted.flatMap((_, index) => inputs.map((input) => client[`Case${index}`].start(input)));
  const handles = await Promise.all(starts);
  await engine.advance('1d');

  for (const handle of handles) {
    const { status, workflow } = await handle.describe();
    expect(['Completed', 'Failed']).toContain(status);
    for await (const event of handle.history()) {
      expect(JSON.stringify(event), accepted[Number(workflow.slice('Case'.length))]).not.toContain('ExpressionFailed');
    }
  }
  await worker.stop();
  await engine.close();
});
