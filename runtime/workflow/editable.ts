/** Values that an edit may change under a running instance. On replay, history says whether one raised an error. */
import type { StepSite } from '../core/operation.js';
import type { Run } from '../core/run.js';
import { Stall } from '../core/stall.js';
import { fitAsRecorded } from '../core/values.js';
import type { DataType } from '../data/data-type.js';
import { InvalidData } from '../data/errors.js';
import { type Json, toJson } from '../data/json.js';
import { isDeferred } from './defer.js';

/** Evaluates `given` if it is deferred. With `purpose`, its draws are counted apart from the step's own. */
export function evaluated<T>(run: Run, given: T, purpose?: string): T {
  if (!isDeferred(given)) return given;
  return (purpose === undefined ? given.evaluate() : run.draws.apart(purpose, given.evaluate)) as T;
}

/** Those that are the last thing that their step evaluates, and so can shift no other draw. */
const drawnWithStep = new Set(['with', 'instanceId', 'sleep']);

/** The value under the key `name` of a step. See `raisingAsRecorded`. */
export function editable<T>(site: StepSite, name: string, given: T): T | undefined {
  const { run } = site;
  if (!(isDeferred(given) || run.values.hasAny)) return given;
  return raisingAsRecorded(site, name, () => evaluated(run, given, drawnWithStep.has(name) ? undefined : name));
}

/**
 * Runs `evaluate`, and records its error. Replay raises just the error that was recorded. Where there was none and
 * `evaluate` now throws, it gives `undefined`, and the step goes by what history has.
 */
export function raisingAsRecorded<T>(site: StepSite, name: string, evaluate: () => T): T | undefined {
  const { run, id: step } = site;
  const { journal, values } = run;
  const recorded = values.hasAny ? values.errorAt(`${site.key}:${name}`) : undefined;
  try {
    const value = evaluate();
    if (!recorded) return value;
    if (journal.replay === 'verify') {
      throw new Stall(step, `The history has ${recorded.name} at "${site.key}", which the code does not raise`);
    }
  } catch (thrown) {
    const error = run.errorOf(thrown);
    if (!values.areKnown) {
      if (journal.holdsStep(site.key)) return undefined;
      values.record({ type: 'ErrorRaised', step, key: `${site.key}:${name}`, ...error });
      throw run.fault(step, { ...error, data: null });
    }
    if (!recorded && journal.replay === 'verify') {
      throw new Stall(step, `The code raises ${error.name} at "${site.key}", which the history does not have`);
    }
  }
  if (!recorded) return undefined;
  throw run.fault(step, { name: recorded.name, message: recorded.message, data: null });
}

/** As `toPayload`, for a value that no decision holds. A type may be edited, so replay goes by what it did then. */
export function validated(
  site: StepSite,
  name: string,
  type: DataType | undefined,
  given: unknown,
  subject: string,
): Json {
  if (!type) return null;
  const { run } = site;
  let value: Json | undefined;
  raisingAsRecorded(site, name, () => {
    value = toJson(given, subject, run.limits);
    if (!run.values.hasAny && type.problem(value) === undefined) return;
    const fitted = fitAsRecorded(run.values, `${site.key}:${name}`, type, value);
    value = fitted.value;
    if (fitted.problem !== undefined) throw new InvalidData(`${subject} does not fit its type: ${fitted.problem}`);
  });
  if (value === undefined) throw new Stall(site.id, `${subject} passed once, and is now past a limit or not JSON`);
  return value;
}

/** Where the run now is, for what happens in a step that has been entered already. */
export function currentSite(run: Run): StepSite {
  const fiber = run.scheduler.current;
  return { run, fiber, id: fiber.step, key: run.keyOf(fiber.step + fiber.path) };
}
