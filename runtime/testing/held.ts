import type { Engine, InstanceDescription } from '../client/engine.js';
import { InstanceNotFound } from '../data/errors.js';

/** The instance if it is `Held`, or else one that is, among the children that it waits for at any depth. */
export async function findHeld(engine: Pick<Engine, 'describe'>, id: string): Promise<InstanceDescription | undefined> {
  // A set is read to its end, so this also reaches what is added on the way.
  const ids = new Set([id]);
  for (const each of ids) {
    const found = await engine.describe({ id: each }).catch((error) => {
      if (!(error instanceof InstanceNotFound)) throw error;
    });
    if (found?.status === 'Held') return found;
    for (const { kind, name } of found?.waitingFor ?? []) if (kind === 'child' && name !== undefined) ids.add(name);
  }
  return undefined;
}

/** "at ship[3] (ActivityFailed: the carrier is down)". */
export function describeHold({ waitingFor, error }: InstanceDescription): string {
  const [first, ...others] = waitingFor.filter(({ kind }) => kind === 'held');
  const more = others.length > 0 ? ` and ${others.length} more` : '';
  return `at ${first?.key ?? error?.step}${more} (${error?.name}: ${error?.message})`;
}
