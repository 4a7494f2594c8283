import type { Run } from '../core/run.js';
import { toBare } from '../core/values.js';
import { type DataType, toPayload } from '../data/data-type.js';

export type StateTypes<State> = { readonly [Name in keyof State]: DataType<State[Name]> };

/** An object whose fields check what they are given, and publish it with the instance. */
export function createState<State extends object>(run: Run, types: StateTypes<State>, initial: State): State {
  const state: State = Object.create(null);
  for (const name of Object.keys(types) as (keyof State & string)[]) {
    let current: unknown;
    Object.defineProperty(state, name, {
      enumerable: true,
      get: () => current,
      set(value: unknown) {
        const stored = toPayload(types[name], value, `state.${name}`, run.limits);
        run.state = { ...run.state, [name]: stored };
        current = toBare(stored);
      },
    });
    state[name] = initial[name];
  }
  return state;
}
