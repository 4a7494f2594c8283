/**
 * The bytes of history that one workflow of each workload leaves on SQLite.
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
  const rows = [['Workload', 'Bytes of history for a workflow']];
  for (const name of workloadNames) {
    const { historyBytes } = await measureCosts(name, project, 0);
    rows.push([workloads[name].title, Math.round(historyBytes).toLocaleString('en-US')]);
  }
  printTable(rows);
} finally {
  rmSync(project, { recursive: true, force: true });
}
