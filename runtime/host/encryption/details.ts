/**
 * A row's `details` are written at every step, and mostly hold no data. So only their other fields are encrypted, and
 * stand before the rest, in which `false` keeps the place of each. They are bound to the run. This form is stored.
 */
import { keyIdIn } from '../../stores/key-guard.js';
import type { InstanceRow } from '../../stores/store.js';
import { isSealed, type Opener, type Sealer } from './cipher.js';
import { Unreadable } from './unreadable.js';

/** A field stays clear only if it and all within it have these names. So one that is added later is encrypted. */
const clearNames = `fingerprint waitingFor kind step name progress reached failed undone cancelled key until
  trace traceId spanId traceFlags parent firstRunId runId detached hasChildren hasBlobs unread count oldest queuedEvents
  backlog stamp counts nextPlace withOrStart ahead events values cannotPause endedMessages lineage depth emptyRuns hasWaited
  startAt retryable wasRetried startedAs isSuperseded forwarded tasksPaused deaths failedTrials trial worker build
  stalledUnder stalledFor isStateCurrent queue priority status isChecked holder isStarting lenders instance hasQueuedTasks
  awaitsCancel hasReports calls hasRequests withdrawn serial ids hasAsked hasSubscriptions
  failure call cleanUpSteps owesUndos replan from hasNewInput held ways rescued restartOf id run isRestarted moreSteps search unindexed`;
const otherName = new RegExp(`[{,]"(?!(?:${clearNames.replace(/\s+/g, '|')})":)\\w+":`);

type Fields = Record<string, unknown>;
type Row = Pick<InstanceRow, 'runId' | 'details'>;

/** The encrypted fields of a row that was read or written, by which a stage that stays is not encrypted again. */
const known = new WeakMap<Row, { readonly secret: string; readonly sealed: string }>();

export function holdsData(details: string): boolean {
  return details[0] !== '{' || otherName.test(details);
}

export function sealDetails(sealer: Sealer, row: Row, before?: Row): string {
  const { runId, details } = row;
  if (!holdsData(details)) return details;
  if (details[0] !== '{') return sealer.seal(placeOf(runId), details);
  const { unreadable, ...fields }: Fields = JSON.parse(details);
  const secrets: Fields = {};
  for (const [name, value] of Object.entries(fields)) {
    if (!otherName.test(`{"${name}":${typeof value === 'object' ? JSON.stringify(value) : ''}`)) continue;
    secrets[name] = value;
    fields[name] = false;
  }
  if (unreadable) {
    // It may be stalled or ended. What cannot be read is kept, for whoever mends it.
    if (runId !== before?.runId || Object.keys(secrets).some((name) => name !== 'error' && name !== 'by'))
      throw unreadableRow();
    return unreadable + JSON.stringify(fields);
  }
  const secret = JSON.stringify(secrets);
  const last = before?.runId === runId ? known.get(before) : undefined;
  const isSame = last?.secret === secret && keyIdIn(last.sealed) === sealer.id;
  const sealed = isSame ? last.sealed : sealer.seal(placeOf(runId), secret);
  known.set(row, { secret, sealed });
  return sealed + JSON.stringify(fields);
}

/** A row is read along with others. So one that does not decrypt throws nothing, and has the reason as its `error`. */
export function openRow<Found extends Row>(opener: Opener, row: Found): Found {
  const { runId, details } = row;
  if (!isSealed(details)) return row;
  const split = details.indexOf('{');
  const sealed = split < 0 ? details : details.slice(0, split);
  const secret = opener.open(placeOf(runId), sealed);
  if (split < 0 && secret !== undefined) return { ...row, details: secret };
  const fields: Fields = split < 0 ? {} : JSON.parse(details.slice(split));
  if (secret === undefined) {
    const { name, message } = unreadableRow();
    const rest = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== false));
    const error = { name, message, step: '', data: null };
    return { ...row, details: JSON.stringify({ ...rest, error, unreadable: sealed }) };
  }
  const opened = { ...row, details: JSON.stringify(Object.assign(fields, JSON.parse(secret))) };
  known.set(opened, { secret, sealed });
  return opened;
}

/** Of details as `openRow` gives them. */
export function isUnreadable(details: string): boolean {
  return JSON.parse(details).unreadable !== undefined;
}

function unreadableRow(): Unreadable {
  return new Unreadable("The instance's row");
}

function placeOf(runId: string): string {
  return `details ${runId}`;
}
