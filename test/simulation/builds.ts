import type { Program, Workflow } from '../../runtime/workflow/program.js';
import type { Deploy } from './deploys.js';

/**
 * What a worker may have been deployed with:
 * - `first` has version 1, and `second` versions 1 and 2.
 * - `edited` has a step inserted in version 1, and `narrowed` a version 1 whose types refuse every event.
 */
export type Build = 'first' | 'second' | 'edited' | 'narrowed';

const versions = new WeakMap<Workflow, Workflow[]>();

/** Only its durations depend on the version, so the first part of its fingerprint stays. */
export function atVersion(workflow: Workflow, version: number): Workflow {
  if (!versions.has(workflow)) versions.set(workflow, []);
  const made = versions.get(workflow);
  const fingerprint = `${workflow.fingerprint.slice(0, -1)}${version}`;
  made[version] ??= { ...workflow, fingerprint, signature: { ...workflow.signature, version } };
  return made[version];
}

export function programOf(build: Build, workflows: readonly Workflow[], deploy: Deploy): Program {
  const older = workflows.map({ edited, narrowed }[build] ?? ((workflow: Workflow) => atVersion(workflow, 1)));
  const newer = build === 'first' ? [] : workflows.map((workflow) => atVersion(workflow, 2));
  const queues = deploy && Object.entries(deploy).map(([name, settings]) => ({ name, ...settings }));
  return { workflows: [...newer, ...older], queues, moduleUrl: '' };
}

/** Whether the build has the very code that an instance on this version needs. */
export function fits(build: Build, version: number | null): boolean {
  if (version === 1) return build === 'first' || build === 'second';
  return version === null || build !== 'first';
}

function edited(workflow: Workflow): Workflow {
  return {
    ...workflow,
    fingerprint: `x${workflow.fingerprint.slice(1)}`,
    *body($, input) {
      yield* $.step('inserted').sleep('1s');
      return yield* workflow.body($, input);
    },
  };
}

export function narrowed(workflow: Workflow): Workflow {
  const payload = { problem: () => 'it has the old shape', trim: (value) => value };
  const events = workflow.signature.events.map((event) => ({ ...event, payload }));
  return {
    ...workflow,
    fingerprint: `y${workflow.fingerprint.slice(1)}`,
    signature: { ...workflow.signature, events },
  };
}
