// One workload on one checkout, in a process of its own.
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Costs, type WorkloadName, workloads } from './costs.js';
import { bytesOnDisk } from './disk.js';
import { inLanes, sendAndExit } from './measure.js';
import { loadGenerated } from './project.js';
import { wfcOn } from './wfc.js';

const [name, project = '', length] = process.argv.slice(2);
const { inFlight, run } = workloads[name as WorkloadName];
const folder = mkdtempSync(join(project, 'database-'));
const path = join(folder, 'wfc.db');
const { sqlite } = await loadGenerated('sqlite', project);
await (await wfcOn(sqlite(path), project)).close();
const emptyBytes = bytesOnDisk(path);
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

const warmUp = await runFor(Number(length) / 2);
const { count, millis, cpuMillis } = await runFor(Number(length));
await contender.close();
const costs: Costs = {
  perSecond: (count / millis) * 1000,
  cpuMillis: cpuMillis / count,
  diskBytes: (bytesOnDisk(path) - emptyBytes) / (warmUp.count + count),
};
rmSync(folder, { recursive: true });
sendAndExit(costs);
