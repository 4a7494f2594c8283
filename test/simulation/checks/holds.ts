import { isDeepStrictEqual } from 'node:util';
import type { Input } from '../../../runtime/core/history.js';
import type { InstanceRow } from '../../../runtime/stores/store.js';
import type { RunRecord } from '../run-record.js';
import type { World } from '../world.js';

const releases = ['HoldsRetried', 'OutputSupplied', 'GivenUp', 'GoingBack', 'CancelRequested'];

/** Holds a row that has been written against the steps that its history shows to be held. */
export function checkHolds(
  world: World,
  row: InstanceRow,
  run: RunRecord | undefined,
  messages: readonly Input[],
): void {
  const holds = [...(run?.holds.values() ?? [])];
  if (row.status !== 'Held' && (row.status !== 'Running' || holds.length === 0)) return;
  // In the middle of a turn, history has yet to say which holds have ended or begun again.
  if (run?.isPaused) return;
  const { waitingFor = [], error, tasksPaused } = JSON.parse(row.details);
  const shown = waitingFor.flatMap(({ kind, key }) => (kind === 'held' ? key : []));
  const check = (isRight: boolean, claim: string): void => world.check(isRight, 'rescue', claim, row, holds, messages);
  world.note('hold checked');
  if (row.status === 'Held')
    check(shown.length > 0 && shown.every((key) => run.holds.has(key)), 'only an instance with a held step is Held');
  // One that was stalled shows its holds once a worker has replayed it.
  if (tasksPaused || messages.some(({ type }) => releases.includes(type))) return;
  const keys = holds.map(({ key }) => key);
  check(row.status === 'Held' && isDeepStrictEqual(shown, keys), 'an instance is Held, and shows each held step');
  check(isDeepStrictEqual(error, holds[0]?.error), 'a Held instance has the error of its oldest held step');
}
