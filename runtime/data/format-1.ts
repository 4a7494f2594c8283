/** Validators and `addCalendar` know nothing of the turn that calls them, so the core says here whose rules hold. */
import { onInterruption } from './interruption.js';

/** Global, since they may come from another copy of wfc than the core does. */
const key = Symbol.for('wfc.rules');
const rules: { isFormat1: boolean } = Reflect.get(globalThis, key) ?? { isFormat1: false };
Reflect.set(globalThis, key, rules);
onInterruption(() => {
  rules.isFormat1 = false;
});

/** Whether values are judged as in format 1, whose recorded turns must decide again what they decided then. */
export function judgesAsFormat1(): boolean {
  return rules.isFormat1;
}

/** `work` must be synchronous. */
export function judging<T>(asFormat1: boolean, work: () => T): T {
  const outer = rules.isFormat1;
  rules.isFormat1 = asFormat1;
  try {
    return work();
  } finally {
    rules.isFormat1 = outer;
  }
}
