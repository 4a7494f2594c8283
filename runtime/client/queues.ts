/** The calls on queues. An engine takes any name, so a wrong one is refused here. */
import { brand } from '../data/brand.js';
import type { QueueDeclaration } from '../data/declarations.js';
import type { Engine, QueueDescription } from './engine.js';
import { checkBy, checkOptions, checkText, quote } from './options.js';
import type { ByOption } from './types.js';

/** Neither the database nor the build has a queue of this name. */
export class QueueNotFound extends Error {
  override readonly name = 'QueueNotFound';
}
brand(QueueNotFound, 'QueueNotFound');

export interface QueueClient {
  /** In order of name. */
  list(): Promise<QueueDescription[]>;
  /** Nothing more starts in the queue, on any worker, until `resume`. Resolves once that is durable. */
  pause(name: string, options?: ByOption): Promise<void>;
  resume(name: string, options?: ByOption): Promise<void>;
}

const mostNamesShown = 20;
const unused = { paused: false, running: 0, waiting: 0, oldestSince: null, oldestWait: null };

/** With `declared`, a build's queues count even before the database knows them. */
export function createQueueClient(engine: Engine, declared: readonly QueueDeclaration[] = []): QueueClient {
  async function change(call: 'pause' | 'resume', name: string, options: ByOption = {}): Promise<void> {
    checkOptions(options, call, ['by']);
    const by = options.by === undefined ? undefined : checkBy(options.by);
    await engine[`${call}Queue`]({ name: await knownQueue(engine, declared, name), by });
  }

  return {
    list: () => listQueues(engine, declared),
    pause: (name, options) => change('pause', name, options),
    resume: (name, options) => change('resume', name, options),
  };
}

export async function knownQueue(
  engine: Engine,
  declared: readonly QueueDeclaration[] | undefined,
  given: string,
): Promise<string> {
  const name = checkText(given, "A queue's name");
  if (declared?.some((queue) => queue.name === name)) return name;
  const names = (await listQueues(engine, declared)).map((queue) => queue.name);
  if (names.includes(name)) return name;
  const shown = names.slice(0, mostNamesShown).join(', ') + (names.length > mostNamesShown ? ', …' : '');
  throw new QueueNotFound(`There is no queue ${quote(name)}. ${shown ? `The queues are ${shown}` : 'None is known'}`);
}

async function listQueues(engine: Engine, declared: readonly QueueDeclaration[] = []): Promise<QueueDescription[]> {
  const queues = new Map<string, QueueDescription>();
  for (const { name, ...limits } of declared) queues.set(name, { name, limits, ...unused });
  for (const queue of await engine.queues()) queues.set(queue.name, queue);
  return [...queues.values()].sort((one, other) => (one.name < other.name ? -1 : 1));
}
