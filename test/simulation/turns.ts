import type { Input, Stamp } from '../../runtime/core/history.js';
import type { LiveExecution, NewExecution } from '../../runtime/host/environment.js';
import { longHistory } from '../../runtime/host/instance/history-chunks.js';
import type { Culprit, SimulatedProcess } from './process.js';
import type { Simulation } from './simulation.js';

/** A real cut-off passes through every `catch`. This comes close: it throws itself at whoever looks at it. */
const cutOff: object = new Proxy(
  {},
  {
    getPrototypeOf() {
      throw cutOff;
    },
  },
);

/** To fill the heap takes a turn this many milliseconds. */
const timeToKill = 1000;
/** No turn that is merely slow takes longer. */
const longestSlowTurn = 2500;

/** Watches the workflows' code being run, and makes some turns slow and those of one instance fatal. */
export class Turns {
  /** The id of the instance whose turns kill or hang. */
  culprit: string | undefined;
  private isMended = false;
  private limit = Number.POSITIVE_INFINITY;

  constructor(private readonly simulation: Simulation) {}

  /** As by a deployment that leaves the definition as it is, such as one with more memory. */
  mend(): void {
    this.isMended = true;
  }

  runWithin(millis: number, work: () => void): boolean {
    this.limit = millis;
    try {
      work();
      return true;
    } catch (thrown) {
      if (thrown !== cutOff) throw thrown;
      return false;
    } finally {
      this.limit = Number.POSITIVE_INFINITY;
    }
  }

  wrap(process: SimulatedProcess, { execution, history }: NewExecution): LiveExecution {
    const { world, ledger, weather } = this.simulation;
    // A long replay goes on beside the batches, as activities do.
    if (!history) world.note('replay without its values', process.name);
    else if (history.length >= longHistory || (history.length > 0 && weather.thresholds.mostReadAtOnce))
      world.note('long replay', process.name);
    else this.checkUnlocked(process);
    const apply = execution.apply.bind(execution);
    execution.apply = (input: Input, stamp: Stamp, backlog) => {
      // A run that a retry takes back to its very start does not know its id.
      const started = [input, execution.run, history?.[0]].find((each) => each?.instanceId && each.runId);
      this.checkUnlocked(process);
      if ('seq' in input) world.note('turn caught up with', process.name);
      else if (started && process.isAlive && stamp.seq > (ledger.runs.get(started.runId)?.events.length ?? 0)) {
        this.disturb(process, started.instanceId, started.runId, input);
      }
      return apply(input, stamp, backlog);
    };
    return execution;
  }

  private checkUnlocked({ store, name }: SimulatedProcess): void {
    this.simulation.world.check(!store.hasLock, 'isolation', "no workflow's code runs under a lock", name);
  }

  private disturb(process: SimulatedProcess, id: string, runId: string, input: Input): void {
    const { world, weather, database } = this.simulation;
    const { limit } = this;
    if (weather.badTurn && this.culprit === undefined && world.strikes(0.2)) this.culprit = id;
    if (id !== this.culprit || this.isMended) {
      if (limit < longestSlowTurn && world.strikes(weather.slowTurn)) this.cut(process, 'slow turn cut off', id);
    } else if (weather.badTurn === 'hangs' || limit < timeToKill) {
      world.check(Number.isFinite(limit), 'isolation', 'a turn that may hang has a time limit', id);
      this.cut(process, 'bad turn cut off', id);
    } else {
      const [row] = database.rows((row) => row.runId === runId);
      process.crash('by a turn', { turnOf: id, lasting: lastingKindOf(input, row?.inboxLength > 0) });
    }
  }

  private cut(process: SimulatedProcess, what: string, id: string): never {
    this.simulation.world.note(what, process.name, id, this.limit);
    process.block(this.limit);
    throw cutOff;
  }
}

function lastingKindOf({ type, key }: Input, hasInbox: boolean): Culprit['lasting'] {
  if (type.startsWith('Activity')) return `result ${key}`;
  if (hasInbox || type === 'Continued' || type === 'WorkflowStarted') return 'stored';
  return type.startsWith('Timer') ? 'timer' : undefined;
}
