import type { Random } from '../simulation/random.js';
import type { Build } from './build.js';
import type { Deployment } from './deployments.js';
import { type Future, futureOf, type Runs, requireSameFuture } from './future.js';
import { check, checkState, hasMoved } from './oracle.js';
import { canGoOn, type Point, pointAt } from './points.js';
import type { Tally } from './tally.js';
import { describeRuns, type Trace } from './trace.js';
import { Violation } from './violation.js';
import { type Call, type Parked, type Run, runsIn, startTime, World } from './world.js';

interface Context {
  readonly random: Random;
  readonly tally: Tally;
  readonly trace: Trace | undefined;
}

/** Deploys the first edit at the point, the next at some later one, and so on until a run stalls or all have ended. */
export async function tryLine(start: Point, first: Build, line: readonly Deployment[], context: Context) {
  const { random, tally, trace } = context;
  const builds = [first, ...line.map(({ build }) => build)];
  let point = start;
  for (const [index, deployment] of line.entries()) {
    const { parked, poke, lastTurns } = point;
    const past = runsIn(parked.database);
    const originOf = (runId: string) => (past.has(runId) ? (lastTurns.get(runId) ?? 0) : index);
    const lineOf = (runId: string) => ({
      origin: builds[originOf(runId)],
      since: line.slice(originOf(runId), index + 1),
    });
    tally.add(`trial: ${deployment.isAccepted ? 'accepted' : 'unaccepted'} edit, number ${index + 1} of its line`);
    for (const { status } of past.values()) tally.add(`parked: ${status}`);

    point.control ??= await futureOf(parked, builds[index], poke);
    const { control } = point;
    const edited = await futureOf(parked, deployment.build, poke, random.pick([0, 0, 1, 2, 4, 8]));
    try {
      check({ past, deployment, lineOf, control, edited }, tally);
      if (hasOnlyStalled(past, edited)) {
        await checkOldCodeBack(control, edited, builds[index]);
        tally.add('old code restored');
      }
      if (edited.stalls.size === 0) await checkRestart(past, edited.later, deployment.build);
    } catch (error) {
      if (!(error instanceof Violation)) throw error;
      trace?.(describeRuns({ parked: past, 'with no edit': control.runs, 'with the edit': edited.runs }));
      const made = line.slice(0, index + 1).map(({ kind, route }) => `"${kind}" (${route})`);
      const where = `run ${parked.seed} at ${parked.time - startTime} ms`;
      throw new Violation(error.rule, `After ${made.join(', ')}, in ${where}: ${error.message}`);
    }

    if (edited.stalls.size > 0 || !canGoOn(edited.later)) return;
    const turns = [...runsIn(edited.later.database)].map(
      ([runId, run]) => [runId, hasMoved(past.get(runId), run) ? index + 1 : originOf(runId)] as const,
    );
    point = pointAt(edited.later, new Map(turns), random);
  }
}

/** Some run has stalled as the worker started, and none has had its first turn under the new code. */
function hasOnlyStalled(past: Runs, { first }: Future): boolean {
  const runs = [...first.runs];
  const isNew = ([runId, { history }]: (typeof runs)[number]) => history.length > 0 && !past.get(runId)?.history.length;
  return runs.some(([, { status }]) => status === 'Stalled') && !runs.some(isNew);
}

/** A history that two builds have written must replay under the later one, which no longer has the run in memory. */
async function checkRestart(past: Runs, parked: Parked, build: Build): Promise<void> {
  const world = new World(parked, build);
  await world.deploy(true);
  const after = world.runs();
  for (const [runId, before] of runsIn(parked.database)) {
    if (!hasMoved(past.get(runId), before)) continue;
    const stalled = world.stalls.get(runId);
    if (stalled) throw new Violation('programs build and run', `At a restart: ${stalled.error?.message}`);
    checkState(before, after.get(runId) as Run);
  }
}

async function checkOldCodeBack(control: Future, { first }: Future, old: Build): Promise<void> {
  const { runs, calls } = await futureOf(first.parked, old, false);
  // Stalled runs are taken up after the others, so the calls of one instant may come in another order.
  const inOrder = (list: readonly Call[]) => list.toSorted((a, b) => a.at - b.at || a.key.localeCompare(b.key));
  const wanted = { runs: control.runs, calls: inOrder(control.calls) };
  requireSameFuture('a stalled run goes on under the old code', wanted, { runs, calls: inOrder(calls) });
}
