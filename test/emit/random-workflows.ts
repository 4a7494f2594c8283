// biome-ignore-all lint/suspicious/noThenProperty: these objects are steps
import fc from 'fast-check';

type Step = Record<string, unknown>;

interface Place {
  readonly depth: number;
  /** Names that hold a string or nothing. */
  readonly names: readonly string[];
  readonly variables: readonly string[];
  readonly inLoop: boolean;
  readonly inCleanUp: boolean;
}

/** Steps that are well formed, though they may read a value that is absent there. It nests every construct. */
export function randomSteps(seed: number): Step[] {
  const dice = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 600 });
  let thrown = 0;
  let count = 0;
  const below = (limit: number) => dice[thrown++ % dice.length] % limit;
  const pick = <T>(options: readonly T[]) => options[below(options.length)];

  const list = (place: Place): Step[] => {
    const here = { ...place, depth: place.depth + 1 };
    const steps: Step[] = [];
    for (let left = place.depth > 2 ? 1 : 1 + below(3); left > 0; left--) steps.push(...step(here));
    return steps;
  };

  const use = (name: string): Step => ({ call: 'text', with: `\${ ${name.replace('?.', '.')}.trim() }` });

  /** It adds the names that it binds to `place`. */
  const step = (place: { -readonly [Key in keyof Place]: Place[Key] }): Step[] => {
    const before = { ...place };
    const name = pick(place.names);
    const absent = `${name} == null`;
    const target = pick(place.variables);
    const jumps = place.inCleanUp
      ? []
      : place.inLoop
        ? [{ break: null }, { continue: null }, { return: null }]
        : [{ return: null }];
    const loop = { ...before, inLoop: true };
    const simple: (() => Step[])[] = [
      () => [{ if: absent, ...pick([{ fail: 'absent' }, ...jumps]) }],
      () => [{ if: `!(${absent})`, ...use(name) }],
      () => [{ if: absent, fail: 'absent' }, ...step(place), use(name)],
      () => [{ if: `!(${absent})`, then: [...list(before), use(name)] }],
      () => [{ set: { [target]: pick(['a', null, `\${ ${name} ?? null }`]) } }],
      () => [{ set: { [target]: 'a' } }, ...step(place), use(target)],
      () => [{ sleep: `${1 + below(3)}s` }],
      () => [{ call: 'flaky' }],
      () => {
        const bound = `v${count++}`;
        place.names = [...place.names, bound];
        if (below(2) === 0) return [{ call: 'maybe', as: bound }];
        place.variables = [...place.variables, bound];
        return [{ let: { [bound]: '${ null as string | null }' } }];
      },
    ];
    const nested: (() => Step[])[] = [
      () => [{ if: absent, then: list(before), else: list(before) }],
      () => [
        { switch: "${ random() < 0.5 ? 'gold' : 'silver' }", cases: { gold: list(before), silver: list(before) } },
      ],
      () => [{ [pick(['parallel', 'race'])]: { a: list(before), b: list(before) } }],
      () => [{ forEach: `i${count++}`, in: [1, 2], concurrency: pick([1, 1, 2]), do: list(loop) }],
      () => [{ while: `workflow.stepCount < 12 && ${absent}`, do: [{ sleep: '1s' }, ...list(loop)] }],
      () => {
        const inside = { ...place, depth: place.depth + 1 };
        const body = [...step(inside), ...step(inside)];
        Object.assign(place, { names: inside.names });
        return [{ [pick(['do', 'saga'])]: body }];
      },
    ];
    const steps = pick(place.depth > 3 || below(2) === 0 ? simple : nested)();
    const [only] = steps;
    if (
      steps.length > 1 ||
      place.depth > 3 ||
      !['do', 'saga', 'parallel', 'race', 'call', 'forEach'].some((kind) => kind in only)
    )
      return steps;

    const cleanUp = { ...before, inLoop: false, inCleanUp: true };
    const modifiers: (() => Step)[] = [
      () => ({ timeout: '2s' }),
      () => ({ timeout: '2s', onTimeout: list(before) }),
      () => ({ catch: list(before) }),
      () => ({ catch: { ActivityFailed: list(before) } }),
      () => ({ finally: list(cleanUp) }),
      () => ({ retry: { attempts: 2 } }),
      () => ({ compensate: list({ ...cleanUp, variables: ['state.owner'] }) }),
      () => ('if' in only ? {} : { if: 'input.count > 0' }),
    ];
    for (let left = below(3); left > 0; left--) Object.assign(only, pick(modifiers)());
    return steps;
  };

  const names = ['x', 'state.owner', 'input.note', 'input.address?.zip'];
  const start = { depth: 0, names, variables: ['x', 'state.owner'], inLoop: false, inCleanUp: false };
  return [{ let: { x: '${ null as string | null }' } }, ...list(start), ...list({ ...start, depth: 1 })];
}
