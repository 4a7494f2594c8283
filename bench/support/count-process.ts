// A fixed number of workflows of one workload, for bench/instructions.ts.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { type WorkloadName, workloads } from './costs.js';
import { inLanes } from './measure.js';
import { loadGenerated } from './project.js';
import { wfcOn } from './wfc.js';

const [name, project = '', total] = process.argv.slice(2);
const { inFlight, run } = workloads[name as WorkloadName];
const { sqlite } = await loadGenerated('sqlite', project);
const contender = await wfcOn(sqlite(join(mkdtempSync(join(project, 'database-')), 'wfc.db')), project);

let count = 0;
await inLanes(inFlight, async () => {
  while (count < Number(total)) await run(contender, 100 + (count++ % 800));
});
await contender.close();
