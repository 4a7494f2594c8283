import { listOf, quote } from '../../../runtime/data/words.js';
import { error, warning } from '../rule.js';

export interface Released {
  readonly workflow: string;
  /** The number of the released version. */
  readonly released: number;
  /** Where that version is frozen. */
  readonly file: string;
}

/** How to get the effect of a refused edit within the released version. */
const remedies = {
  'added-step': "put each new step under a patch: `if: patched('name')`",
  'removed-step': "keep the removed step, and retire it with `if: ${ !patched('name') }`",
  'moved-step':
    "leave the step where it was, with `if: ${ !patched('name') }`, and copy it to its new place with `if: patched('name')`",
  'other-step':
    "write `if: patched('name')`, with the new form of the step under `then` and the released one under `else`",
  value: "keep the released value for the runs that have passed it: `${ patched('name') ? new : old }`",
  'added-condition': "let the runs that have passed it through: `${ !patched('name') || condition }`",
  'removed-condition': "keep the condition for the runs that have passed it: `${ patched('name') || condition }`",
  'declared-variable': "declare the new variable in a `let` of its own, under `if: patched('name')`",
  'added-undo': "put every step of the new undo under a patch: `if: patched('name')`",
  'added-handler': 'give the handler a new event',
  'patch-first': "ask for the patch first, in a condition of its own step: `patched('name') && condition`",
  'released-patch': 'leave each value that asks for a released patch as it was, and ask for it in no other',
  exchange:
    "to change the order of these steps, write `if: patched('name')` where the first one stands, with the new order " +
    'under `then` and the released one under `else`; to give one of them a value like that of another, write ' +
    "`${ patched('name') ? new : old }`",
  'removed-retry': 'keep `retry`, with `attempts: 1`',
  'default-id': 'give each new step an `id` and keep the others in their order, so that no default id moves',
  'written-id': 'keep the id that the step was released with',
  'race-name': 'keep the name, which a released expression reads through the `as` of the race',
  'key-order': 'keep the released order',
  'narrowed-type': 'let the type take all that it took: it may get wider, and gain optional fields',
  type: 'keep the released type, and add only optional fields to it',
  'state-type':
    'let the type take all that it held: it may get wider, and gain optional fields, though in a `$jsonSchema` only ' +
    'beside `additionalProperties: false`',
  'child-output':
    'let the output take all that its older versions give: a new field is accepted if it is optional (`name?: type`)',
  keep: 'keep it as it was released, even if nothing new uses it',
  none: undefined,
};

export type Remedy = keyof typeof remedies;

/** What a frozen parent or sender cannot get from the other workflow. */
export type Misfit = 'missing' | 'input' | 'output' | 'event';

export interface Changed extends Released {
  readonly changes: readonly string[];
  /** One for each change. */
  readonly remedies: readonly Remedy[];
  readonly breaksCallers: readonly string[];
  /** The patches that the frozen file holds. */
  readonly patches: readonly string[];
}

const mostChangesShown = 5;
const mostRemediesShown = 3;

function summary(changes: readonly string[]): string {
  const more = changes.length - mostChangesShown;
  return changes.slice(0, mostChangesShown).join('; ') + (more > 0 ? `; and ${more} more` : '');
}

function helpFor({ released, remedies: kinds, file, patches }: Changed): string {
  const raise = `raise the version (\`version: ${released + 1}\`), so that running instances stay on version ${released}`;
  const ways = [...new Set(kinds)].map((kind) => remedies[kind]);
  // One change that only a new version allows is enough to need one.
  if (ways.includes(undefined)) return raise;
  const text = ways.slice(0, mostRemediesShown).join('; and ');
  const isNameTaken = patches.length > 0 && text.includes("'name'");
  return `${raise}, or ${text}${isNameTaken ? `, with a new name: ${file} already holds ${listOf(patches.map(quote), 'and')}` : ''}`;
}

function waysToKeep(misfit: Misfit, other: string): string {
  const beside = `or put the new form in a workflow with another name, and keep ${other} as it was`;
  return {
    missing: `restore the definition of ${other}, or a frozen file of it`,
    input: `let the input take all that it took, or keep the frozen file of a version of ${other} that does`,
    output: `keep what the type had and add new fields beside it, ${beside}`,
    event: `keep the event or request as it was and add a new one beside it, ${beside}`,
  }[misfit];
}

export const compatCodes = {
  'released-version-changed': error((d: Changed) => {
    const forCallers = d.breaksCallers.map((change) => `${change}, which breaks callers`);
    const changes = [...d.changes.filter((change) => !d.breaksCallers.includes(change)), ...forCallers];
    return {
      message: `version ${d.released} of ${d.workflow} is released, but ${summary(changes)}`,
      help: helpFor(d),
    };
  }),

  'breaks-frozen-version': error((d: Released & { step: string; other: string; change: string; misfit: Misfit }) => ({
    message: `${d.change}, which breaks step ${quote(d.step)} of version ${d.released} of ${d.workflow}`,
    help: `${waysToKeep(d.misfit, d.other)}; or delete ${d.file}, once \`wfc versions\` says that nothing needs it`,
  })),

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

  'event-not-taken': warning((d: Released & { event: string }) => ({
    message: `version ${d.released} of ${d.workflow} cannot take this ${quote(d.event)}, so sending it to an instance of that version raises InvalidData`,
    help: `catch InvalidData here, or delete ${d.file} once \`wfc versions\` says that nothing needs it`,
  })),

  'reply-not-read': warning((d: Released & { event: string; step: string }) => ({
    message: `version ${d.released} of ${d.workflow} may give a reply to ${quote(d.event)} that step ${quote(d.step)} cannot read, which would stall it`,
    help: `let the types take what that version gives, as an optional field does; or delete ${d.file} once \`wfc versions\` says that nothing needs it`,
  })),

  'version-skipped': warning((d: { workflow: string; version: number }) => ({
    message: `${d.workflow} has version ${d.version}, but version ${d.version - 1} has no frozen file, so any instance of it would stall`,
    help: `if version ${d.version - 1} was deployed, run \`wfc recover\` to write its file; if not, \`wfc release\` ends this warning`,
  })),

  'patched-in-loop': warning((d: { patch: string; within: 'loop' | 'handler' }) => ({
    message:
      `patch ${quote(d.patch)} keeps its first answer for the rest of the run, so an instance that has been here ` +
      `before takes it in no later ${d.within === 'loop' ? 'round of this loop' : 'call of this handler'}`,
    help: 'such an instance takes it after its next `continueAsNew`; remove the patch when you next raise the version',
  })),
};
