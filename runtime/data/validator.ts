import { fullFormats } from 'ajv-formats/dist/formats.js';
import type { DataType } from './data-type.js';
import { type Fault, findFault } from './fault.js';
import { checkedStrings } from './formats.js';
import { formatPath, type Json } from './json.js';
import { isList, isObject, type Shape, type Shaped, type Validate } from './shape.js';
import { trim } from './trim.js';

/** A declared type, from the function that ajv compiled for it at build time. */
export class Validator<T = unknown> implements DataType<T>, Shaped {
  declare readonly type?: T;

  constructor(
    readonly validate: Validate,
    readonly shape: Shape = true,
  ) {}

  problem(value: Json): string | undefined {
    const fault = findFault(this, value);
    return fault && `${formatPath(fault.path) || 'it'} ${fault.message}`;
  }

  faults(value: Json): Fault[] {
    const fault = findFault(this, value);
    return fault ? [fault] : [];
  }

  trim(value: Json): Json {
    return trim(this.shape, value);
  }
}

/** What ajv's standalone code calls, in place of what it would `require`. */
export const validation = {
  formats: {
    ...fullFormats,
    ...Object.fromEntries([...checkedStrings].map(([format, { test }]) => [format, test])),
  } as Readonly<Record<string, unknown>>,
  ucs2length: (text: string): number => [...text].length,
  equal,
};

/** ajv's own calls `valueOf` and reads `constructor`, which may be fields here, or missing. */
function equal(a: Json | undefined, b: Json | undefined): boolean {
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, index) => equal(item, b[index]));
  if (!isObject(a) || !isObject(b)) return a === b;
  const fields = Object.keys(a);
  return (
    fields.length === Object.keys(b).length &&
    fields.every((field) => Object.hasOwn(b, field) && equal(a[field], b[field]))
  );
}
