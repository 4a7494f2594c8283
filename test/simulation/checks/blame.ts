import type { InstanceRow } from '../../../runtime/stores/store.js';
import type { Commit } from '../database.js';
import type { Culprit } from '../process.js';
import type { Attempt } from '../run-record.js';
import type { Simulation } from '../simulation.js';

const mostCrashes = 10;
const mostDeaths = 3;

/**
 * Knows what really took each worker down, and holds the host's verdicts against that. A crash from outside may be put
 * down to whatever ran alone at that moment, since nothing could tell the two apart.
 */
export class Blame {
  /** By worker. */
  readonly culprits = new Map<string, Culprit>();
  /** By the key of a row, what took down each worker that had it on trial. */
  private readonly trials = new Map<number, Culprit[]>();
  /** By run, the input of each turn that has taken down its owner. */
  private readonly deaths = new Map<string, Culprit['lasting'][]>();

  constructor(private readonly simulation: Simulation) {}

  wentDown(worker: string, { found }: Commit): void {
    const { world, weather, ledger } = this.simulation;
    const culprit = this.culprits.get(worker) ?? {};
    for (const { row, tasks } of found.values()) {
      const run = ledger.runs.get(row.runId);
      for (const task of tasks.values())
        if (task.worker === worker && task.seq > 0) run.attemptOf(run.events[task.seq - 1]).crashes++;
      if (row.owner !== worker) continue;
      // Code that does not fit a suspect clears it.
      if (culprit.lasting && culprit.turnOf === run?.id && weather.builds.length === 1) {
        const inputs = [...(this.deaths.get(row.runId) ?? []), culprit.lasting];
        this.deaths.set(row.runId, inputs);
        // While a lost result's call runs again, another turn can come first. After a step, a timer may not be due.
        const isSameTurn = (input): boolean =>
          input.startsWith('result') ? input === culprit.lasting : input === 'stored' || !world.hasStepped;
        const deaths = inputs.filter(isSameTurn).length;
        world.check(deaths <= mostDeaths, 'isolation', 'a turn takes its owner down three times at most', row);
      }
      if (JSON.parse(row.details).trial?.worker !== worker) continue;
      this.trials.set(row.key, [...(this.trials.get(row.key) ?? []), culprit]);
    }
  }

  failedAsCrashed({ changes, found }: Commit, attempt: Attempt, worker: string): void {
    const { world } = this.simulation;
    const { scheduled, crashes } = attempt;
    world.note('poison failed');
    const held = [...found.values()].flatMap(({ tasks }) =>
      [...tasks.values()].filter((task) => task.worker === worker),
    );
    const { turnOf, call = attempt } = this.culprits.get(worker) ?? {};
    const isOwn = held.length === 1 && turnOf === undefined && call === attempt;
    world.check(isOwn, 'isolation', 'a call is blamed only for a crash that it had to itself', scheduled, held, turnOf);
    const isDue = changes.dismiss.includes(worker) && crashes >= mostCrashes;
    world.check(isDue, 'promise 2', 'only ten crashes fail a call as crashed', scheduled, crashes);
  }

  stalled(row: InstanceRow, cause: string): void {
    const { world, turns } = this.simulation;
    const id = JSON.parse(row.details).startedAs ?? row.id;
    if (id === turns.culprit) {
      world.note('culprit stalled', row.id, cause);
      turns.mend();
      return;
    }
    world.note('stalled by crashes from outside', row.id);
    const culprits = this.trials.get(row.key) ?? [];
    const wasUnlucky = culprits.length >= 2 && culprits.some(({ turnOf, call }) => turnOf === undefined && !call);
    world.check(wasUnlucky, 'isolation', "no instance is stalled for another's crashes", row, culprits);
  }
}
