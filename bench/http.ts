/**
 * Five-step workflows a second on SQLite: embedded, then through `wfc serve` from a second process, over 100
 * connections on loopback. Each workflow is started and its result awaited, so plain HTTP takes two requests,
 * which `remote()` sends in batches. It fails if HTTP reaches less than a fifth of the embedded figure.
 *
 *   npm run bench:http -- [--workflows 20000] [--rounds 3]
 */
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import type { Engine } from 'wfc';
import { remote } from 'wfc/remote';
import { sqlite } from 'wfc/sqlite';
import { inLanes, median } from './support/measure.js';
import { commandOf, root } from './support/project.js';
import { token, withServer } from './support/server.js';

const { values } = parseArgs({
  options: { workflows: { type: 'string', default: '20000' }, rounds: { type: 'string', default: '3' } },
});
const workflows = Number(values.workflows);
const connections = 100;

const steps = ['input', 'a', 'b', 'c', 'd'].map(
  (from, n) => `  - { call: next, with: '\${ ${from} }', as: ${'abcde'[n]} }`,
);
const definition = `
workflow: Five
input: integer
output: integer
activities:
  next: { input: integer, output: integer }
steps:
${steps.join('\n')}
  - return: \${ e }
`;

// Inside the repository, where generated code can resolve `wfc`.
const scratch = join(root, '.wfc');
mkdirSync(scratch, { recursive: true });
const project = mkdtempSync(join(scratch, 'bench-'));
const load = (path: string) => import(pathToFileURL(join(project, path)).href);

type Run = (input: number) => Promise<unknown>;

async function perSecond(run: Run, callers: number): Promise<number> {
  const millisFor = (count: number): Promise<number> => {
    let next = 0;
    return inLanes(callers, async () => {
      for (let input = next++; input < count; input = next++) {
        if ((await run(input)) !== input + 5) throw new Error(`Workflow ${input} gave a wrong result`);
      }
    });
  };
  await millisFor(workflows / 5);
  return workflows / ((await millisFor(workflows)) / 1000);
}

async function throughClient(engine: Engine): Promise<Run> {
  const { Five } = (await load('generated/client.ts')).createClient(engine);
  return async (input) => (await Five.start(input)).result();
}

async function embedded(database: string, callers: number): Promise<number> {
  const engine = sqlite(join(project, database));
  const worker = (await load('generated/worker.ts')).createWorker(engine, (await load('activities.ts')).default);
  await worker.start();
  try {
    return await perSecond(await throughClient(engine), callers);
  } finally {
    await worker.stop();
    await engine.close();
  }
}

/** On `node:http`, which costs the caller less than `fetch` does. */
function throughHttp(url: string): Run {
  const agent = new Agent({ keepAlive: true, maxSockets: connections });
  const { hostname, port } = new URL(url);
  const headers = { authorization: `Bearer ${token}` };
  const call = (method: string, path: string, body?: string): Promise<{ id?: string; output?: number }> =>
    new Promise((resolve, reject) => {
      const sent = request({ agent, hostname, port, method, path, headers }, (response) => {
        let text = '';
        response.on('data', (chunk) => (text += chunk)).on('end', () => resolve(JSON.parse(text)));
      });
      sent.on('error', reject).end(body);
    });
  return async (input) => {
    const { id } = await call('POST', '/api/workflows/Five/instances', JSON.stringify({ input }));
    return (await call('GET', `/api/instances/${id}/result`)).output;
  };
}

function served(database: string, through: (url: string) => Run | Promise<Run>): Promise<number> {
  const flags = ['--definitions', '.', '--db', database];
  return withServer(project, flags, async (url) => perSecond(await through(url), connections));
}

const ways: Record<string, (database: string) => Promise<number>> = {
  'embedded, 100 callers': (database) => embedded(database, connections),
  'embedded, 1,000 callers': (database) => embedded(database, 1000),
  'HTTP, 100 connections': (database) => served(database, throughHttp),
  'remote(), 100 callers': (database) => served(database, (url) => throughClient(remote(url, { token }))),
};

try {
  writeFileSync(join(project, 'five.yaml'), definition);
  writeFileSync(join(project, 'activities.ts'), 'export default { next: async (n: number) => n + 1 };');
  execFileSync(process.execPath, [commandOf(root), 'build', '--definitions', '.'], { cwd: project });

  const rates = Object.values(ways).map((): number[] => []);
  for (let round = 0; round < Number(values.rounds); round++) {
    for (const [index, measure] of Object.values(ways).entries())
      rates[index].push(await measure(`${index}-${round}.db`));
  }
  const medians = rates.map(median);
  const [few, many, overHttp] = medians;
  const best = Math.max(few, many);
  const rows = Object.keys(ways).map((way, index) => [
    way,
    {
      'workflows/s (median)': Math.round(medians[index]),
      'of the best embedded': `${Math.round((100 * medians[index]) / best)}%`,
    },
  ]);
  console.table(Object.fromEntries(rows));
  if (overHttp < best / 5) process.exitCode = 1;
} finally {
  rmSync(project, { recursive: true, force: true });
}
