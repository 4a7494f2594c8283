/** An instance's held steps, found without the workflow's code. */
import { quote } from '../../client/options.js';
import { firstKeyOf, placeOf } from '../../core/retry-plan.js';
import { InvalidData } from '../../data/errors.js';
import type { Batch } from '../batch/batch.js';
import { isRescued } from '../instance/holds.js';
import type { Instance } from '../instance/instance.js';

export interface NamedStep {
  readonly step: string;
  readonly key: string;
}

const mostNamed = 5;

/** Oldest first, and none that a call has been accepted for. The row shows only the first hundred. */
export async function heldSteps(batch: Batch, instance: Instance): Promise<NamedStep[]> {
  const { details } = instance;
  const shown = (details.waitingFor ?? []).flatMap(({ kind, step, key = step }) =>
    kind === 'held' ? { step, key } : [],
  );
  if (shown.length === details.held?.count) return shown;
  const open = new Map<string, NamedStep>();
  for await (const events of batch.historyOf(instance)) {
    for (const event of events) {
      if (event.type === 'StepHeld') open.set(event.key, { step: event.step, key: event.key });
      else if (event.type === 'HoldEnded') open.delete(event.key);
      else if (event.type === 'Retried') open.clear();
    }
  }
  return [...open.values()].filter(({ step, key }) => !isRescued(details, step) && !isRescued(details, key));
}

/** Those that `name` means: a step's id or a key. There is at least one. */
export function named(steps: readonly NamedStep[], name: string | undefined, state: string): NamedStep[] {
  const exact = steps.filter(({ key, step }) => key === name && key !== step);
  const fits = ({ step, key }: NamedStep): boolean => [undefined, step, firstKeyOf(key), placeOf(key)].includes(name);
  const found = exact.length > 0 ? exact : steps.filter(fits);
  if (found.length > 0) return found;
  throw new InvalidData(`${quote(name ?? '')} is not ${state}. That is ${listOf(steps.map(({ key }) => key))}`);
}

export function listOf(names: readonly string[]): string {
  const rest = names.length > mostNamed ? ` and ${names.length - mostNamed} more` : '';
  return names.slice(0, mostNamed).map(quote).join(', ') + rest;
}
