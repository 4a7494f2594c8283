import type { Run } from '../core/run.js';
import { StateField } from '../core/state-field.js';
import { fitAsRecorded, toBare } from '../core/values.js';
import type { DataType } from '../data/data-type.js';
import { missingFields } from '../data/difference.js';
import { InvalidData } from '../data/errors.js';
import { type Json, toJson } from '../data/json.js';
import { currentSite, evaluated, raisingAsRecorded, validated } from './editable.js';
import { additionIn, joined } from './state-additions.js';
import { StateUpdates } from './state-updates.js';

export type StateTypes<State> = { readonly [Name in keyof State]: DataType<State[Name]> };

/**
 * An object whose fields check what they are given, and publish it with the instance. For those that are `tracked`, the
 * code calls `$.retain` before a variable takes the value. In those that are `itemwise`, each item of a list is judged by
 * itself.
 */
export function createState<State extends object>(
  run: Run,
  types: StateTypes<State>,
  initial: State,
  tracked: readonly string[],
  itemwise: readonly string[],
): State {
  const state: State = Object.create(null);
  run.copies.exclude(state);
  const names = Object.keys(types) as (keyof State & string)[];
  const site = currentSite(run);
  // All are evaluated before any is checked, as the fields of one object would be.
  const given = names.map((name) =>
    raisingAsRecorded(site, `initial ${name}`, () => ({ value: evaluated(run, initial[name], `state.${name}`) })),
  );

  for (const [index, name] of names.entries()) {
    const subject = `state.${name}`;
    const field = new StateField(name);
    const updates = new StateUpdates(run, field, types[name], tracked.includes(name), itemwise.includes(name));
    let hasValue = false;
    const publish = (stored?: Json): void => {
      if (stored !== undefined) updates.set(toBare(stored) as Json);
      if (!hasValue) run.checksums.add(field);
      hasValue = true;
      run.assign(field);
    };
    Object.defineProperty(state, name, {
      enumerable: true,
      get() {
        if (hasValue) return field.value;
        throw new InvalidData(`${subject} was added after this run began, and its initial value fails for this input`);
      },
      set(value: unknown) {
        const here = currentSite(run);
        const key = `${here.key}:${subject}`;
        const addition = additionIn(value);
        run.copies.forget(field.value);
        if (addition !== undefined && updates.add(addition, key)) return publish();
        const whole = addition === undefined ? value : joined(field.value, addition);
        if (hasValue && updates.replace(whole, key)) return publish();
        publish(validated(here, subject, types[name], whole, subject));
      },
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
    if (!hasValue) run.values.record({ type: 'ValueRecorded', key: unset });
  }
  return state;
}
