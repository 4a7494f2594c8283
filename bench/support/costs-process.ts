// One workload on one checkout, in a process of its own.
import { strictEqual } from 'node:assert';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { type Costs, type WorkloadName, workloads } from './costs.js';
import { inLanes, sendAndExit } from './measure.js';
import { loadGenerated } from './project.js';
import { wfcOn } from './wfc.js';

const [name, project = '', length] = process.argv.slice(2);
const { inFlight, run } = workloads[name as WorkloadName];
const folder = mkdtempSync(join(project, 'database-'));
const path = join(folder, 'wfc.db');
const { sqlite } = await loadGenerated('sqlite', project);
const contender = await wfcOn(sqlite(path), project);

async function runFor(seconds: number): Promise<{ count: number; millis: number; cpuMillis: number }> {
  const end = performance.now() + seconds * 1000;
  const before = process.cpuUsage();
  let count = 0;
  const millis = await inLanes(inFlight, async () => {
    // Always three digits, or the faster checkout would store longer numbers.
    do await run(contender, 100 + (count++ % 800));
    while (performance.now() < end);
  });
  const { user, system } = process.cpuUsage(before);
  return { count, millis, cpuMillis: (user + system) / 1000 };
}

function historyBytes(workflows: number): number {
  const database = new Database(path, { readonly: true });
  const sql = 'SELECT count(DISTINCT instance), sum(octet_length(events)) FROM history';
  const [instances, bytes] = database.prepare(sql).raw().get() as [number, number];
  database.close();
  strictEqual(instances, workflows);
  return bytes / instances;
}

const warmUp = await runFor(Number(length) / 2);
const { count, millis, cpuMillis } = await runFor(Number(length));
await contender.close();
const costs: Costs = {
  perSecond: (count / millis) * 1000,
  cpuMillis: cpuMillis / count,
  historyBytes: historyBytes(warmUp.count + count),
};
rmSync(folder, { recursive: true });
sendAndExit(costs);
