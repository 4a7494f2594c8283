import type { ListFilter } from '../../client/engine.js';
import { indexedFilters } from '../../client/list-filter.js';
import { NotSupported } from '../../client/not-supported.js';
import { quote } from '../../client/options.js';
import type { Workflow } from '../../workflow/program.js';

const plainEvents = 'Use plain events, or';

/** What a step does, and what would do in its place. */
const deeds = {
  requests: ['takes a request', plainEvents],
  ask: ['uses ask', plainEvents],
  key: ['waits by key', plainEvents],
  hold: ['has whenExhausted: hold', 'Let the step fail, or use'],
} as const;

/** Answers, the waits for keys and held steps are kept in wfc's own store, which these engines do not have. */
export function refuseStoredFeatures(engine: string, workflows: readonly Workflow[]): void {
  for (const { signature, features } of workflows) {
    if (signature.search) {
      throw new NotSupported(
        `${engine} cannot run ${signature.name}: it has a search. Remove that, or use sqlite() or postgres().`,
      );
    }
    for (const [feature, [deed, remedy]] of Object.entries(deeds)) {
      const step = features?.[feature as keyof typeof deeds];
      if (step === undefined) continue;
      throw new NotSupported(
        `${engine} cannot run version ${signature.version} of ${signature.name}: the step ${quote(step)} ${deed}. ` +
          `${remedy} sqlite() or postgres().`,
      );
    }
  }
}

export function refuseStoredFilters(engine: string, filter: ListFilter = {}): void {
  const name = [...indexedFilters, 'version' as const].find((each) => filter[each] !== undefined);
  if (name) throw new NotSupported(`${engine} does not support the filter ${name}. Only sqlite() and postgres() do.`);
}
