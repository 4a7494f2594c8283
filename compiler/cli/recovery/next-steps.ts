import { counted } from '../../../runtime/cli/terminal.js';
import type { DefinitionUse } from '../../../runtime/client/engine.js';
import { listOf } from '../../../runtime/data/words.js';
import { type Definition, usedBy } from '../../compat/uses.js';
import type { Sources } from '../../model/sources.js';
import { shellWord } from '../paths.js';
import type { Choice } from './choose.js';
import type { RecoveredFile } from './files.js';
import type { ProjectDefinition, ProjectDefinitions } from './project-definitions.js';

export interface Situation {
  readonly choice: Choice;
  readonly files: readonly RecoveredFile[];
  /** As they were before `files`. */
  readonly project: ProjectDefinitions;
  readonly sources: Sources;
  readonly flags: string;
  /** Whether any instance is stalled whose own definition the project has, or is about to have. */
  readonly hasStalled: boolean;
}

/** What is left to do once the files are written, in order. */
export async function nextSteps(situation: Situation): Promise<string[]> {
  const { choice, files, project, flags, hasStalled } = situation;
  const command = (...words: string[]): string => `"wfc ${words.map(shellWord).join(' ')}${flags}"`;
  const steps = stepsForMissing(choice);
  if (files.length === 0 && !hasStalled) return steps;

  const currents = [...new Set(files.map(({ use }) => use.workflow))].flatMap((name) => project.current(name) ?? []);
  const tooLow = currents.filter((current) => highestOf(current, files) > current.workflow.version);
  for (const current of tooLow) {
    const { name } = current.workflow;
    const highest = Math.max(
      highestOf(current, files),
      ...project.of(name.value).map(({ workflow }) => workflow.version),
    );
    steps.push(
      `Write \`version: ${highest + 1}\` for ${name.value} in ${name.span.file}: version ${highest} was deployed, ` +
        'and a version never goes down.',
    );
  }
  const errors = await countErrors(situation, tooLow.length);
  if (errors > 0) steps.push(`Mend the ${errors === 1 ? 'error' : 'errors'} that ${command('check')} reports.`);

  const unreleased = currents.filter((current) => tooLow.includes(current) || !isReleased(current, project));
  if (unreleased.length > 0) {
    const release = command('release', ...unreleased.map(({ workflow }) => workflow.name.value));
    steps.push(
      `Run ${release}, so that the current ${unreleased.length > 1 ? 'versions are' : 'version is'} frozen too.`,
    );
  }

  const had = new Set(project.all().flatMap(functionsOf));
  const lacking = [...new Set(files.flatMap(({ definition }) => functionsOf(definition)))].filter(
    (name) => !had.has(name),
  );
  if (lacking.length > 0) {
    const [noun, pronoun] = lacking.length > 1 ? ['functions', 'them'] : ['function', 'it'];
    steps.push(
      `Bring back the activity ${noun} ${listOf(lacking, 'and')}, which the project no longer declares: no worker starts without ${pronoun}.`,
    );
  }

  const mayBeStalled = hasStalled || files.some(({ reason }) => reason === 'candidate');
  const then = mayBeStalled ? ' A stalled instance goes on by itself once a worker has its definition.' : '';
  steps.push(`Run ${command('build')}, commit, and deploy.${then}`);
  const retryable = files.reduce((sum, { use }) => sum + use.retryable, 0);
  if (retryable > 0) steps.push(`After that, "wfc retry" can take on the ${counted(retryable, 'failed instance')}.`);
  return steps;
}

export function instancesOf({ unfinished, stalled, retryable }: DefinitionUse): string {
  return [
    unfinished > 0 && `${counted(unfinished, 'unfinished instance')}${stalled > 0 ? ` (${stalled} stalled)` : ''}`,
    retryable > 0 && `${counted(retryable, 'failed instance')} that can be retried`,
  ]
    .filter(Boolean)
    .join(' and ');
}

function stepsForMissing({ lost, lostChildren, doubtful }: Choice): string[] {
  const restore = (what: string): string => `Restore ${what} from version control into released/: no worker saved it.`;
  return [
    ...lost.map((use) =>
      use.version === null
        ? restore(`a version of ${use.workflow} that takes the input of ${instancesOf(use)}`)
        : restore(`version ${use.version} of ${use.workflow}, for ${instancesOf(use)},`),
    ),
    ...lostChildren.map(({ parent, child }) =>
      restore(`the ${child} that ${parent.workflow} version ${parent.version} needs`),
    ),
    ...doubtful.map(
      ({ workflow, version, stalled }) =>
        `Run "wfc replay" for the ${counted(stalled, 'stalled instance')} of ${workflow} version ${version} with no ` +
        'fingerprint. If it finds a stall, that definition must come from version control: the project has all that workers saved.',
    ),
  ];
}

function highestOf({ workflow }: ProjectDefinition, files: readonly RecoveredFile[]): number {
  return Math.max(...files.map(({ use }) => (use.workflow === workflow.name.value ? use.version : 0)));
}

function isReleased({ workflow }: ProjectDefinition, project: ProjectDefinitions): boolean {
  return project.of(workflow.name.value, workflow.version).some(({ kind }) => kind === 'frozen');
}

/** The activities that it calls and that need a function. */
function functionsOf(definition: Definition): string[] {
  return usedBy(definition).activities.flatMap(({ name, http }) => (http ? [] : name.value));
}

/** Those that a build would report, but for the versions that are known to be too low. */
async function countErrors({ files, sources }: Situation, tooLow: number): Promise<number> {
  const { compile } = await import('../../compile.js');
  const texts = new Map([...sources.files, ...files.map(({ path, text }) => [path, text] as const)]);
  const { diagnostics } = await compile({ ...sources, files: texts });
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  return errors.length - Math.min(tooLow, errors.filter(({ code }) => code === 'version-too-low').length);
}
