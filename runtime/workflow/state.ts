import type { Run } from '../core/run.js';
import type { StateField } from '../core/state-checksums.js';
import { fitAsRecorded, toBare } from '../core/values.js';
import type { DataType } from '../data/data-type.js';
import { missingFields } from '../data/difference.js';
import { InvalidData } from '../data/errors.js';
import { type Json, toJson } from '../data/json.js';
import { currentSite, evaluated, raisingAsRecorded, validated } from './editable.js';

export type StateTypes<State> = { readonly [Name in keyof State]: DataType<State[Name]> };

/** An object whose fields check what they are given, and publish it with the instance. */
export function createState<State extends object>(run: Run, types: StateTypes<State>, initial: State): State {
  const state: State = Object.create(null);
  const names = Object.keys(types) as (keyof State & string)[];
  const site = currentSite(run);
  // All are evaluated before any is checked, as the fields of one object would be.
  const given = names.map((name) =>
    raisingAsRecorded(site, `initial ${name}`, () => ({ value: evaluated(run, initial[name], `state.${name}`) })),
  );

  for (const [index, name] of names.entries()) {
    const subject = `state.${name}`;
    let current: unknown;
    let field: StateField | undefined;
    const publish = (stored: Json): void => {
      field ??= run.checksums.add(name);
      run.assign(field, stored);
      current = toBare(stored);
    };
    Object.defineProperty(state, name, {
      enumerable: true,
      get() {
        if (current !== undefined) return current;
        throw new InvalidData(`${subject} was added after this run began, and its initial value fails for this input`);
      },
      set: (value: unknown) => publish(validated(currentSite(run), subject, types[name], value, subject)),
    });

    // Where this fails on replay and did not then, the field is new. It stays without a value until it is set.
    // What became of a new field is recorded, since a later edit may widen its type.
    const first = given[index];
    const [key, unset] = [`${site.key}:${subject}`, `${site.key}:unset ${name}`];
    if (run.values.valueAt(unset)) continue;
    raisingAsRecorded(site, subject, () => {
      if (!first) return;
      const json = toJson(first.value, subject, run.limits);
      const { value, problem } = fitAsRecorded(run.values, key, types[name], json);
      if (problem !== undefined) throw new InvalidData(`${subject} does not fit its type: ${problem}`);
      if (run.values.areKnown && value !== json && !run.values.valueAt(key)) {
        run.values.record({ type: 'ValueRecorded', key, dropped: missingFields(json, value) });
      }
      if (!run.values.errorAt(key)) publish(value);
    });
    if (current === undefined) run.values.record({ type: 'ValueRecorded', key: unset });
  }
  return state;
}
