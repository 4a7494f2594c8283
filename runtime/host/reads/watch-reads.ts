/** What a watch reads: one instance whole, and which of many have changed. */
import type { Sighting } from '../../client/engine.js';
import type { InstanceRow, Revision, Store } from '../../stores/store.js';
import { type Source, untilWhole } from '../blobs/blobs.js';
import { type Details, firstRunIdOf } from '../instance/details.js';
import { callsOf, withStatuses } from './call-status.js';
import { describeStored } from './reads.js';

export interface Seen {
  readonly row: Revision & Pick<InstanceRow, 'workflow'>;
  /** Only if it has calls whose queue or progress can change with no new revision. */
  readonly open?: { readonly details: Details; readonly waitingFor: string } | undefined;
}

export function readSeen(source: Source, id: string): Promise<{ seen: Seen; sighting: Sighting } | undefined> {
  return untilWhole(async () => {
    const stored = await source.store.read(id);
    if (!stored) return undefined;
    const { input, ...view } = await describeStored(source, { ...stored, input: undefined });
    const { key, revision, runId, workflow } = stored.row;
    const details: Details = JSON.parse(stored.row.details);
    const open = details.calls?.length ? { details, waitingFor: JSON.stringify(view.waitingFor) } : undefined;
    return {
      seen: { row: { id, key, revision, runId, workflow }, open },
      sighting: { run: firstRunIdOf(stored.row, details), view },
    };
  });
}

/** Their ids. It takes one read, and a second if some have such calls. */
export async function changedAmong(store: Store, known: readonly Seen[]): Promise<string[]> {
  if (known.length === 0) return [];
  const rows = new Map((await store.revisions(known.map(({ row }) => row.id))).map((row) => [row.id, row]));
  const changed: string[] = [];
  const busy = known.flatMap(({ row, open }) => {
    const now = rows.get(row.id);
    const isSame = now?.key === row.key && now.runId === row.runId && now.revision === row.revision;
    if (!isSame) changed.push(row.id);
    return isSame && open ? { id: row.id, ...open, calls: callsOf(row, open.details) } : [];
  });
  const statuses = busy.length > 0 ? await store.calls(busy.flatMap(({ calls }) => calls)) : [];
  let next = 0;
  for (const { id, details, waitingFor, calls } of busy) {
    const own = statuses.slice(next, next + calls.length);
    next += calls.length;
    if (JSON.stringify(withStatuses(details, own)) !== waitingFor) changed.push(id);
  }
  return changed;
}
