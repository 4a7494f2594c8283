/** Where in a named queue a call or an instance belongs. */
import { toBare } from '../../core/values.js';
import { type DataType, fitToType } from '../../data/data-type.js';
import type { QueueUse } from '../../data/declarations.js';
import { InvalidData } from '../../data/errors.js';
import type { Json } from '../../data/json.js';
import type { Place } from '../../stores/queue-tables.js';
import type { Lender, QueueEntry } from '../instance/details.js';
import type { Instance } from '../instance/instance.js';
import { keyId, loanId } from './ids.js';

/** An activity, or a workflow's signature. */
export interface Queued {
  readonly name: string;
  readonly input?: DataType;
  readonly queue?: QueueUse;
}

/**
 * `newest` names the queue, and is often `own` itself. An input of an older version that its key cannot read goes by that
 * version's key, or else with all others that have none. Throws `InvalidData`.
 */
export function entryOf(newest: Queued, queue: QueueUse, own: Queued, input: Json): QueueEntry {
  if (newest === own) return evaluate(own.name, queue, input);
  try {
    if ('value' in fitToType(newest.input, input)) return evaluate(own.name, queue, input);
  } catch (error) {
    if (!own.queue?.isFrozen && own.queue) throw error;
  }
  return evaluate(own.name, own.queue?.name === queue.name ? own.queue : { name: queue.name }, input);
}

function evaluate(user: string, use: QueueUse, stored: Json): QueueEntry {
  const { name } = use;
  const input = use.key || use.priority ? toBare(stored) : null;
  const refuse = (part: string, why: string, cause?: unknown): InvalidData =>
    new InvalidData(`The ${part} of ${user} in the queue ${name} ${why}`, { cause });
  const partOf = (part: 'key' | 'priority'): unknown => {
    try {
      return use[part]?.(input);
    } catch (cause) {
      throw refuse(part, `cannot be worked out for this input. ${Object(cause).message}`, cause);
    }
  };
  const key = use.key ? partOf('key') : '';
  const priority = use.priority ? partOf('priority') : 0;
  if (typeof key !== 'string') throw refuse('key', 'is not a string');
  if (typeof priority !== 'number' || !(Math.abs(priority) <= Number.MAX_SAFE_INTEGER)) {
    throw refuse('priority', `must be a number between -2^53 and 2^53, and is ${priority}`);
  }
  return { name, key: keyId(key), priority: priority + 0 };
}

/** The name under which it has its own slot, and lends it. */
export function holderName({ details, firstRunId }: Instance): string {
  return details.queue?.holder ?? firstRunId;
}

/** The instances whose slots its calls and its children may use, the nearest first. */
export function lendersBelow(instance: Instance): readonly Lender[] | undefined {
  const { queue, lenders } = instance.details;
  if (queue?.status !== 'held') return lenders;
  const { name, key } = queue;
  const others = lenders?.filter((lender) => lender.name !== name || lender.key !== key) ?? [];
  return [{ name, key, instance: holderName(instance) }, ...others];
}

export function placeOf({ name, key, priority }: QueueEntry, lenders: readonly Lender[] | undefined): Place {
  const ofQueue = lenders?.find((lender) => lender.name === name);
  const ofKey = lenders?.find((lender) => lender.name === name && lender.key === key);
  return { queue: name, key, priority, loan: ofQueue ? loanId([ofQueue.instance, ofKey?.instance ?? null]) : null };
}
