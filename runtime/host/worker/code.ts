import { transactionalActivities } from '../../activities/transactional.js';
import type { WorkerSettings } from '../../activities/worker-settings.js';
import type { Signature } from '../../data/declarations.js';
import { covers } from '../../data/fingerprint.js';
import type { Search } from '../../data/search.js';
import type { Workflow } from '../../workflow/program.js';

/** The definitions that one worker runs. */
export class Code {
  /** The names of its workflows. */
  readonly names: readonly string[];
  readonly hasSeveralActivities: boolean;
  /** The activities that declare `progress` in any version. */
  readonly reporting: ReadonlySet<string>;
  /** Whether any of its workflows has a request or waits by key. */
  readonly usesRecords: boolean;
  readonly transactional: ReadonlySet<string>;
  /** Of the workflows in its build that have one, whether or not it runs them. */
  readonly searches = new Map<string, Search>();
  private readonly versions = new Map<string, Workflow[]>();

  constructor(private readonly settings: WorkerSettings) {
    const { workflows } = settings;
    for (const workflow of workflows) {
      const { name } = workflow.signature;
      this.versions.set(name, [...this.versionsOf(name), workflow]);
    }
    for (const { signature } of settings.program.workflows) {
      if (signature.search) this.searches.set(signature.name, signature.search);
    }
    this.names = [...this.versions.keys()];
    this.usesRecords = workflows.some(({ signature }) =>
      signature.events.some((event) => event.reply ?? event.isKeyed),
    );
    const activities = workflows.flatMap((workflow) => workflow.activities);
    this.hasSeveralActivities = new Set(activities.map(({ name }) => name)).size > 1;
    const all = settings.program.workflows.flatMap((workflow) => workflow.activities);
    this.reporting = new Set(all.flatMap(({ name, progress }) => (progress ? name : [])));
    this.transactional = transactionalActivities(settings.program);
  }

  get all(): readonly Workflow[] {
    return this.settings.workflows;
  }

  runs(workflow: string): boolean {
    return this.versions.has(workflow);
  }

  versionsOf(workflow: string): readonly Workflow[] {
    return this.versions.get(workflow) ?? [];
  }

  /** Whether no turn of the workflow can hang. */
  isBounded(workflow: string): boolean {
    return this.versionsOf(workflow).every(({ isBounded }) => isBounded);
  }

  /** Changes with any edit of the workflow. */
  buildOf(workflow: string): string {
    return this.versionsOf(workflow)
      .map(({ fingerprint }) => fingerprint)
      .join(' ');
  }

  /** The definition that a run on `fingerprint` would go on under, with no need to check its past. */
  covering(workflow: string, fingerprint: string): Workflow | undefined {
    return this.versionsOf(workflow).find((version) => covers(version, fingerprint));
  }

  /** Of any workflow in its build, whether or not it runs it. */
  signaturesOf(workflow: string): Signature[] {
    const versions = this.versions.get(workflow) ?? this.settings.program.workflows;
    return versions.map(({ signature }) => signature).filter(({ name }) => name === workflow);
  }
}
