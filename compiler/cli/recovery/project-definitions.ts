import type { DefinitionUse } from '../../../runtime/client/engine.js';
import { covers, type Fingerprinted } from '../../../runtime/data/fingerprint.js';
import { definitionOf, identityOf } from '../../compat/lineage.js';
import { type Definition, declarationsOf } from '../../compat/uses.js';
import { type Lineage, type Project, recoveredLast } from '../../model/project.js';

export interface ProjectDefinition extends Definition, Fingerprinted {
  readonly kind: 'current' | 'frozen' | 'recovered';
  /** `null` for a current definition. */
  readonly file: string | null;
}

/** What a project holds of each workflow. It needs only parsing, so it answers while the definitions have a mistake. */
export class ProjectDefinitions {
  private readonly byName = new Map<string, ProjectDefinition[]>();

  constructor({ current, released }: Project) {
    const declarations = declarationsOf(current);
    for (const workflow of current.workflows) this.add({ workflow, declarations }, 'current', null);
    for (const release of recoveredLast(released)) {
      this.add(definitionOf(release), release.isRecovered ? 'recovered' : 'frozen', release.file, release.lineage);
    }
  }

  all(): ProjectDefinition[] {
    return [...this.byName.values()].flat();
  }

  /** The current one first, and recovered ones last. */
  of(workflow: string, version?: number | null): ProjectDefinition[] {
    const all = this.byName.get(workflow) ?? [];
    return version === undefined ? all : all.filter((each) => each.workflow.version === version);
  }

  current(workflow: string): ProjectDefinition | undefined {
    return this.of(workflow).find(({ kind }) => kind === 'current');
  }

  /** Those that a run on this fingerprint can go on under, in the order in which a worker tries them. */
  covering({ workflow, version, fingerprint, stalled }: DefinitionUse): ProjectDefinition[] {
    if (fingerprint === null) return [];
    const covering = this.of(workflow, version).filter((each) => covers(each, fingerprint));
    if (stalled === 0) return covering;
    return covering.sort((a, b) => Number(b.fingerprint === fingerprint) - Number(a.fingerprint === fingerprint));
  }

  private add(definition: Definition, kind: ProjectDefinition['kind'], file: string | null, lineage?: Lineage): void {
    // Few of a large project's fingerprints are ever asked for.
    let identity: Fingerprinted | undefined;
    const identify = (): Fingerprinted => (identity ??= identityOf(definition, lineage));
    const { workflow, declarations } = definition;
    const added: ProjectDefinition = {
      workflow,
      declarations,
      kind,
      file,
      get fingerprint() {
        return identify().fingerprint;
      },
      get accepts() {
        return identify().accepts;
      },
    };
    this.byName.set(workflow.name.value, [...this.of(workflow.name.value), added]);
  }
}

/** Whether any instance may still need the definition. */
export function isInUse({ unfinished, retryable }: Pick<DefinitionUse, 'unfinished' | 'retryable'>): boolean {
  return unfinished + retryable > 0;
}
