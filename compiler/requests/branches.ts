import type { Branch, Step } from '../model/step.js';
import { stepsIn } from '../model/walk.js';
import { namesChangedIn, namesSetIn } from './names.js';
import {
  type Exits,
  excuse,
  exitsBy,
  forget,
  isAlike,
  learn,
  merge,
  mergeExits,
  type Path,
  type Paths,
  standings,
} from './paths.js';
import { only } from './values.js';
import type { Place, Walk } from './walk.js';

interface Walked {
  readonly name: string;
  readonly exits: Exits;
  /** The names that the other branches set. */
  readonly setByOthers: ReadonlySet<string>;
}

/** Each branch is walked by itself, from each path, so that what it did to the request can be told from what it found. */
export function throughBranches(
  walk: Walk,
  step: Step,
  branches: readonly Branch[],
  endsWith: 'all' | 'first',
  paths: Paths,
  place: Place,
): Exits {
  const { ledger } = walk;
  const lists = branches.map(({ steps }) => steps);
  const changed = namesChangedIn(lists);
  // A branch that is cancelled may still set a name as it cleans up.
  const cleansUp = [...stepsIn(lists)].some((inner) => inner.finally ?? inner.compensate);
  const sets = lists.map((steps) => namesSetIn([steps]));
  const isBesideReply = place.isBesideReply || ledger.isAnsweredIn(lists);

  const from = (start: Path): Exits => {
    const walked = branches.map(({ name, steps }, index): Walked => {
      const setByOthers = new Set(sets.flatMap((names, other) => (other === index ? [] : [...names])));
      const shared = new Set([...place.shared, ...setByOthers]);
      const exits = walk.list(steps, forget([start], shared), { ...place, shared, isBesideReply, starts: new Map() });
      return { name: name.value, exits, setByOthers };
    });
    const leaving = ({ exits, setByOthers }: Walked, name: keyof Exits): Paths =>
      cleansUp || endsWith === 'all' ? forget(exits[name], setByOthers) : exits[name];
    return exitsBy((name) => {
      if (name === 'abort') return forget(merge(...walked.map(({ exits }) => exits.abort)), changed);
      if (name === 'next' && endsWith === 'all') {
        const ends = walked.map((branch) => leaving(branch, name));
        return ends.reduce((one, other) => joined(one, other, start, walk, place), forget([start], changed));
      }
      const ways = walked.flatMap((first) => {
        if (first.exits[name].length === 0) return [];
        const others = walked.flatMap((other) => (other === first ? [] : other.exits.abort));
        const won = ledger.alongside(others, [start], leaving(first, name));
        const all = ledger.mark(step, merge(won, forget(cancelledAmong(others, [start]), changed)));
        const winner = name === 'next' ? step.as?.value : undefined;
        return winner ? learn(all, (known) => known.narrow({ key: winner, names: [winner] }, only(first.name))) : all;
      });
      return merge(ways);
    });
  };
  const exits = mergeExits(...paths.map(from));
  return exitsBy((name) => forget(exits[name], place.shared));
}

/** The requests that cancelled branches had taken themselves, which pass to their owner. */
export function cancelledAmong(aborted: Paths, before: Paths): Paths {
  return excuse(aborted.filter((path) => path.taking && !before.some((start) => isAlike(path, start))));
}

/** The paths on which two branches, which both began with `start`, have ended. */
function joined(ones: Paths, others: Paths, start: Path, { ledger }: Walk, place: Place): Paths {
  const pairs = ones.flatMap((one) =>
    others.flatMap((other) => {
      const known = one.known.forget(place.shared).and(other.known.forget(place.shared));
      if (!known) return [];
      const acting = [one, other].filter((path) => !isAlike(path, start));
      const [first = other, second] = acting.toSorted((a, b) => rankOf(b) - rankOf(a));
      // Both have taken one, and a reply answers only the last.
      if (second?.standing === 'owed' && !place.isUnwinding) ledger.close([first], second.taking);
      return [{ ...first, known, entered: first.taking ? one.entered | other.entered : 0n }];
    }),
  );
  return merge(pairs);
}

function rankOf({ standing }: Path): number {
  return standings.indexOf(standing);
}
