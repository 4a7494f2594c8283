/** Without a memory, each member of a union would check the same part of a value again, and so on at every level. */
import { onInterruption } from './interruption.js';
import type { Json } from './json.js';
import type { Evaluated, Validate, ValidationError } from './shape.js';

interface Verdict {
  /** Absent where the value fits. Their paths start at the value, wherever it stands. */
  readonly errors: readonly ValidationError[] | undefined;
  readonly evaluated: Evaluated | undefined;
}

/** A check of fewer calls is as cheap to repeat as to remember, so a flat value costs no memory. */
const fewestCallsRemembered = 8;

let calls = 0;
let depth = 0;
let memory: Map<object, Map<unknown, unknown>> | undefined;
onInterruption(() => {
  depth = 0;
  memory = undefined;
});

/** The checks that `work` makes share one memory. No value may change meanwhile. */
export function remembering<T>(work: () => T): T {
  depth++;
  try {
    return work();
  } finally {
    if (--depth === 0) memory = undefined;
  }
}

/** What `owner` has noted during this `remembering`. */
export function memoryOf<Key, Value>(owner: object): Map<Key, Value> {
  memory ??= new Map();
  if (!memory.has(owner)) memory.set(owner, new Map());
  return memory.get(owner) as Map<Key, Value>;
}

/**
 * Takes the place of a function of ajv's that calls others, and so under its name gets the `errors` that it sets. It
 * reports one error, which holds them: ajv would join those of all members, and double the list at every level.
 */
export function remembered(check: Validate): Validate {
  const validate: Validate = (value, context) => {
    const instancePath = context?.instancePath ?? '';
    if (context) context.instancePath = '';
    const before = ++calls;
    const known = memory?.get(check)?.get(value) as Verdict | undefined;
    let errors = known?.errors;
    if (known?.evaluated) Object.assign(validate.evaluated ?? {}, copyOf(known.evaluated));
    if (!known) {
      // As `remembering`, without a closure for each call.
      depth++;
      try {
        errors = check(value, context) ? undefined : (validate.errors ?? []);
      } finally {
        if (--depth === 0) memory = undefined;
      }
      if (depth > 0 && calls - before >= fewestCallsRemembered) {
        memoryOf<Json, Verdict>(check).set(value, { errors, evaluated: copyOf(validate.evaluated) });
      }
    }
    validate.errors = errors ? [{ instancePath, keyword: '$ref', params: {}, errors }] : null;
    return !errors;
  };
  return validate;
}

/** A caller adds its own fields to the set that it is given. */
function copyOf(evaluated: Evaluated | undefined): Evaluated | undefined {
  if (typeof evaluated?.props !== 'object') return evaluated && { ...evaluated };
  return { ...evaluated, props: Object.assign(Object.create(null), evaluated.props) };
}
