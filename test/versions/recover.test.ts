import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { dapr } from 'wfc/dapr';
import { durableTask } from 'wfc/durable-task';
import { temporal } from 'wfc/temporal';
import { readSaved } from '../../compiler/cli/recovery/saved-definitions.js';
import { identityOf } from '../../compiler/compat/lineage.js';
import { declarationsOf } from '../../compiler/compat/uses.js';
import { NotSupported } from '../../runtime/client/not-supported.js';
import { listen } from '../../runtime/http/server.js';
import { runCases, textsOf } from '../support/build.js';
import { wfc } from '../support/cli.js';
import { httpStub, reply } from '../support/http-stub.js';
import { deployments } from './deployments.js';
import { compare, edit, parse, release } from './support.js';

const trip = (first: string, version = 1) => `
workflow: Trip
version: ${version}
events: { Go: }
activities: { ${first}: , car: }
steps:
  - call: ${first}
  - wait: Go
  - call: car
`;
const [byAir, byRail, bySea] = ['flight', 'train', 'ferry'].map((name) => ({ 'trip.yaml': trip(name) }));
const second = { 'trip.yaml': trip('train', 2) };
const plain = 'released/Trip.v1.yaml';
const beside = (fingerprint: string) => `released/Trip.v1.${fingerprint}.yaml`;

function world() {
  const all = deployments();
  const { deploy, until, engine } = all;
  const latest = { client: undefined };
  return {
    ...all,
    /** Deploys, and leaves each of these instances waiting. Gives the fingerprint. */
    async park(files, ...ids: string[]) {
      const deployed = await deploy(files);
      latest.client = deployed.client;
      for (const id of ids) {
        await latest.client.Trip.start(null, { id });
        await until(id, { waitingFor: [{ kind: 'event' }] });
      }
      return deployed.fingerprint;
    },
    async go(id: string, status: string) {
      await latest.client.Trip.get(id).raise('Go');
      await until(id, { status });
    },
    /** Changes the database as only another release, or damage, would. */
    sql(text: string, ...values: unknown[]) {
      const file = new Database(all.db);
      file.prepare(text).run(...values);
      file.close();
    },
    async serve(served = engine) {
      const server = await listen(served, { workflows: [], contracts: [] }, { host: '127.0.0.1', port: 0, token: '' });
      onTestFinished(() => server.close());
      return server.url;
    },
  };
}

const forgetFingerprints =
  "UPDATE instances SET details = json_remove(details, '$.fingerprint'), revision = revision + 1";

test('a forgotten version comes back as `wfc release` would have written it', async () => {
  const { park, go, project, until, calls } = world();
  await park(byAir, 'old');
  await park(second, 'new');
  await go('old', 'Stalled');

  const mine = project(second);
  const { code, stdout } = await mine.wfc('recover');
  expect([code, stdout]).toEqual([
    0,
    `Recovered Trip version 1, for 1 unfinished instance (1 stalled): definitions/${plain}

Next:
  1. Run "wfc release Trip", so that the current version is frozen too.
  2. Bring back the activity function flight, which the project no longer declares: no worker starts without it.
  3. Run "wfc build", commit, and deploy. A stalled instance goes on by itself once a worker has its definition.
`,
  ]);
  expect(mine.files()).toEqual({ ...second, ...release(byAir) });
  expect(await mine.recover()).toEqual({ written: {}, lost: [], next: [expect.stringContaining('deploy')] });

  await park(mine.files());
  await until('old', { status: 'Completed' });
  expect(calls.old).toEqual(['flight', 'car']);
  expect(await mine.recover()).toEqual({ written: {}, lost: [], next: [] });
});

test('of several under a number that the project lacks, the last saved gets the plain name', async () => {
  const { park, go, project } = world();
  const air = await park(byAir, 'air');
  await park(bySea);
  await park(byRail, 'rail');
  const mine = project(second);
  expect((await mine.recover()).written).toEqual({ [plain]: 'instances', [beside(air)]: 'instances' });
  expect(mine.files()).toMatchObject({ ...release(byRail), [beside(air)]: expect.stringContaining('recovered: true') });

  await go('rail', 'Completed');
  const { stdout } = await mine.wfc('versions');
  expect(stdout).toContain(`${plain} can be deleted`);
  expect(stdout).toContain(`${beside(air)} is needed`);
});

test('beside an unreleased current one, that is written too, and the version can then be raised', async () => {
  const { park, go, project, calls } = world();
  const [air, rail] = [await park(byAir, 'air'), await park(byRail, 'rail')];
  const mine = project(byRail);
  expect((await mine.recover()).written).toEqual({ [beside(air)]: 'instances', [beside(rail)]: 'current' });
  expect((await mine.recover()).written).toEqual({});

  await park({ ...mine.files(), 'trip.yaml': trip('ferry', 2) });
  for (const id of ['air', 'rail']) await go(id, 'Completed');
  expect(calls).toEqual({ air: ['flight', 'car'], rail: ['train', 'car'] });
});

test('the current one is not written if it is released, or if no instance is on it', async () => {
  const { park, project } = world();
  const air = await park(byAir, 'air');
  await park(byRail);
  expect((await project(byRail).recover()).written).toEqual({ [beside(air)]: 'instances' });
  await park(byRail, 'rail');
  const { written, next } = await project({ ...byRail, ...release(byRail) }).recover();
  expect(written).toEqual({ [beside(air)]: 'instances' });
  expect(next.join()).not.toContain('wfc release');
});

test('a definition that is covered is written only for an instance that is stalled', async () => {
  const { park, go, project } = world();
  const air = await park(byAir, 'air');
  const reworded = { 'trip.yaml': `description: By air.${trip('flight')}` };
  const mine = project({ ...second, ...release(reworded) });
  expect((await mine.recover()).written).toEqual({});
  await park(second);
  await go('air', 'Stalled');
  expect((await mine.recover()).written).toEqual({ [beside(air)]: 'instances' });
});

test('a failed instance gets its definition, and can then be retried', async () => {
  const { park, go, project, failing, engine, until } = world();
  await park(byAir, 'air');
  failing.add('car');
  await go('air', 'Failed');
  const mine = project(second);
  const { written, next } = await mine.recover();
  expect([written, next.at(-1)]).toEqual([{ [plain]: 'instances' }, expect.stringMatching(/wfc retry.*1 failed/)]);

  failing.clear();
  await park(mine.files());
  await engine.retry({ id: 'air' });
  await until('air', { status: 'Completed' });
});

test('a current version below a recovered one is to be raised', async () => {
  const { park, project } = world();
  const air = await park(byAir, 'air');
  await park(second, 'rail');
  const { written, next } = await project(byAir).recover();
  expect(written).toEqual({ [beside(air)]: 'current', 'released/Trip.v2.yaml': 'instances' });
  expect(next[0]).toMatch(/^Write `version: 3` for Trip in .*trip\.yaml/);
  expect(next.join()).not.toContain('wfc check');
});

test('it works while the definitions have a mistake, and says so', async () => {
  const { park, project } = world();
  const air = await park(byAir, 'air');
  const mistakes = [
    [{ 'trip.yaml': edit(trip('train', 2), 'wait: Go', 'wait: Og') }, plain],
    [{ ...bySea, ...release(byRail) }, beside(air)],
    // What cannot be read may be a version 1, which a plain file would be held against.
    [{ 'trip.yaml': 'workflow: [Trip' }, beside(air)],
    [{ ...second, [plain]: '[', [beside(air)]: '[' }, `released/Trip.v1.${air}.2.yaml`],
  ];
  for (const [files, path] of mistakes) {
    const mine = project(files);
    const { written, next } = await mine.recover();
    expect([written, next[0]]).toEqual([{ [path]: 'instances' }, expect.stringContaining('wfc check')]);
    expect(mine.files()).toMatchObject(files);
    expect((await mine.recover()).written).toEqual({});
  }
});

test('a recovered parent brings the children that the project lacks', async () => {
  const { park, go, project, calls } = world();
  const parent = edit(trip('flight'), '- call: car', '- { run: Hire, with: van }');
  const hire = 'workflow: Hire\ninput: string\nsteps: [{ run: Pay }]';
  const pay = 'workflow: Pay\nactivities: { pay: }\nsteps: [{ call: pay }]';
  await park({ 'trip.yaml': parent, 'hire.yaml': hire, 'pay.yaml': pay }, 'air');

  const mine = project({ ...second, 'hire.yaml': 'workflow: Hire\nversion: 2\ninput: number\nsteps: [{ sleep: 1s }]' });
  const children = { 'released/Hire.v1.yaml': 'child', 'released/Pay.v1.yaml': 'child' };
  expect((await mine.recover()).written).toEqual({ [plain]: 'instances', ...children });
  expect((await mine.wfc('versions')).stdout).toMatch(/Pay.v1.yaml is needed by definitions\/released\/Hire.v1.yaml/);
  await park(mine.files());
  await go('air', 'Completed');
  expect(Object.values(calls)).toEqual([['flight'], ['pay']]);
});

test('a child that was edited under its number comes back beside the current one', async () => {
  const { park, go, project, calls } = world();
  const files = (first, type, value) => ({
    'trip.yaml': edit(trip(first), '- call: car', `- { run: Hire, with: ${value} }`),
    'hire.yaml': `workflow: Hire\ninput: ${type}\nactivities: { ${type}Hire: }\nsteps: [{ call: ${type}Hire }]`,
  });
  await park(files('flight', 'string', 'van'), 'air');
  const mine = project(files('train', 'number', 2));
  const { written, next } = await mine.recover();
  expect(Object.values(written)).toEqual(['child', 'instances']);
  expect(next.join()).not.toContain('wfc check');
  await park(mine.files());
  await go('air', 'Completed');
  expect(Object.values(calls)).toEqual([['flight'], ['stringHire']]);
});

test('an instance whose input no version takes gets the newest that does', async () => {
  const { deploy, project, until } = world();
  const taking = (version, input) => ({
    'mail.yaml': `workflow: Mail\nversion: ${version}\ninput: { to: ${input} }\nsteps: [{ log: sent }]`,
  });
  await deploy(taking(1, 'string'));
  const { client } = await deploy(taking(2, 'email'));
  await deploy(taking(3, 'uuid'));
  await deploy(taking(4, 'number'));
  await client.Mail.start({ to: 'ada@example.com' }, { id: 'late' });
  await until('late', { status: 'Stalled', version: null });

  const mine = project(taking(4, 'number'));
  expect((await mine.recover()).written).toEqual({ 'released/Mail.v2.yaml': 'candidate' });
  expect((await mine.recover()).written).toEqual({});
  await deploy(mine.files());
  await until('late', { status: 'Completed', version: 2 });
});

test('so does one that is to start later', async () => {
  const { deploy, project } = world();
  const taking = (version, input) => ({
    'mail.yaml': `workflow: Mail\nversion: ${version}\ninput: ${input}\nsteps: [{ log: sent }]`,
  });
  const { client } = await deploy(taking(1, 'string'));
  await client.Mail.start('ada', { startAt: '2200-01-01T00:00:00Z' });
  expect((await project(taking(2, 'number')).recover()).written).toEqual({ 'released/Mail.v1.yaml': 'candidate' });
});

test('names keep it to those workflows', async () => {
  const { park, project, engine } = world();
  await park(byAir, 'air');
  const mine = project({ 'nap.yaml': 'workflow: Nap\nsteps: [{ sleep: 1h }]' });
  expect((await mine.recover(engine, ['Nap'])).written).toEqual({});
  await expect(mine.recover(engine, ['Trp'])).rejects.toThrow('Did you mean Trip?');
  expect((await mine.recover(engine, ['Trip'])).written).toEqual({ [plain]: 'instances' });
});

describe('for a stalled run with no fingerprint', () => {
  test('it writes what was saved of that version and the project lacks', async () => {
    const { park, go, project, sql, stop } = world();
    const [air, sea] = [await park(byAir, 'air'), await park(bySea)];
    await park(byRail);
    await go('air', 'Stalled');
    await stop();
    sql(forgetFingerprints);
    const mine = project(byRail);
    expect((await mine.recover()).written).toEqual({ [beside(air)]: 'candidate', [beside(sea)]: 'candidate' });
    const next = [expect.stringMatching(/wfc replay.*version control/)];
    expect(await mine.recover()).toEqual({ written: {}, lost: [], next });
  });

  test('it writes one that the project holds an accepted edit of', async () => {
    const { park, go, project, sql, stop } = world();
    const air = await park(byAir, 'air');
    const rail = await park(byRail);
    await go('air', 'Stalled');
    await stop();
    sql(forgetFingerprints);
    const edited = { ...release(byAir), 'trip.yaml': `${byAir['trip.yaml']}description: Edited\n` };
    const mine = project({ ...edited, ...compare(edited).refrozen });
    expect((await mine.recover()).written).toEqual({ [beside(air)]: 'candidate', [beside(rail)]: 'candidate' });
  });

  test('it points to version control if nothing was, and exits 1', async () => {
    const { park, go, project, sql, stop } = world();
    await park(byAir, 'air');
    await park(second);
    await go('air', 'Stalled');
    await stop();
    sql(forgetFingerprints);
    sql('DELETE FROM definitions WHERE version = 1');
    const { code, stdout } = await project(second).wfc('recover', '--json');
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      recovered: [],
      lost: [{ workflow: 'Trip', version: 1, fingerprint: null, stalled: 1 }],
      next: [expect.stringContaining('version control')],
    });
  });
});

describe('what was saved', () => {
  test('reads back with its own fingerprint, for every case', async () => {
    for (const name of runCases) {
      const files = Object.entries(textsOf(name)).filter(([path]) => !path.endsWith('.test.yaml'));
      const { current } = parse(Object.fromEntries(files));
      for (const workflow of current.workflows) {
        const { fingerprint, text } = identityOf({ workflow, declarations: declarationsOf(current) });
        const use = { workflow: workflow.name.value, version: workflow.version, fingerprint };
        expect(await readSaved({ definitionText: async () => text }, use), name).toMatchObject({ fingerprint, text });
      }
    }
  });

  test('is not trusted, and one fault leaves every file unwritten', async () => {
    const { park, project, engine } = world();
    await park(byAir, 'air');
    await park(second, 'rail');
    const [first, other] = await engine.definitions();
    const text = await engine.definitionText(first.fingerprint);
    const faults = [
      [{ workflow: '../../Out' }, edit(text, 'workflow: Trip', 'workflow: ../../Out'), 'cannot be read'],
      [{ workflow: '../../Out' }, text, 'holds version 1 of Trip'],
      [{ version: '1/../../x' }, text, 'holds version 1 of Trip'],
      [{ fingerprint: '../../0123456789' }, text, 'no valid fingerprint'],
      [{}, edit(text, 'call: car', 'call: flight'), 'does not match its fingerprint'],
      [{}, `${text}input: { $jsonSchema: ../../package.json }\n`, 'cannot be read'],
      [{}, '', 'cannot be read'],
      [{}, undefined, 'has no text'],
    ];
    const third = { 'trip.yaml': trip('ferry', 3) };
    const mine = project(third);
    for (const [fields, saved, message] of faults) {
      const damaged = {
        definitions: async () => [{ ...first, ...fields }, other],
        definitionText: async (asked) => (asked === other.fingerprint ? engine.definitionText(asked) : saved),
      };
      await expect(mine.recover(damaged)).rejects.toThrow(message);
    }
    expect(mine.files()).toEqual(third);

    const vouching = `x-release: { of: ${first.fingerprint.slice(0, 10)}, accepts: [0123456789] }\n${text}`;
    await mine.recover({ definitions: async () => [first], definitionText: async () => vouching });
    expect(mine.files()).toEqual({ ...third, ...release(byAir) });
  });
});

describe('wfc versions', () => {
  test('adds nothing for a released version and its accepted edits', async () => {
    const { park, project } = world();
    await park(byAir, 'air');
    const reworded = { 'trip.yaml': `description: By air.${trip('flight')}` };
    await park(reworded, 'later');
    const mine = project({ ...reworded, ...release(reworded) });
    expect((await mine.wfc('versions')).stdout).toBe(
      'WORKFLOW  VERSION  UNFINISHED  FAILED  DEFINITION\nTrip      1        2           0       current\n',
    );
  });

  test('shows two definitions under one number, and how long each recovered file is needed', async () => {
    const { park, go, project } = world();
    const [air, rail] = [await park(byAir, 'air'), await park(byRail, 'rail')];
    const mine = project(byRail);
    const { stdout } = await mine.wfc('versions');
    expect(stdout).toContain('Trip version 1 was deployed with 2 different definitions');
    expect(stdout).toMatch(new RegExp(`${air} .* missing\\n +${rail} .* current\\n[^]*"wfc recover"`));

    await mine.recover();
    await park(mine.files());
    await go('air', 'Completed');
    const [airFile, railFile] = [air, rail].map((each) => `definitions/${beside(each)}`);
    const [row, ...others] = JSON.parse((await mine.wfc('versions', '--json')).stdout);
    expect(others).toEqual([]);
    expect(row).toMatchObject({ version: 1, unfinished: 1, definition: 'current', file: null });
    expect(row.deployed).toMatchObject([
      { fingerprint: air, unfinished: 0, definition: 'recovered', file: airFile },
      { fingerprint: rail, unfinished: 1, definition: 'current', file: railFile },
    ]);
    expect(row.recovered).toContainEqual({ file: airFile, fingerprint: air, needed: false });
    expect(row.recovered).toContainEqual({ file: railFile, fingerprint: rail, needed: true });
  });
});

describe('an engine that saves no definitions', () => {
  test.each([
    ['Temporal', ({ host }) => temporal({ address: host })],
    ['Dapr', ({ hostname, port }) => dapr({ daprHost: hostname, daprPort: port })],
    ['Durable Task', ({ host }) => durableTask({ hostAddress: host })],
  ])('is named: %s', async (name, open) => {
    const engine = open(new URL((await httpStub(reply(500))).url));
    onTestFinished(() => engine.close());
    const refusal = { name: 'NotSupported', message: expect.stringContaining(name) };
    await expect(engine.definitions()).rejects.toMatchObject(refusal);
    await expect(engine.definitionText('0'.repeat(16))).rejects.toMatchObject(refusal);
  });

  test('still answers `wfc versions --url`, and refuses `wfc recover --url`', async () => {
    const { park, project, engine, serve } = world();
    await park(byAir, 'air');
    const url = await serve({
      limits: engine.limits,
      count: () => engine.count(),
      definitions: () => Promise.reject(new NotSupported('Temporal has none')),
    });
    const { cwd } = project(second);
    expect(JSON.parse((await wfc(['versions', '--url', url, '--json'], { cwd })).stdout)).toEqual([
      { workflow: 'Trip', version: 1, unfinished: 1, failed: 0, definition: 'missing', file: null },
      { workflow: 'Trip', version: 2, unfinished: 0, failed: 0, definition: 'current', file: null },
    ]);
    expect(await wfc(['recover', '--url', url], { cwd })).toMatchObject({
      code: 1,
      stderr: 'error: Temporal has none\n',
    });
  });
});
