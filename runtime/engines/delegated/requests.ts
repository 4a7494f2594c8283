import { NotSupported } from '../../client/not-supported.js';
import { quote } from '../../client/options.js';
import type { Workflow } from '../../workflow/program.js';

const deeds = { requests: 'takes a request', ask: 'uses ask', key: 'waits by key' } as const;

/** Answers and the waits for keys are kept in wfc's own store, which these engines do not have. */
export function refuseRequestsAndKeys(engine: string, workflows: readonly Workflow[]): void {
  for (const { signature, features } of workflows) {
    for (const [feature, deed] of Object.entries(deeds)) {
      const step = features?.[feature as keyof typeof deeds];
      if (step === undefined) continue;
      throw new NotSupported(
        `${engine} cannot run version ${signature.version} of ${signature.name}: the step ${quote(step)} ${deed}. ` +
          'Use plain events, or sqlite() or postgres().',
      );
    }
  }
}
