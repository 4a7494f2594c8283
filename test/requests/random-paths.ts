/** Random workflows that take the request `R` and reply to it, wherever chance puts those steps. */
import type { Data } from '../edits/definitions.js';
import { thenOf } from '../edits/step-writer.js';
import type { Random } from '../simulation/random.js';

interface Scope {
  readonly depth: number;
  /** What may be tested of the names that are visible. */
  readonly conditions: readonly string[];
  readonly inLoop?: boolean;
  readonly mayJump: boolean;
  readonly inUndo?: boolean;
}

const always = ['flag', '!flag', 'state.on', '!state.on', "patched('p')", "!patched('p')", 'random() < 0.5'];

/** In one that `isCalm`, no step fails or is cancelled, as long as no call fails. */
export function randomPaths(random: Random, isCalm: boolean): Data {
  let names = 0;
  const maybe = (chance: number, keys: () => Data) => (random.chance(chance) ? keys() : {});
  const condition = (scope: Scope): string => {
    const one = () => random.pick(scope.conditions.length > 0 && random.chance(0.7) ? scope.conditions : always);
    return random.chance(0.8) ? one() : `!(${one()}) ${random.pick(['&&', '||'])} ${one()}`;
  };

  function list(outer: Scope, most = 3): Data[] {
    let scope = { ...outer, depth: outer.depth + 1 };
    return Array.from({ length: random.between(1, most) }, () => {
      const step = modified(bare(scope), scope);
      scope = { ...scope, conditions: [...scope.conditions, ...conditionsAfter(step)] };
      return step;
    });
  }

  function bare(scope: Scope): Data {
    const name = `n${++names}`;
    const kind = random.weighted({
      ...{ wait: 4, reply: 6, call: 3, set: 2, fail: isCalm ? 0 : 1 },
      ...(scope.mayJump && { jump: scope.inLoop ? 2 : 0.5 }),
      ...(scope.depth < 3 && {
        if: 2,
        switch: 1,
        do: 2,
        loop: 2,
        parallel: 1,
        race: isCalm ? 0 : 2,
        serve: isCalm ? 0 : 2,
      }),
    });
    const beside = { ...scope, mayJump: scope.mayJump && !isCalm };
    switch (kind) {
      case 'wait':
        return { wait: random.pick(['R', ['R', 'E'], ['R', 'E'], 'E']), as: name };
      case 'reply':
        return { reply: 'R' };
      case 'call':
        return { call: 'work' };
      case 'set': {
        const target = scope.inUndo ? 'state.on' : random.pick(['flag', 'state.on']);
        return { set: { [target]: random.pick([true, false, `\${ ${condition(scope)} }`]) } };
      }
      case 'fail':
        return { if: condition(scope), fail: 'no' };
      case 'jump':
        return { if: condition(scope), [random.pick(scope.inLoop ? ['break', 'continue'] : ['return'])]: null };
      case 'if':
        return thenOf(
          condition(scope),
          list(scope),
          maybe(0.5, () => ({ else: list(scope) })),
        );
      case 'switch':
        return { switch: `\${ ${condition(scope)} ? 'a' : 'b' }`, cases: { a: list(scope, 2) }, else: list(scope, 1) };
      case 'do':
        return { [random.pick(['do', 'saga'])]: list(scope) };
      case 'serve':
        return serving(scope);
      case 'loop': {
        if (random.chance(0.3))
          return { while: condition(scope), do: [...list({ ...scope, inLoop: true }), { call: 'work' }] };
        const concurrency = random.pick([1, 2]);
        return {
          forEach: name,
          in: [1, 2],
          concurrency,
          do: list({ ...(concurrency > 1 ? beside : scope), inLoop: true }),
        };
      }
      default:
        return { [kind]: { a: list(beside), b: list(beside) }, ...(kind === 'race' && { as: name }) };
    }
  }

  /** A loop in which an error cuts a request off from its reply, and a timeout replies. */
  function serving(scope: Scope): Data {
    const between = random.chance(0.5) ? list({ ...scope, depth: 3 }, 1) : [];
    const round = { do: [{ wait: 'R' }, { call: 'work' }, ...between, { call: 'work' }, { reply: 'R' }] };
    const ends = { timeout: '1s', onTimeout: [{ reply: 'R' }], catch: random.pick([[], [{ call: 'work' }]]) };
    const concurrency = random.pick([1, 1, 2]);
    return { forEach: `n${++names}`, in: [1, 2, 3, 4], concurrency, do: [{ ...round, ...ends }] };
  }

  function modified(step: Data, scope: Scope): Data {
    if ('break' in step || 'continue' in step || 'return' in step || 'fail' in step) return step;
    const mayWait = !step.reply && !step.set;
    const inner = { ...scope, depth: scope.depth + 1 };
    const cleanUp = { ...inner, mayJump: false };
    const often = scope.depth < 4 ? 1 : 0;
    return {
      ...maybe(step.reply ? 0.5 : 0.1, () => ({ if: condition(scope) })),
      ...step,
      ...maybe(0.15 * often, () => ({ catch: list(inner, 2) })),
      ...maybe(mayWait && !isCalm ? 0.2 * often : 0, () => ({ timeout: '1s', onTimeout: list(inner, 1) })),
      ...maybe(mayWait && !step.wait ? 0.1 : 0, () => ({ retry: { attempts: 2, only: ['ActivityFailed', 'Failed'] } })),
      ...maybe(0.08 * often, () => ({ finally: list(cleanUp, 2) })),
      ...maybe(0.1 * often, () => ({ compensate: list({ ...cleanUp, inUndo: true }, 2) })),
    };
  }

  const scope = { depth: 0, conditions: [], mayJump: true };
  const first = { wait: random.pick(['R', ['R', 'E']]), as: 'first' };
  const after = { ...scope, conditions: conditionsAfter(first) };
  return {
    workflow: 'W',
    activities: { work: null },
    events: { E: null, Flip: null },
    requests: { R: null },
    state: { on: { type: 'boolean', initial: false } },
    handlers: { Flip: [{ set: { 'state.on': '${ !state.on }' } }] },
    steps: [
      { let: { flag: false } },
      ...(!isCalm && random.chance(0.25) ? [serving(scope)] : []),
      ...(random.chance(0.5) ? [first, ...list(after, 4)] : list(scope, 4)),
    ],
    ...maybe(0.2, () => ({ catch: list({ ...scope, depth: 3, conditions: [] }, 2).filter(isWithoutFlag) })),
  };
}

function isWithoutFlag(step: Data): boolean {
  return !JSON.stringify(step).includes('flag');
}

function conditionsAfter({ as, race, wait }: Data): string[] {
  if (!as) return [];
  if (race) return [`${as} === 'a'`, `${as} !== 'a'`, `${as} === 'b'`];
  const isBound = [`${as} !== undefined`, `${as} === undefined`];
  if (!Array.isArray(wait)) return [...isBound, `${as} == null`];
  return [`${as}?.name === 'R'`, `${as}?.name !== 'R'`, `${as}?.name === 'E'`, `!${as}`, ...isBound];
}
