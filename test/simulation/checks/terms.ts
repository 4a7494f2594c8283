import type { Commit } from '../database.js';
import type { Simulation } from '../simulation.js';

/** What the index says of an instance is true, and it leaves out only the stage and the steps of one that a worker has. */
export function checkTerms({ world, database }: Simulation, { changes }: Commit): void {
  for (const write of changes.writes) {
    const { row, terms, payloads } = database.byKey.get(write.row.key);
    const { stage, error, waitingFor = [], moreSteps = [], search } = JSON.parse(database.whole(row.details));
    const steps = [error?.step, ...waitingFor.map(({ step }) => step), ...moreSteps].filter(Boolean);
    for (const [field, texts] of Object.entries({ stage: [stage], error: [error?.name], step: steps })) {
      const expected = [...new Set(texts)].flatMap((text) => JSON.stringify(text) ?? []).sort();
      const stored = terms.get(field)?.toSorted() ?? [];
      const mayLack = field !== 'error' && row.owner !== null && stored.length === 0;
      world.check(mayLack || String(stored) === String(expected), 'index', `its ${field} is indexed`, row, stored);
    }
    if (!search) continue;
    const { token } = JSON.parse(database.whole(payloads.get('input')));
    const { nudges } = JSON.parse(database.whole(payloads.get('state') ?? '{}'));
    const expected = [token, nudges === undefined ? undefined : `n${nudges}`];
    const stored = ['.token', '.nudges'].map((field) => terms.get(field)?.[0]?.slice(1));
    const isPlain = /^[\w-]*$/.test(token);
    world.check(!isPlain || String(stored) === String(expected), 'index', 'its search values are current', row, stored);
  }
}
