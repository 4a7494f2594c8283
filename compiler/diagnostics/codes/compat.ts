import { error, warning } from '../rule.js';
import { listOf, quote } from '../words.js';

export interface Released {
  readonly workflow: string;
  /** The number of the released version. */
  readonly released: number;
  /** Where that version is frozen. */
  readonly file: string;
}

export interface Changed extends Released {
  readonly changes: readonly string[];
  readonly breaksCallers: readonly string[];
  /** The patches that the frozen file holds. */
  readonly patches: readonly string[];
}

const mostChangesShown = 5;

function summary(changes: readonly string[]): string {
  const more = changes.length - mostChangesShown;
  return changes.slice(0, mostChangesShown).join('; ') + (more > 0 ? `; and ${more} more` : '');
}

export const compatCodes = {
  'released-version-changed': error((d: Changed) => {
    const forCallers = d.breaksCallers.map((change) => `${change}, which breaks callers`);
    const changes = [...d.changes.filter((change) => !d.breaksCallers.includes(change)), ...forCallers];
    const taken = `, with a new name: ${d.file} already holds ${listOf(d.patches.map(quote), 'and')}`;
    return {
      message: `version ${d.released} of ${d.workflow} is released, but ${summary(changes)}`,
      help:
        `raise the version (\`version: ${d.released + 1}\`), so that running instances stay on version ${d.released}, ` +
        `or keep what was released and put new steps under \`if: patched('name')\`${d.patches.length > 0 ? taken : ''}`,
    };
  }),

  'version-too-low': error((d: Released & { version: number }) => ({
    message: `${d.workflow} has version ${d.version}, but version ${d.released} is released, and new instances would run that`,
    help: `write \`version: ${d.released + 1}\`, even to go back to older steps; if version ${d.released} was never deployed, delete ${d.file}`,
  })),

  'duplicate-release': error((d: Released) => ({
    message: `version ${d.released} of ${d.workflow} is also frozen in ${d.file}`,
    help: 'keep the one that was deployed, and delete the other',
  })),

  'breaks-callers': warning((d: Released & { change: string }) => ({
    message: `${d.change}, which breaks callers of version ${d.released} of ${d.workflow}`,
    help: `rebuild and deploy the callers too, and keep ${d.file} until they are all deployed`,
  })),
};
