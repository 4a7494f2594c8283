import { beforeAll, describe, expect, it } from 'vitest';
import { memory } from 'wfc/testing';
import { build, generate } from '../support/build.js';
import { serviceErrors, strictest } from './tsc.js';

const first = `
workflow: Pay
input: { card: string }
output: string
state:
  tries: { type: integer, initial: 0 }
steps:
  - return: paid
`;

const second = `
workflow: Pay
version: 2
input: { iban: string }
output: { receipt: integer }
state:
  notes: { type: "string[]", initial: [] }
steps:
  - return: { receipt: 7 }
`;

const bare = `
workflow: Pay
version: 3
steps:
  - log: Nothing to pay
`;

const service = (code: string) => `
  import type { DescriptionOf, Engine, Handle, InstanceDescription, InstanceSummary, WorkflowClient } from 'wfc';
  import { createClient, type Workflows } from 'GENERATED/client.js';
  type Same<A, B> = [A, B, keyof A] extends [B, A, keyof B] ? true : false;
  declare function typeOf<Actual>(value: Actual): { is<Expected>(same: Same<Actual, Expected>): void };
  declare const engine: Engine;
  const { Pay } = createClient(engine);
  const handle = Pay.get('a');
  const found = await handle.describe();
  ${code}`;

/** Each use is some code, and the one error that tsc must find in it, if any. */
function checkUses(definitions: Record<string, string>, uses: Record<string, [code: string, error?: RegExp]>) {
  let errors: string[][];
  beforeAll(async () => {
    const { directory } = await generate(definitions);
    const services = Object.values(uses).map(([code]) => service(code));
    errors = serviceErrors(directory, services, { ...strictest, noUnusedLocals: false });
  });
  for (const [index, [name, [, error]]] of Object.entries(uses).entries()) {
    it(name, () => expect(errors[index]).toEqual(error ? [expect.stringMatching(error)] : []));
  }
}

const publicNames = `
  const typed: Handle<Workflows['Pay']> = handle;
  const client: WorkflowClient<Workflows['Pay']> = Pay;
  const named: DescriptionOf<Workflows['Pay']> = found;
  const untyped: [Handle, InstanceDescription, InstanceSummary] = [handle, found, found];
  declare const input: Workflows['Pay']['input'];
  await Pay.start(input);
  const output: Workflows['Pay']['output'] = await handle.result();
  const state: Workflows['Pay']['state'] | null = found.state;
  export const describe = () => handle.describe();
  export const onVersion = found.version === null ? undefined : found;
  async function statusOf<Name extends keyof Workflows>(any: Handle<Workflows[Name]>): Promise<string> {
    return (await any.describe()).status;
  }
  async function outputOf<Types extends Workflows['Pay']>(any: Handle<Types>): Promise<Types['output'] | null> {
    return (await any.describe()).output;
  }`;

describe('the client of one version', () => {
  checkUses(
    { 'pay.yaml': first, 'released/Pay.v1.yaml': first },
    {
      'has its types': [
        `typeOf(found).is<InstanceDescription<{ card: string }, string, { tries: number }>>(true);
        typeOf(await handle.result()).is<string>(true);`,
      ],
      'fits the public names': [publicNames],
      'lets the version be compared with any number': ['found.version === 2;'],
      'refuses a field that the state lacks': ['found.state?.notes;', /'notes' does not exist/],
    },
  );
});

describe('the client of two versions', () => {
  const definitions = { 'pay.yaml': second, 'released/Pay.v1.yaml': first };
  checkUses(definitions, {
    'gives the result of either': ['typeOf(await handle.result()).is<string | { receipt: number }>(true);'],
    'describes either': [
      `typeOf(found.version).is<1 | 2 | null>(true);
      typeOf(found.input).is<{ card: string } | { iban: string }>(true);
      typeOf(found.output).is<string | { receipt: number } | null>(true);
      typeOf(found.state).is<{ tries: number } | { notes: string[] } | null>(true);`,
    ],
    'narrows by version': [
      `if (found.version === 1) {
        typeOf(found.input).is<{ card: string }>(true);
        typeOf(found.output).is<string | null>(true);
        typeOf(found.state).is<{ tries: number } | null>(true);
      } else if (found.version === 2) {
        typeOf(found.input).is<{ iban: string }>(true);
        typeOf(found.output).is<{ receipt: number } | null>(true);
        typeOf(found.state).is<{ notes: string[] } | null>(true);
      } else {
        typeOf(found.input).is<{ card: string } | { iban: string }>(true);
        typeOf(found.output).is<null>(true);
        typeOf(found.state).is<null>(true);
      }`,
    ],
    'narrows what was destructured': ['const { version, state } = found; if (version === 1) state?.tries;'],
    'types the handle of a start in the same way': [
      `typeOf(await (await Pay.start({ iban: 'a' })).result()).is<string | { receipt: number }>(true);`,
    ],
    'names the types of each': [
      `const state: Workflows['Pay']['versions'][1]['state'] = { tries: 1 };
      declare const old: Extract<DescriptionOf<Workflows['Pay']>, { version: 1 }>;
      old.input.card;`,
    ],
    'fits the public names': [publicNames],
    'lists any version': ['for await (const { version } of Pay.list()) typeOf(version).is<number | null>(true);'],
    'refuses to take the result for the newest': ['(await handle.result()).receipt;', /'receipt' does not exist/],
    'refuses to take the state for the newest': ['found.state?.notes;', /'notes' does not exist/],
    'refuses to take the input for the newest': ['found.input.iban;', /'iban' does not exist/],
    "refuses another version's field": ['if (found.version === 2) found.state?.tries;', /'tries' does not exist/],
    'refuses a version that the build lacks': ['found.version === 3;', /no overlap/],
    'starts only the newest': [`await Pay.start({ card: 'a' });`, /'card' does not exist/],
  });

  it('has types that what an instance really gives fits', async () => {
    const [old, current] = [await build({ 'pay.yaml': first }), await build(definitions)];
    const engine = memory();
    const { Pay } = current.createClient(engine);
    const handles = [await Pay.start({ iban: 'a' }), await old.createClient(engine).Pay.start({ card: 'b' })];
    const describeAll = () => Promise.all(handles.map(({ id }) => Pay.get(id).describe()));
    const before = await describeAll();
    await current.createWorker(engine, {}).start();
    const results = await Promise.all(handles.map(({ id }) => Pay.get(id).result()));
    const descriptions = [...before, ...(await describeAll())];
    await engine.close();

    expect(descriptions.map(({ version }) => version)).toEqual([null, null, 2, 1]);
    const code = `
      const descriptions: (typeof found)[] = ${JSON.stringify(descriptions)};
      const results: Workflows['Pay']['output'][] = ${JSON.stringify(results)};`;
    expect(serviceErrors(current.directory, [service(code)])).toEqual([[]]);
  });
});

describe('the client of a version that declares no types, and an older one', () => {
  checkUses(
    { 'pay.yaml': bare, 'released/Pay.v2.yaml': second },
    {
      'starts with no input': ['await Pay.start();'],
      'gives the older result too': ['typeOf(await handle.result()).is<{ receipt: number } | null>(true);'],
      'narrows to null': [
        'if (found.version === 3) typeOf(found.input ?? found.output ?? found.state).is<null>(true);',
      ],
    },
  );
});

describe('the client of definitions that share a version number', () => {
  const recovered = `x-release: { recovered: true }${second.replace('version: 2', 'version: 1')}`;
  const definitions = { 'pay.yaml': first, 'released/Pay.v1.recovered.yaml': recovered };
  checkUses(definitions, {
    'gives their union under that number': [
      `if (found.version === 1) {
      typeOf(found.input).is<{ card: string } | { iban: string }>(true);
      typeOf(found.output).is<string | { receipt: number } | null>(true);
      typeOf(found.state).is<{ tries: number } | { notes: string[] } | null>(true);
    }`,
    ],
    'gives the result of either': ['typeOf(await handle.result()).is<string | { receipt: number }>(true);'],
    'starts the current one': [`await Pay.start({ card: 'a' });`],
    'does not start the recovered one': [`await Pay.start({ iban: 'a' });`, /'iban' does not exist/],
  });
});
