import { formatPath } from '../../../data/json.js';
import type { Fault } from '../api.js';
import { fromLocalInput } from '../format.js';
import { type Draft, isGroup, type Part } from './draft.js';

/**
 * Turns a draft into its value, and notes on each part what cannot be turned. Whether the value fits its type is
 * for the server to say. With `blanks`, a required control may be empty, and its field is left out.
 */
export function read(draft: Draft, { blanks = false } = {}): { value: unknown } | undefined {
  let faulty = false;

  function refuse(part: Draft, message: string): undefined {
    part.fault = message;
    faulty = true;
  }

  function entriesOf(parts: readonly Part[]): [string, unknown][] {
    return parts.map(({ name, draft, optional }) => [name, draft && valueFrom(draft, optional)]);
  }

  function valueFrom(part: Draft, optional = false): unknown {
    const { shape, text, parts } = part;
    part.fault = undefined;
    if (!isGroup(shape) && (shape.kind === 'string' ? text : text.trim()) === '') {
      return optional || blanks ? undefined : refuse(part, 'required');
    }
    switch (shape.kind) {
      case 'union':
        return entriesOf(parts)[0]?.[1];
      case 'list':
        return entriesOf(parts).flatMap(([, item]) => (item === undefined ? [] : [item]));
      case 'record':
      case 'object':
        if (new Set(parts.map(({ name }) => name)).size < parts.length) refuse(part, 'has a key twice');
        return Object.fromEntries(entriesOf(parts).filter(([, field]) => field !== undefined));
      case 'string':
        if (shape.format === 'date-time') return fromLocalInput(text) ?? refuse(part, 'must be a time');
        return shape.format ? text.trim() : text;
      case 'number':
      case 'integer':
        if (!Number.isFinite(Number(text))) return refuse(part, 'must be a number, such as 1250 or 0.5');
        return isExact(Number(text)) ? Number(text) : refuse(part, 'is too large to be exact');
      default:
        try {
          return JSON.parse(text, refuseInexact);
        } catch (error) {
          return refuse(part, `is not valid JSON: ${(error as Error).message}`);
        }
    }
  }

  const value = valueFrom(draft);
  return faulty ? undefined : { value };
}

function isExact(number: number): boolean {
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER;
}

function refuseInexact(_name: string, value: unknown): unknown {
  if (typeof value === 'number' && !isExact(value)) throw new RangeError(`${value} is too large to be exact`);
  return value;
}

/** Notes a fault from the server on the deepest part along its path. */
export function placeFault(draft: Draft, { path, message }: Fault): void {
  const [step, ...rest] = path;
  const { shape, parts } = draft;
  if (shape.kind === 'union' && parts[0]?.draft) {
    placeFault(parts[0].draft, { path, message });
    return;
  }
  const inner = shape.kind === 'list' ? parts[Number(step)] : parts.find(({ name }) => name === step);
  if (inner?.draft) placeFault(inner.draft, { path: rest, message });
  else draft.fault = [draft.fault, `${formatPath(path)} ${message}`.trim()].filter(Boolean).join('; ');
}
