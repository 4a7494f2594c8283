import type { RequestAnswer } from '../../runtime/client/engine.js';
import { isRefusal } from '../../runtime/client/refusals.js';
import type { Act, Target } from './callers.js';
import type { Story } from './checks/requests.js';
import type { SimulatedProcess } from './process.js';
import type { Simulation } from './simulation.js';

interface Asker {
  readonly process: SimulatedProcess;
  readonly story: Story;
  /** When its time is up. */
  readonly until: number;
}

const timeouts = [1, 10, 60, 300, 2000, 30_000, 3_600_000, 3_600_000];

/** The callers of `ask` and `askOrStart`. */
export class Askers {
  /** By token, the calls that have a requestId, and so may be made again at any time. */
  readonly repeatable = new Map<string, (process: SimulatedProcess, timeout?: number) => Promise<void>>();
  private readonly waiting = new Set<Asker>();

  constructor(private readonly simulation: Simulation) {}

  /** With an `order`, it is `askOrStart`. */
  prepare({ id, workflow }: Target, letter: { id: string }, order: object | undefined, hasId: boolean): Act {
    const { world, ledger } = this.simulation;
    const { random } = world;
    const name = random.pick(['Quote', 'Quote', 'quote', 'Count']);
    const mayExpire = hasId && random.chance(0.2);
    const madeUp = `auto-00000000-0000-4000-8000-${letter.id.slice(1).padStart(12, '0')}`;
    const requestId = mayExpire ? madeUp : hasId ? letter.id : undefined;
    const act = async (process: SimulatedProcess, timeout = random.pick(timeouts)): Promise<void> => {
      const options = { requestId, timeout };
      const story = Object.assign(ledger.requests.asked(letter.id, id), { mayExpire: mayExpire || !hasId });
      const asker = { process, story, until: world.now + options.timeout };
      const wasThere = story.arrivedIn !== undefined;
      const client = process.client[workflow];
      this.waiting.add(asker);
      try {
        const call = order
          ? client.askOrStart(id, name, letter, order, options)
          : client.get(id).ask(name, letter, options);
        this.answered(asker, await call.then((output) => ({ status: 'Replied', output }), answerIn));
      } catch (error) {
        if (process.isStopping) return;
        const isUntrue = isRefusal(error) && (story.attempts === 1 ? story.arrivedIn : wasThere);
        const claim = 'a request that was made is answered, and not refused';
        world.check(!isUntrue || ledger.requests.wasForgotten(story), 'requests', claim, story.id, error);
        throw error;
      } finally {
        this.waiting.delete(asker);
      }
    };
    if (hasId) this.repeatable.set(letter.id, act);
    return act;
  }

  /** For when no instance is owed a turn. */
  async checkAnswered(): Promise<void> {
    const { world, ledger } = this.simulation;
    const owed = [...this.waiting].filter(({ story, until }) => until <= world.now || !ledger.requests.isOpen(story));
    const left = (): Asker[] => owed.filter((asker) => asker.process.isAlive && this.waiting.has(asker));
    // A poll, and the rest that follows a failed batch.
    for (let waited = 0; waited < 2500 && left().length > 0; waited += 500) await world.runFor(500);
    const ids = left().map(({ story }) => story.id);
    world.check(ids.length === 0, 'progress', 'ask() answers once its request is settled, or its time is up', ids);
  }

  private answered({ story, until }: Asker, answer: RequestAnswer): void {
    const { world, ledger } = this.simulation;
    const isEarly = answer.status === 'TimedOut' && world.now < until && story.attempts === 1 && !world.hasStepped;
    world.check(!isEarly, 'requests', 'no request times out early', story.id, until);
    ledger.requests.told(story, answer);
  }
}

function answerIn(thrown): RequestAnswer {
  const { name, error, taken } = thrown;
  if (name === 'RequestTimeout') return { status: 'TimedOut', taken };
  if (name === 'RequestFailed') return { status: 'Failed', error, taken };
  throw thrown;
}
