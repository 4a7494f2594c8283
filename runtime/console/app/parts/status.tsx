import type { VNode } from 'preact';
import type { InstanceCount } from '../../../client/engine.js';
import { type Status, statuses } from '../../../data/status.js';
import { formatCount } from '../format.js';
import { links } from '../route.js';

export function StatusBadge({ status }: { status: Status }): VNode {
  return (
    <span class="status" data-status={status}>
      {status}
    </span>
  );
}

export function totalOf(counts: readonly InstanceCount[], status: Status): number {
  return counts.reduce((total, each) => total + (each.status === status ? each.count : 0), 0);
}

/** A figure for each status, which leads to those instances. */
export function StatusTiles({ counts, workflow }: { counts: readonly InstanceCount[]; workflow?: string }): VNode {
  return (
    <nav class="tiles" aria-label="Instances by status">
      {statuses.map((status) => {
        const total = totalOf(counts, status);
        return (
          <a key={status} href={links.instances({ workflow, status })} data-status={status} class={total ? '' : 'none'}>
            <span>{status}</span> <strong>{formatCount(total)}</strong>
          </a>
        );
      })}
    </nav>
  );
}
