import { expect } from 'vitest';
import { Host } from '../../runtime/host/host.js';

const long = Array.from({ length: 2000 }, (_, n) => (n * 7919).toString(36)).join('é');
const stages = ['Paying', '', 'nul \0, half \ud800, \\u0041 \\/ " 😀', long];

/** The rows of a database of the first release: id, status and details. */
export const rows = [
  ...stages.map((stage, n) => [`stage${n}`, 'Completed', { stage }]),
  ['failed', 'Failed', { error: { name: 'Declined', message: '\0', step: 'charge', data: { stage: 'Paying' } } }],
  ['cancelled', 'Cancelled', { error: { name: 'Cancelled', message: '', step: '', data: null } }],
  ['waits', 'Running', { waitingFor: ['charge', 'nap', 'nap'].map((step) => ({ kind: 'timer', step })) }],
].map(([id, status, details], n) => [n + 1, id, status, JSON.stringify(details)]);

export const insertRow = (
  key,
  id,
  status,
  details,
) => `INSERT INTO instances (key, id, status, details, revision, workflow,
  created_at, run_id, version, updated_at, history_length, inbox_length) VALUES (${key}, ${id}, ${status}, ${details}, 1, 'A', 5, 'r', 1, 7, 0, 0)`;

export async function expectFound(store) {
  const host = new Host(store);
  const ids = async (filter) => (await host.list(filter, { limit: 10 })).instances.map(({ id }) => id);
  try {
    for (const [n, stage] of stages.entries()) expect(await ids({ stage })).toEqual([`stage${n}`]);
    expect(await ids({ error: 'Declined' })).toEqual(['failed']);
    expect(await ids({ step: 'charge', version: 1 })).toEqual(['waits', 'failed']);
    expect(await ids({ step: '' })).toEqual([]);
    expect(await host.countOf({ step: 'nap' })).toBe(1);
    expect(await ids({ version: 1 })).toHaveLength(rows.length);
  } finally {
    await host.close();
  }
}
