import { selectActivities } from '../../../runtime/activities/functions.js';
import { note, oneLine } from '../../../runtime/cli/terminal.js';
import type { Engine } from '../../../runtime/client/engine.js';
import type { ActivityFunctions } from '../../../runtime/client/worker.js';
import { InstanceNotFound } from '../../../runtime/data/errors.js';
import type { Program } from '../../../runtime/workflow/program.js';
import { shellWord } from '../paths.js';

const mostInstancesRead = 100;

/** Says why a run stands still in a queue, which no event of its history does. */
export class QueueNotes {
  /** The last note on each queue. */
  private readonly told = new Map<string, string>();
  private readonly leftQueues: ReadonlySet<string>;

  constructor(
    private readonly engine: Engine,
    private readonly program: Program,
    functions: ActivityFunctions,
  ) {
    this.leftQueues = selectActivities(program, program.workflows, functions, undefined).leftQueues;
  }

  /** Prints what has changed since the last call. */
  async tell(id: string): Promise<void> {
    for (const [name, text] of await this.read(id)) {
      if (this.told.get(name) !== text) note(oneLine(text));
      this.told.set(name, text);
    }
  }

  /** A sentence for each queue in which the instance or one of its children waits. */
  async read(id: string): Promise<Map<string, string>> {
    const names = this.program.queues?.length ? await this.queuesAwaited(id) : new Set<string>();
    const queues = names.size > 0 ? await this.engine.queues() : [];
    const awaited = queues.filter(({ name }) => names.has(name));
    return new Map(awaited.map(({ name, paused }) => [name, `It waits in the queue ${name}${this.why(name, paused)}`]));
  }

  private why(name: string, isPaused: boolean): string {
    if (isPaused) return `, which is paused. "wfc queues resume ${shellWord(name)}" lets it go on.`;
    if (this.leftQueues.has(name)) return ', for another worker: the activities file has none of its functions.';
    return '. "wfc queues" shows its limits and what else waits there.';
  }

  private async queuesAwaited(root: string): Promise<Set<string>> {
    const queues = new Set<string>();
    const ids = new Set([root]);
    for (const id of ids) {
      const instance = await this.engine.describe({ id }).catch((error) => {
        if (!(error instanceof InstanceNotFound)) throw error;
      });
      for (const { kind, name = '' } of instance?.waitingFor ?? []) {
        if (kind === 'queue') queues.add(name);
        else if (kind === 'child' && ids.size < mostInstancesRead) ids.add(name);
      }
    }
    return queues;
  }
}
