import type { Build } from './build.js';
import type { Data } from './definitions.js';
import { type Rule, requireSame, Violation } from './violation.js';
import { type Call, type Parked, type Run, World } from './world.js';

/** By run id. */
export type Runs = ReadonlyMap<string, Run>;

/** A stored copy, continued to the end under one build. */
export interface Future {
  /** Once the worker has started, before any time has passed. */
  readonly first: { readonly runs: Runs; readonly calls: readonly Call[]; readonly parked: Parked };
  /** A point on the way, for the next edit. */
  readonly later: Parked;
  readonly runs: Runs;
  readonly calls: readonly Call[];
  readonly stalls: Runs;
}

export async function futureOf(parked: Parked, build: Build, poke: boolean, instantsToLater = 0): Promise<Future> {
  const world = new World(parked, build);
  await world.deploy(poke);
  const first = { runs: world.runs(), calls: [...world.calls], parked: world.park() };
  for (let left = instantsToLater; left > 0; left--) await world.advance();
  const later = instantsToLater > 0 ? world.park() : first.parked;
  while (await world.advance());
  if (world.faults.length > 0) throw new Violation('programs build and run', world.faults[0]);
  return { first, later, runs: world.runs(), calls: world.calls, stalls: world.stalls };
}

type Outcome = Pick<Future, 'runs' | 'calls'>;

/** Within an instant, only the calls of one instance have an order. */
function byInstance(calls: readonly Call[]): Call[] {
  return calls.toSorted((one, other) => one.at - other.at || one.instance.localeCompare(other.instance));
}

/** The same calls at the same times, and for each run the same ending and the same `state` in the old fields. */
export function requireSameFuture(rule: Rule, wanted: Outcome, got: Outcome, onlyMainsOutput = false): void {
  requireSame(rule, 'The calls', byInstance(wanted.calls), byInstance(got.calls));
  const endings = ({ runs }: Outcome) =>
    Object.fromEntries(
      [...runs].map(([runId, { workflow, instance, status, error, output, state }]) => [
        `${instance} (${runId})`,
        {
          status,
          error,
          output: onlyMainsOutput && workflow !== 'Main' ? undefined : output,
          state: onFieldsOf(wanted.runs.get(runId)?.state, state),
        },
      ]),
    );
  requireSame(rule, 'The endings', endings(wanted), endings(got));
}

export function onFieldsOf(old: Data | null | undefined, state: Data | null | undefined): Data | null {
  return old ? Object.fromEntries(Object.keys(old).map((field) => [field, state?.[field]])) : null;
}
