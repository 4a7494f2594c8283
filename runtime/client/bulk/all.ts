/** One action on all that a filter matches. They are all listed before the first call, so none is met twice. */
import type { Contract } from '../../data/declarations.js';
import { InvalidData } from '../../data/errors.js';
import { checkValues, type Values } from '../calls/call.js';
import { largestPageSize } from '../calls/protocol.js';
import { listFilter } from '../calls/table.js';
import type { Engine, ListFilter } from '../engine.js';
import { NotSupported } from '../not-supported.js';
import { checkBy, checkSignal, isPlain, readOptions } from '../options.js';
import { allows } from '../transitions.js';
import { withContracts } from '../where.js';
import { actOnGroup, optionsOf, prepare } from './group.js';
import { checkRate, Pace } from './pace.js';
import { BulkStopped } from './stopped.js';
import type { BulkAction, BulkOptions, BulkProgress, BulkResult, Match } from './types.js';

const reachChildren: readonly BulkAction[] = ['retry', 'restart', 'terminate', 'purge'];

const largestGroup = 250;
/** Keeps a request small enough that a server reads it at once. */
const longestIds = 12_000;
/** One is on its way while another commits. More would only leave more in doubt after an outage. */
const groupsAtOnce = 2;

export interface Work {
  readonly engine: Engine;
  readonly action: BulkAction;
  readonly filter: ListFilter;
  /** The action's own. */
  readonly options: Values;
  /** For `raise` and `restart`, which are then made one workflow at a time. A server has its own. */
  readonly contractOf?: ((workflow: string) => Contract | undefined) | undefined;
}

/** A method of `all(filter)`, with the arguments that its caller gave. */
export async function callOnAll(
  engine: Engine,
  contract: Contract,
  given: unknown,
  action: BulkAction,
  list: readonly unknown[],
): Promise<BulkResult> {
  const names = Object.keys(listFilter).filter((name) => name !== 'workflow');
  const checked = checkFilter({ ...readOptions(given, 'all', names), workflow: contract[0].name }, engine);
  const filter = withContracts(checked, [contract]);
  const { rate, by, onProgress, signal, ...options } = readArguments(action, list);
  prepare(engine, contract, action, options);
  const pacing = { rate: checkRate(rate), by: by === undefined ? by : checkBy(by), onProgress, signal } as BulkOptions;
  if (onProgress !== undefined && typeof onProgress !== 'function') {
    throw new InvalidData('onProgress must be a function');
  }
  const work = { engine, action, filter, options, contractOf: () => contract };
  return actOnAll(work, await select(work, checkSignal(pacing.signal)), pacing);
}

function readArguments(action: BulkAction, [first, second, third]: readonly unknown[]): Values {
  const shared = ['rate', 'by', 'onProgress', 'signal'];
  const read = (options: unknown = {}, own: readonly string[] = []): Values =>
    readOptions(options, action, [...own, ...shared]);
  if (action === 'raise') return { ...read(third, ['eventId']), event: first, payload: second };
  const hasReason = optionsOf[action].includes('reason') && (!isPlain(first) || second !== undefined);
  return hasReason ? { reason: first, ...read(second) } : read(first, optionsOf[action]);
}

/** An empty text is no filter at all in a URL, and here is most likely a variable that was not set. */
export function checkFilter(given: Values, { limits }: Pick<Engine, 'limits'>): ListFilter {
  const empty = Object.keys(listFilter).find((name) => given[name] === '');
  if (empty === undefined) return checkValues(listFilter, given, limits);
  throw new InvalidData(`${empty} must not be empty. To act on all, leave it out`);
}

/** Oldest first, so that those who have waited longest go first, and a parent before its children. */
export async function select({ engine, action, filter }: Work, signal?: AbortSignal): Promise<Match[]> {
  if (filter.status?.length === 0) return [];
  const selected: Match[] = [];
  let cursor: string | undefined;
  do {
    signal?.throwIfAborted();
    const page = await engine.matches(filter, { cursor, limit: largestPageSize });
    for (const match of page.matches) if (!match.isRestarted || action === 'purge') selected.push(match);
    cursor = page.next;
  } while (cursor !== undefined);
  return withoutReached(selected, action).reverse();
}

/**
 * Leaves a child to its parent, if the call on that reaches it. A child that was retried by itself would go on before
 * its parent has done again what it undid.
 */
function withoutReached(matches: Match[], action: BulkAction): Match[] {
  if (!reachChildren.includes(action) || !matches.some(({ parentRun }) => parentRun)) return matches;
  const parents = new Set(matches.flatMap(({ run, status }) => (allows(status, action) ? run : [])));
  return matches.filter(
    ({ parentRun = '', status }) => !parents.has(parentRun) || (action === 'retry' && status === 'Held'),
  );
}

export async function actOnAll(work: Work, matches: readonly Match[], options: BulkOptions): Promise<BulkResult> {
  const { by, onProgress, signal } = options;
  const pace = new Pace(checkRate(options.rate));
  const tally = { done: 0, refused: {} as Record<string, number> };
  const progress = (): BulkProgress => ({ total: matches.length, done: tally.done, refused: { ...tally.refused } });
  const stop = new AbortController();
  const abort = (): void => stop.abort(signal?.reason);
  let fault: unknown;
  let unknown = 0;

  async function send(group: readonly Match[]): Promise<void> {
    try {
      const { done, refused } = await actOn(work, group[0]?.workflow, group, by);
      tally.done += done;
      for (const [name, count] of Object.entries(refused)) tally.refused[name] = (tally.refused[name] ?? 0) + count;
    } catch (error) {
      fault ??= error;
      unknown += group.length;
      return stop.abort(error);
    }
    onProgress?.(progress());
  }

  onProgress?.(progress());
  signal?.throwIfAborted();
  signal?.addEventListener('abort', abort);
  const underWay: Promise<void>[] = [];
  for (const group of groupsOf(work, matches, Math.min(largestGroup, pace.groupSize))) {
    if (underWay.length === groupsAtOnce) await underWay.shift();
    await pace.admit(group.length, stop.signal);
    if (stop.signal.aborted) break;
    // What `onProgress` throws stops it as a signal does.
    underWay.push(send(group).catch((error) => stop.abort(error)));
  }
  await Promise.all(underWay);
  signal?.removeEventListener('abort', abort);

  if (unknown === 0) stop.signal.throwIfAborted();
  else if (tally.done === 0 && isDenial(fault)) throw fault;
  else throw new BulkStopped(progress(), unknown, fault);
  return tally;
}

/** With no instances it only checks the options, and that the caller may make the call. */
export function actOn(
  { engine, action, filter, options, contractOf }: Work,
  ofGroup: string | undefined,
  group: readonly Match[],
  by?: string,
): Promise<BulkResult> {
  const workflow = isTyped(action) ? ofGroup : filter.workflow;
  const contract = isTyped(action) && workflow !== undefined ? contractOf?.(workflow) : undefined;
  const instances = group.map(({ id, run }) => ({ id, run }));
  return actOnGroup(engine, contract, { ...filter, workflow, action, options, instances, by });
}

export function isTyped(action: BulkAction): boolean {
  return action === 'raise' || action === 'restart';
}

function* groupsOf({ action }: Work, matches: readonly Match[], size: number): Generator<Match[]> {
  const kindOf = ({ workflow }: Match): string => (isTyped(action) ? workflow : '');
  for (const kind of new Set(matches.map(kindOf))) {
    let group: Match[] = [];
    let length = 0;
    for (const match of matches) {
      if (kindOf(match) !== kind) continue;
      length += match.id.length;
      if (group.push(match) < size && length < longestIds) continue;
      yield group;
      [group, length] = [[], 0];
    }
    if (group.length > 0) yield group;
  }
}

/** The engine or the server has turned a whole group down, so nothing is in doubt. */
function isDenial(error: unknown): boolean {
  const { status } = Object(error);
  return error instanceof NotSupported || error instanceof InvalidData || status === 401 || status === 403;
}
