/**
 * The bytes by which one workflow of each workload grows a SQLite database.
 *
 *   npm run bench:history
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { measureCosts, workloadNames, workloads } from './support/costs.js';
import { printTable } from './support/measure.js';
import { createProject, root } from './support/project.js';

const project = mkdtempSync(join(tmpdir(), 'wfc-bench-'));
try {
  createProject(project, root);
  const rows = [['Workload', 'Bytes on disk for a workflow']];
  for (const name of workloadNames) {
    const { diskBytes } = await measureCosts(name, project, 1);
    rows.push([workloads[name].title, Math.round(diskBytes).toLocaleString('en-US')]);
  }
  printTable(rows);
} finally {
  rmSync(project, { recursive: true, force: true });
}
