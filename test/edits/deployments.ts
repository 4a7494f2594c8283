/** The ways in which an edit reaches production. */
import { parseAllDocuments } from 'yaml';
import type { Random } from '../simulation/random.js';
import { type Build, build, type Files, toYaml } from './build.js';
import { type Definitions, markAfter } from './definitions.js';
import { anything, Editor, type Effect, fromHistory, nothing } from './kinds/edit.js';
import { edits } from './kinds/index.js';
import type { Tally } from './tally.js';
import { Values } from './values.js';

export type Route =
  'released' | 'unreleased' | 'version raised' | 'frozen file edited' | 'frozen file replaced' | 'rolled back';

/** Joins the kinds of edits that go into one build. */
export const together = ' + ';

export interface Deployment {
  readonly kind: string;
  readonly route: Route;
  readonly build: Build;
  /** Whether the build held it against a release of every workflow, and had nothing against it. */
  readonly isAccepted: boolean;
  readonly effect: Effect;
  /** How far each workflow must have come for the edit to lie in its past. */
  readonly marks: readonly { workflow: string; passed: number }[];
  /** The frozen files that the next edit finds. */
  readonly frozen: Files;
}

export interface Project {
  readonly definitions: Definitions;
  readonly frozen: Files;
}

/** Makes an edit and builds it. Gives `undefined` if it does not apply, or if its author gives up on an error. */
export async function deploy(
  project: Project,
  { kind, route, name }: { kind: string; route: Route; name: string },
  random: Random,
  tally: Tally,
): Promise<Deployment | undefined> {
  const definitions = structuredClone(project.definitions);
  const isReleased = Object.values(definitions.workflows).every((workflow) => pathOf(workflow) in project.frozen);
  const frozen = { ...project.frozen };
  const values = new Values(random, name);
  const workflows = Object.values(definitions.workflows);
  const paths = workflows.map(pathOf);

  let edited = definitions;
  let save = () => {};
  if (route === 'frozen file edited') {
    const path = random.pick(Object.keys(frozen).filter((each) => random.chance(0.3) || each.includes('Main')));
    if (!path) return undefined;
    const [document, ...others] = parseAllDocuments(frozen[path]).map((each) => each.toJS());
    // A frozen file runs only once the definition has moved on.
    if (paths.includes(path)) definitions.workflows[document.workflow].version++;
    edited = { shared: document, workflows: { [document.workflow]: document } };
    save = () => (frozen[path] = [document, ...others].map(toYaml).join('---\n'));
  }
  const effect = combined(kind.split(together), new Editor(edited, values));
  if (!effect) return undefined;
  save();
  const marks = effect.affects === 'anything' ? [] : effect.affects.map((step) => markAfter(edited, step));
  if (route === 'version raised') {
    for (const workflow of workflows) if (pathOf(workflow) in frozen && random.chance(0.7)) workflow.version++;
    if (workflows.every((workflow) => paths.includes(pathOf(workflow)))) route = 'released';
  }

  let built = await build(definitions, frozen);
  const refused = 'errors' in built ? built.errors.filter(({ code }) => code === 'released-version-changed') : [];
  const isOnlyRefused = 'errors' in built && refused.length === built.errors.length;
  const label = kind.includes(together) ? 'several at once' : kind;
  tally.add(`edit made: ${label}`);
  if (route === 'released' && isReleased) tally.add(`edit ${'errors' in built ? 'refused' : 'accepted'}: ${label}`);
  if (isOnlyRefused) {
    route = route === 'frozen file edited' ? route : random.pick(['version raised', 'frozen file replaced']);
    for (const workflow of workflows.filter((each) => refused.some(({ message }) => names(message, each.workflow)))) {
      if (route === 'frozen file replaced') delete frozen[pathOf(workflow)];
      else workflow.version++;
    }
    built = await build(definitions, frozen);
  }
  if ('errors' in built) {
    tally.add(`build failed: ${built.errors[0].code}`);
    return undefined;
  }

  tally.add(`route: ${route}`);
  const isAccepted = isReleased && (route === 'released' || route === 'version raised');
  const releases = route !== 'unreleased' && random.chance(0.85);
  return { kind, route, build: built, isAccepted, effect, marks, frozen: releases ? built.release() : built.frozen };
}

/** The build from before the last of the `line`, as an old worker has it during a rolling deploy. */
export function rollBack(first: Build, line: readonly Deployment[]): Deployment {
  const { build } = line.at(-2) ?? { build: first };
  const effect = { ...anything, ...(line.some((each) => each.effect.isFromHistory) && fromHistory) };
  return { kind: 'none', route: 'rolled back', build, isAccepted: false, effect, marks: [], frozen: build.frozen };
}

function combined(kinds: readonly string[], editor: Editor): Effect | undefined {
  const effects = kinds.flatMap((kind) => edits[kind](editor) ?? []);
  if (kinds.length === 1 || effects.length === 0) return effects[0];
  // One edit may replace the steps that another has named.
  const isNothing = effects.every(({ affects }) => affects.length === 0);
  return Object.assign({}, ...effects, isNothing ? nothing : anything);
}

function names(message: string, workflow: string): boolean {
  return message.includes(`of ${workflow} `);
}

function pathOf({ workflow, version }: Definitions['shared']): string {
  return `released/${workflow}.v${version}.yaml`;
}
