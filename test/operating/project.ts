import { randomBytes } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { remote } from 'wfc/remote';
import { sqlite } from 'wfc/sqlite';
import { listen } from '../../runtime/http/server.js';
import { all, silent } from '../client/project.js';
import { temporaryFile } from '../host/support.js';
import { build } from '../support/build.js';

export const source = `
workflow: Order
input: string
output: string
activities:
  work: { input: string }
search: { item: "\${ input }" }
events: { Go: string, Paid: }
requests:
  Peek: { output: string }
handlers:
  Peek: [{ reply: Peek, with: here }]
steps:
  - { call: work, with: "\${ input }" }
  - { if: "\${ input === 'keyed' }", wait: Paid, key: k }
  - if: \${ input.startsWith('wait') }
    then:
      - { stage: waiting, wait: Go, as: word }
      - { stage: going, wait: Go }
  - return: \${ workflow.id } did \${ input }
---
workflow: Saga
steps:
  - id: charge
    call: work
    with: charge
    compensate: [{ call: work, with: refund }]
  - { id: ship, call: work, with: ship }
---
workflow: Shipment
output: string
activities:
  book: { output: string }
steps:
  - id: charge
    call: work
    with: charge
    compensate: [{ call: work, with: refund }]
  - { id: ship, call: book, retry: { attempts: 1, whenExhausted: hold }, as: label }
  - return: \${ label }
---
workflow: Parent
input: string
steps:
  - { run: Order, with: "\${ input }", instanceId: child }
---
workflow: Tree
input: integer
steps:
  - if: \${ input === 0 }
    then: [{ call: work, with: leaf }]
    else:
      - { call: work, with: charge, compensate: [{ call: work, with: refund }] }
      - { run: Tree, with: "\${ input - 1 }" }
---
workflow: Starter
steps:
  - { run: Order, with: detached, instanceId: loose, detach: true }
  - { call: work, with: after }
---
workflow: Maybe
input: string | null
output: string
steps:
  - return: \${ input ?? 'nothing' }
`;

export const built = await build(source);
const { api } = await built.load('http');

/** The activity fails for an input that is `down`. */
export async function setUp(kind = 'sqlite', { hasWorker = true } = {}) {
  const db = temporaryFile();
  const host = sqlite(db, { logger: silent, keys: kind === 'keys' ? [randomBytes(32).toString('base64')] : undefined });
  const server = kind === 'remote' && (await listen(host, api, { host: '127.0.0.1', port: 0, logger: silent }));
  const engine = server ? remote(server.url) : host;
  const down = new Set();
  const calls = [];
  function work(input, { idempotencyKey }) {
    calls.push({ input, idempotencyKey });
    if (down.has(input)) throw new Error('down');
  }
  function book(_, context) {
    work('book', context);
    return 'booked';
  }
  const worker = built.createWorker(host, { work, book }, { logger: silent });
  if (hasWorker) await worker.start();
  onTestFinished(async () => {
    await engine.close();
    if (server) await server.close();
    await host.close();
  });
  const client = built.createClient(engine);
  /** Instances `o0`, `o1` and so on, which have failed. */
  async function fail(count, input = 'x') {
    down.add(input);
    const handles = await Promise.all(
      Array.from({ length: count }, (_, n) => client.Order.start(input, { id: `o${n}` })),
    );
    await Promise.all(handles.map(ended));
    return handles;
  }
  return { db, host, engine, server, client, worker, down, calls, fail, inputs: () => calls.map(({ input }) => input) };
}

export function ended(handle) {
  return handle.result().catch((error) => error.status ?? Promise.reject(error));
}

export async function callers(handle) {
  return (await all(handle.history())).flatMap(({ type, by }) => (by ? `${type} ${by}` : []));
}
