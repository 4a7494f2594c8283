/** Which saved definitions a project needs. */
import type { DefinitionUse, Engine } from '../../../runtime/client/engine.js';
import { listInstances } from '../../../runtime/client/paging.js';
import { InstanceNotFound } from '../../../runtime/data/errors.js';
import { covers } from '../../../runtime/data/fingerprint.js';
import type { Json } from '../../../runtime/data/json.js';
import type { Definition } from '../../compat/uses.js';
import { acceptsInput, canStandFor, childrenOf } from './inputs.js';
import { isInUse, type ProjectDefinitions } from './project-definitions.js';
import { isSaved, readSaved, type SavedDefinition, type SavedUse } from './saved-definitions.js';

/**
 * - `instances`: they are on it.
 * - `candidate`: instances with no fingerprint may be on it, or can begin on it.
 * - `child`: a recovered definition runs it or sends to it.
 * - `current`: it is the current one, whose version may have to be raised.
 */
export type Reason = 'instances' | 'candidate' | 'child' | 'current';

export interface Chosen {
  readonly use: SavedUse;
  readonly definition: SavedDefinition;
  readonly reason: Reason;
}

export interface LostChild {
  readonly parent: SavedUse;
  readonly child: string;
}

export interface Choice {
  readonly chosen: readonly Chosen[];
  /** Instances that need a definition which neither the project nor the database has. */
  readonly lost: readonly DefinitionUse[];
  readonly lostChildren: readonly LostChild[];
  /** Stalled instances with no fingerprint, for which the database has nothing that the project lacks. */
  readonly doubtful: readonly DefinitionUse[];
}

/** `wanted` is the part of `uses` whose instances are to be helped. */
export async function chooseDefinitions(
  engine: Engine,
  project: ProjectDefinitions,
  uses: readonly DefinitionUse[],
  wanted: readonly DefinitionUse[],
): Promise<Choice> {
  const chooser = new Chooser(engine, project, uses);
  const inUse = newestFirst(wanted.filter(isInUse));
  for (const use of inUse) if (use.fingerprint !== null) await chooser.forFingerprint(use);
  for (const use of inUse) if (use.fingerprint === null && use.version !== null) await chooser.forVersion(use);
  for (const use of inUse) if (use.version === null) await chooser.forFirstTurn(use);
  // The list grows while it is read, so children's children are reached too.
  for (const { use, definition } of chooser.chosen) {
    await chooser.forCurrent(use);
    for (const child of childrenOf(definition)) await chooser.forChild(use, child);
  }
  return chooser;
}

function newestFirst<Use extends DefinitionUse>(uses: readonly Use[]): Use[] {
  const timeOf = ({ savedAt }: Use): number => (savedAt === null ? 0 : Date.parse(savedAt));
  return uses.toSorted((a, b) => (b.version ?? 0) - (a.version ?? 0) || timeOf(b) - timeOf(a));
}

class Chooser implements Choice {
  readonly chosen: Chosen[] = [];
  readonly lost: DefinitionUse[] = [];
  readonly lostChildren: LostChild[] = [];
  readonly doubtful: DefinitionUse[] = [];
  private readonly texts = new Map<SavedUse, SavedDefinition>();

  constructor(
    private readonly engine: Engine,
    private readonly project: ProjectDefinitions,
    private readonly uses: readonly DefinitionUse[],
  ) {}

  /** A stalled instance gets its very own, in case it was one that covers it that stalled it. */
  async forFingerprint(use: DefinitionUse): Promise<void> {
    const covering = this.covering(use);
    const hasItsOwn = covering.some(({ fingerprint }) => fingerprint === use.fingerprint);
    if (use.stalled > 0 ? hasItsOwn : covering.length > 0) return;
    if (!isSaved(use)) {
      if (covering.length === 0) this.lost.push(use);
      return;
    }
    const { fingerprint } = await this.read(use);
    if (!covering.some((each) => each.fingerprint === fingerprint)) await this.choose(use, 'instances');
  }

  /** Nothing says which definition of its version such a run began on. */
  async forVersion(use: DefinitionUse): Promise<void> {
    const { workflow, version, stalled } = use;
    if (stalled === 0 && this.project.of(workflow, version).length > 0) return;
    for (const saved of this.savedOf(workflow)) {
      // Such a run has no record of what an edit could change, so even an accepted one may have stalled it.
      const held = this.covering(saved).filter(({ fingerprint }) => stalled === 0 || fingerprint === saved.fingerprint);
      if (saved.version === version && held.length === 0) await this.choose(saved, 'candidate');
    }
    if (this.chosenOf(workflow).some((each) => each.use.version === version)) return;
    (this.project.of(workflow, version).length > 0 ? this.doubtful : this.lost).push(use);
  }

  /** An instance stalls before its first turn if no version takes its input. Where one is gone, a pending instance may be about to. */
  async forFirstTurn(use: DefinitionUse): Promise<void> {
    const { workflow } = use;
    const versions = new Set(this.held(workflow).map((each) => each.workflow.version));
    const isGone = versions.size === 0 || this.savedOf(workflow).some(({ version }) => !versions.has(version));
    if (use.stalled === 0 && !isGone) return;
    let [unfinished, stalled] = [0, 0];
    const filter = { workflow, status: isGone ? (['Pending', 'Stalled'] as const) : (['Stalled'] as const) };
    for await (const { id, version, status } of listInstances(this.engine, filter)) {
      const input = version === null ? await this.inputOf(id) : undefined;
      if (input === undefined || (await this.find(workflow, (each) => acceptsInput(each, input), 'candidate')))
        continue;
      unfinished++;
      if (status === 'Stalled') stalled++;
    }
    if (unfinished > 0) this.lost.push({ ...use, unfinished, stalled });
  }

  async forChild(parent: SavedUse, child: Definition): Promise<void> {
    const name = child.workflow.name.value;
    if (!(await this.find(name, (each) => canStandFor(each, child), 'child')))
      this.lostChildren.push({ parent, child: name });
  }

  /** Beside or below a recovered version, the current one is likely to be raised, which would lose it in turn. */
  async forCurrent({ workflow, version }: SavedUse): Promise<void> {
    const current = this.project.current(workflow);
    if (!current || current.workflow.version > version) return;
    const mayBeOnIt = (use: DefinitionUse): boolean =>
      use.fingerprint === null
        ? use.unfinished + use.retryable > use.stalled
        : isInUse(use) && covers(current, use.fingerprint);
    const ofVersion = this.uses.filter((use) => use.workflow === workflow && use.version === current.workflow.version);
    if (!ofVersion.some(mayBeOnIt)) return;

    const copies = newestFirst(ofVersion.filter(isSaved)).filter(({ fingerprint }) => covers(current, fingerprint));
    const copy = copies.find(({ fingerprint }) => fingerprint === current.fingerprint) ?? copies[0];
    if (copy && this.covering(copy).every((each) => each === current)) await this.choose(copy, 'current');
  }

  /** Whether a definition that `fits` is held, or else could be chosen. */
  private async find(workflow: string, fits: (definition: Definition) => boolean, reason: Reason): Promise<boolean> {
    if (this.held(workflow).some(fits)) return true;
    for (const use of this.savedOf(workflow)) {
      if (!fits(await this.read(use))) continue;
      await this.choose(use, reason);
      return true;
    }
    return false;
  }

  private async inputOf(id: string): Promise<Json | undefined> {
    try {
      return (await this.engine.describe({ id })).input as Json;
    } catch (error) {
      if (error instanceof InstanceNotFound) return undefined;
      throw error;
    }
  }

  private held(workflow: string): Definition[] {
    return [...this.project.of(workflow), ...this.chosenOf(workflow).map(({ definition }) => definition)];
  }

  private covering(use: DefinitionUse): { readonly fingerprint: string }[] {
    const chosen = this.chosenOf(use.workflow).map(({ definition }) => definition);
    return [
      ...this.project.covering(use),
      ...chosen.filter((each) => use.fingerprint && covers(each, use.fingerprint)),
    ];
  }

  private chosenOf(workflow: string): Chosen[] {
    return this.chosen.filter(({ use }) => use.workflow === workflow);
  }

  private savedOf(workflow: string): SavedUse[] {
    return newestFirst(this.uses.filter((use) => use.workflow === workflow).filter(isSaved));
  }

  private async choose(use: SavedUse, reason: Reason): Promise<void> {
    this.chosen.push({ use, definition: await this.read(use), reason });
  }

  private async read(use: SavedUse): Promise<SavedDefinition> {
    const definition = this.texts.get(use) ?? (await readSaved(this.engine, use));
    this.texts.set(use, definition);
    return definition;
  }
}
