import type { InstanceSummary } from '../../runtime/client/engine.js';
import type { InstanceRow } from '../../runtime/stores/store.js';
import type { SimulatedProcess } from './process.js';
import type { Simulation } from './simulation.js';
import type { Outline } from './workflow-writer.js';

type Rescue = 'retry' | 'from' | 'supply' | 'giveUp' | 'restart';

const weights: Record<string, Partial<Record<Rescue, number>>> = {
  Held: { retry: 3, from: 6, supply: 3, giveUp: 2, restart: 0.2 },
  Failed: { retry: 6, from: 3, supply: 3, giveUp: 0.2, restart: 1 },
  other: { retry: 1, supply: 1, giveUp: 1, restart: 3 },
};

const isSame = (one?: InstanceRow, other?: InstanceRow): boolean =>
  one !== undefined && one.runId === other?.runId && one.revision === other.revision;

/** An outage of some steps' services, and the people who take held and failed instances on. */
export class Rescuers {
  /** By workflow and step. */
  private readonly down = new Map<string, boolean>();
  private isOver = false;
  private count = 0;

  constructor(private readonly simulation: Simulation) {}

  isDown({ name, holds, positions }: Outline, step: string): boolean {
    if (!holds || this.isOver) return false;
    const place = `${name} ${step}`;
    const odds = step === 'charge' ? 0.05 : positions.get(step.split('/').at(-1)).mayHold ? 0.6 : 0.2;
    if (!this.down.has(place)) this.down.set(place, this.simulation.world.random.chance(odds));
    return this.down.get(place);
  }

  endOutage(): void {
    this.isOver = true;
  }

  /** Most that are held or have failed, and a few others. Some get two calls at once. */
  rescueSome(): void {
    const { world, database } = this.simulation;
    const { random } = world;
    for (const [step, isDown] of this.down) if (isDown && random.chance(0.4)) this.down.set(step, false);
    for (const row of database.rows(({ status }) => random.chance(status in weights ? 0.8 : 0.04))) {
      do this.call(random.weighted(weights[row.status] ?? weights.other), row);
      while (random.chance(0.2));
    }
  }

  call(name: Rescue, { id, workflow }: InstanceRow): void {
    const number = ++this.count;
    const act = (process: SimulatedProcess): Promise<void> => this.act(process, name, workflow, id, number);
    this.simulation.callers.attempt(name, id, `r${number}`, act);
  }

  /** Reads the instance first, as a person would, and holds the answer against the actions that it showed. */
  private async act(
    process: SimulatedProcess,
    name: Rescue,
    workflow: string,
    id: string,
    number: number,
  ): Promise<void> {
    const { world, weather, database, ledger } = this.simulation;
    const rowNow = (): InstanceRow | undefined => database.byId.get(id)?.row;
    const row = rowNow();
    const since = ledger.commits;
    const summary: InstanceSummary = await process.client[workflow].get(id).describe();
    const isCurrent = isSame(row, rowNow());
    // A run that goes back to its first turn has nothing to replay, and would rightly be taken on with the edit.
    if (weather.builds.includes('edited') && (name === 'from' || summary.status !== 'Held')) return;
    const action = name === 'from' ? 'retry' : name;
    const isShown = summary.actions.includes(action);
    const by = `r${number}`;
    const subject = [action, summary];
    try {
      await this.make(process, name, summary, by, number);
    } catch (error) {
      // Nor does `actions` speak of a way back, or of what the children of a restart are doing.
      const isForetold = name !== 'from' && !error.message.includes('its child');
      const isRefused =
        error.name === 'InvalidStatus' || error.name === 'InstanceFinished' || error.name === 'InvalidData';
      if (isRefused && isForetold && isCurrent && isSame(row, rowNow())) {
        world.note('refused rescue checked');
        world.check(!isShown, 'rescue', 'an action that describe() shows is accepted', ...subject, error);
      }
      throw error;
    }
    world.note(
      `rescue: ${name} of ${['Held', 'Failed'].includes(summary.status) ? summary.status : 'another'}`,
      id,
      by,
    );
    world.check(
      ledger.tokens.has(by) || ledger.endedIn.get(id) > since,
      'promise 1',
      'what was acknowledged is durable',
      by,
    );
    if (!isCurrent || world.isStormy || !isSame(ledger.replaced.get(by), row)) return;
    world.note('accepted rescue checked');
    world.check(isShown, 'rescue', 'describe() shows each action that is accepted', ...subject);
  }

  private make(
    { client, host }: SimulatedProcess,
    name: Rescue,
    { waitingFor, workflow, id }: InstanceSummary,
    by: string,
    number: number,
  ): Promise<unknown> {
    const { world, family, database, contracts } = this.simulation;
    const handle = client[workflow].get(id);
    const { random } = world;
    const held = waitingFor.filter(({ kind }) => kind === 'held');
    if (name === 'retry') return handle.retry({ by });
    if (name === 'giveUp') return handle.giveUp({ by, step: random.pick(held)?.[random.pick(['key', 'step'])] });
    if (name === 'supply') {
      const step = random.pick(held.filter((wait) => wait.name))?.key;
      const [signature] = contracts.find(([newest]) => newest.name === workflow);
      const output = { call: -number, n: random.between(0, 99) };
      return host.supply([{ ...signature, version: 2 }, signature], { id, output, by, step });
    }
    const input = { token: by, key: random.between(0, 2), n: random.between(0, 99), rounds: 0 };
    if (name === 'restart') return handle.restart({ by, ...(random.chance(0.5) && { input }) });
    const { positions } = family.find((outline) => outline.name === workflow);
    const reached = JSON.parse(database.byId.get(id)?.row.details ?? '{}').progress?.reached ?? [];
    const steps = reached.filter(
      (step) => positions.has(step) && !positions.get(step).cleanUp && !step.endsWith('Got'),
    );
    return handle.retry({ by, from: (random.chance(0.8) && random.pick(steps)) || 'charge' });
  }
}
