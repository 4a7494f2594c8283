import type { Steps } from '../core/fiber.js';
import { Group } from '../core/group.js';
import type { StepSite } from '../core/operation.js';

/** Branches by name, in document order. */
export type Branches = Readonly<Record<string, () => Steps<unknown>>>;

export type BranchResults<All extends Branches> = {
  [Name in keyof All]: All[Name] extends () => Steps<infer Result> ? Result : never;
};

export function* parallel<All extends Branches>(site: StepSite, branches: All): Steps<BranchResults<All>> {
  const results: [string, unknown][] = [];
  yield* groupOf(site, branches, (name, value) => results.push([name, value])).join();
  return Object.fromEntries(results) as BranchResults<All>;
}

export function* race<All extends Branches>(site: StepSite, branches: All): Steps<keyof All & string> {
  let winner = '';
  const group = groupOf(site, branches, (name) => {
    winner = name;
    group.stop();
  });
  yield* group.join();
  return winner;
}

function groupOf(site: StepSite, branches: Branches, finished: (name: string, value: unknown) => void): Group<unknown> {
  const entries = Object.entries(branches);
  return new Group(site.run.scheduler, site.fiber, {
    count: entries.length,
    width: entries.length,
    *branch(index) {
      const body = entries[index]?.[1];
      return body && (yield* body());
    },
    finished: (index, value) => finished(entries[index]?.[0] ?? '', value),
  });
}
