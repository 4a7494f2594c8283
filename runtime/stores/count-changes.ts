import type { InstanceCount } from '../client/engine.js';
import type { Changes, InstanceRow } from './store.js';

/** What a commit adds to the count of each workflow, version and status. Leaves out those that it does not change. */
export function countChanges({ removed, writes }: Changes): InstanceCount[] {
  const counts = new Map<string, InstanceCount>();
  const add = ({ workflow, version, status }: InstanceRow, amount: number): void => {
    const group = `${workflow} ${version} ${status}`;
    counts.set(group, { workflow, version, status, count: (counts.get(group)?.count ?? 0) + amount });
  };
  for (const row of removed) add(row, -1);
  for (const { before, row } of writes) {
    if (before?.status === row.status && before.version === row.version) continue;
    if (before) add(before, -1);
    add(row, 1);
  }
  return [...counts.values()].filter(({ count }) => count !== 0);
}
