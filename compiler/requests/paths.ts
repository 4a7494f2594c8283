import type { Token } from '../model/source.js';
import type { Step } from '../model/step.js';
import type { Known } from './known.js';

/** In rising order of what it asks of the steps that follow. One that is `excused` is held, but needs no reply. */
export const standings = ['untaken', 'answered', 'excused', 'owed'] as const;

/** All the ways to one place on which a request has the same standing, from the same taking. */
export interface Path {
  readonly standing: (typeof standings)[number];
  /** While it is held: its name in the wait that took it, or in its handler. */
  readonly taking?: Token | undefined;
  readonly known: Known;
  /** While it is held: the steps entered since, one bit for each. */
  readonly entered: bigint;
  /** The last of those, on one of the ways. */
  readonly last?: Step | undefined;
}

export type Paths = readonly Path[];

export function isAlike(one: Path, other: Path): boolean {
  return one.standing === other.standing && one.taking === other.taking;
}

/** Ways are kept apart only by what became of the request, so their number does not grow with that of the conditions. */
export function merge(...all: readonly (Paths | undefined)[]): Paths {
  const merged: Path[] = [];
  for (const path of all.flatMap((paths) => paths ?? [])) {
    const index = merged.findIndex((other) => isAlike(path, other));
    const first = merged[index];
    if (first) merged[index] = { ...first, known: first.known.or(path.known), entered: first.entered | path.entered };
    else merged.push(path);
  }
  return merged;
}

/** Whether merging `others` into `paths` would add nothing. */
export function covers(paths: Paths, others: Paths): boolean {
  return others.every((other) => {
    const path = paths.find((one) => isAlike(one, other));
    return path?.known.followsFrom(other.known) && (path.entered | other.entered) === path.entered;
  });
}

/** Drops those that cannot be taken. */
export function learn(paths: Paths, change: (known: Known) => Known | undefined): Paths {
  return paths.flatMap((path) => {
    const known = change(path.known);
    return known ? [{ ...path, known }] : [];
  });
}

export function forget(paths: Paths, ...sets: readonly ReadonlySet<string>[]): Paths {
  return learn(paths, (known) => sets.reduce((left, names) => left.forget(names), known));
}

export function excuse(paths: Paths): Paths {
  return merge(paths.map((path) => (path.standing === 'owed' ? { ...path, standing: 'excused' } : path)));
}

/** An error and a cancellation are one `abort`, which any `catch` or `onTimeout` may stop, or let pass. */
export const exitNames = ['next', 'afterLoop', 'nextIteration', 'end', 'newRun', 'abort'] as const;

export type ExitName = (typeof exitNames)[number];

/** The paths that leave some steps, by the way in which they do. */
export type Exits = Readonly<Record<ExitName, Paths>>;

export function exitsBy(paths: (name: ExitName) => Paths | undefined): Exits {
  return Object.fromEntries(exitNames.map((name) => [name, paths(name) ?? []])) as Record<ExitName, Paths>;
}

export function mergeExits(...all: readonly Partial<Exits>[]): Exits {
  return exitsBy((name) => merge(...all.map((exits) => exits[name])));
}
