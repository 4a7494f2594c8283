import { readFileSync } from 'node:fs';
import { build } from '../../support/build.js';

export type Project = Awaited<ReturnType<typeof build>>;

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

/** The same workflow, in a time that a test can wait. */
const hurried = (text: string) =>
  text.replace(/(timeout|sleep): \d+d/g, '$1: 500ms').replace('delay: 5s', 'delay: 50ms');

const built = new Map<string, Promise<Project>>();

/** Onboarding, Approval and the workflows in fixtures/engines/scenarios.yaml, with another file from there. */
export function buildScenarios(extra = 'scenarios.yaml'): Promise<Project> {
  const project =
    built.get(extra) ??
    build({
      'onboarding.yaml': hurried(read('cases/run/onboarding/onboarding.yaml')),
      'approval.yaml': hurried(read('cases/run/approval/approval.yaml')),
      'scenarios.yaml': read('fixtures/engines/scenarios.yaml'),
      [extra]: read(`fixtures/engines/${extra}`),
    });
  built.set(extra, project);
  return project;
}
