import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { generated } from '../client/project.js';
import { talkingProject } from '../client/talking-project.js';
import { generate } from '../support/build.js';
import { launch, repository, temporaryProject } from '../support/cli.js';
import { employee, onboardingProject, serve } from './onboarding.js';

const main = `
import { InstanceExists } from 'wfc';
import { remote } from 'wfc/remote';
import { createClient } from './generated/client.js';

const client = createClient(remote(String(process.argv[2])));
const run = await client.Onboarding.start(${JSON.stringify(employee)});
const again = await client.Onboarding.start(${JSON.stringify(employee)}).catch((error: unknown) => error);
await run.raise('ContractSigned', { signed: true });
console.log((await run.result()).message, again instanceof InstanceExists);
`;

const types = `
import type { Engine } from 'wfc';
import { createClient } from './other/client.js';

export async function calls(engine: Engine): Promise<[boolean, string[] | undefined]> {
  const client = createClient(engine);
  const run = await client.Approval.start({ order: 'a' }, { id: 'x', startAt: new Date(), ifExists: 'use' });
  await run.raise('Poked');
  await run.raise('Poked', null, { eventId: 'e' });
  await client.then.start();
  await client.then.start(undefined, { id: 'x' });
  await client.then.raiseOrStart('x', 'Go');
  await client.Approval.raiseOrStart('x', 'Poked', null, { order: 'a' });
  // @ts-expect-error
  await client.Aproval.start({ order: 'a' });
  // @ts-expect-error
  await client.Approval.start();
  // @ts-expect-error
  await client.Approval.start({ order: 'a', colour: 'red' });
  // @ts-expect-error
  await client.then.start({ id: 'x' });
  // @ts-expect-error
  await run.raise('Decide', { approved: true });
  // @ts-expect-error
  await run.raise('Decided', { approved: 'yes' });
  // @ts-expect-error
  await run.raise('Decided', 'the payload of Noted');
  // @ts-expect-error
  await run.raise('Decided');
  // @ts-expect-error
  await run.raise('Poked', true);
  // @ts-expect-error
  await client.Approval.raiseOrStart('x', 'Poked');
  // @ts-expect-error
  await client.Echo.get('x').raise('Poked');
  // @ts-expect-error
  client.Approval.list({ status: 'Done' });
  return [await run.result(), (await run.describe()).state?.notes];
}
`;

const talking = `
import { type Engine, type Handle, RequestFailed, RequestTimeout } from 'wfc';
import { createClient } from './talking/client.js';

interface PgClient {
  query(config: { text: string }): Promise<{ rows: unknown[] }>;
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
}

export async function calls(engine: Engine, transaction: PgClient): Promise<[number, number, string | null, Handle]> {
  const { Cart, Order } = createClient(engine);
  const cart = await Cart.start({ owner: 'a' }, { transaction });
  const { total } = await cart.ask('AddItem', { sku: 'a' }, { timeout: '5s', requestId: 'r' });
  await cart.ask('Total').catch((error) => (error instanceof RequestFailed || error instanceof RequestTimeout) && error.taken);
  const { deliveredTo } = await Order.publish('Paid', { amount: 1 }, { key: 'k', keep: '1h', transaction });
  for await (const view of cart.watch()) {
    view.state?.total.toFixed();
    // @ts-expect-error
    view.input;
  }
  // @ts-expect-error
  await cart.raise('AddItem', { sku: 'a' });
  // @ts-expect-error
  await Cart.raiseOrStart('x', 'Total', null, { owner: 'a' });
  // @ts-expect-error
  await cart.ask('Open');
  // @ts-expect-error
  await cart.ask('AddItem');
  // @ts-expect-error
  (await cart.ask('Total')).length;
  // @ts-expect-error
  await cart.ask('Total', null, { transaction });
  // @ts-expect-error
  await Cart.askOrStart('x', 'Total');
  // @ts-expect-error
  await Order.get('x').ask('Paid', { amount: 1 });
  // @ts-expect-error
  await Order.publish('Poked', null, { key: 'k' });
  // @ts-expect-error
  await Order.publish('Paid', { amount: 1 }, {});
  // @ts-expect-error
  await Cart.publish('Open', null, { key: 'k' });
  // @ts-expect-error
  await Order.start('k', { transaction: true });
  return [total, await Cart.askOrStart('x', 'Total', null, { owner: 'a' }), deliveredTo, cart];
}
`;

test('a service with only the generated folder, and no native module, is typed and runs an onboarding', async () => {
  const project = onboardingProject();
  const server = await serve(project);

  const cwd = temporaryProject({
    'package.json': '{ "type": "module" }',
    'main.ts': main,
    'types.ts': types,
    'talking.ts': talking,
  });
  cpSync(join(project, 'generated'), join(cwd, 'generated'), { recursive: true });
  cpSync(generated.directory, join(cwd, 'other'), { recursive: true });
  cpSync((await generate(talkingProject)).directory, join(cwd, 'talking'), { recursive: true });
  for (const path of ['package.json', 'dist/runtime', 'dist/cjs']) {
    cpSync(join(repository, path), join(cwd, 'node_modules/wfc', path), { recursive: true });
  }
  mkdirSync(join(cwd, 'node_modules/@types'));
  symlinkSync(join(repository, 'node_modules/@types/node'), join(cwd, 'node_modules/@types/node'));

  const node = (...args: string[]) => launch(process.execPath, args, { cwd }).finished;
  const flags = [
    '--strict',
    '--exactOptionalPropertyTypes',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--lib',
    'es2023',
  ];
  const tsc = join(repository, 'node_modules/typescript/bin/tsc');
  expect(await node(tsc, ...flags, 'main.ts', 'types.ts', 'talking.ts')).toMatchObject({ code: 0, stdout: '' });
  expect(await node('main.js', server.url)).toEqual({ code: 0, stdout: '2 applications granted true\n', stderr: '' });
  await server.stop();
});
