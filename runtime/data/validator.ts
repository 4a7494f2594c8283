import type { DataType } from './data-type.js';
import { type Fault, findFault } from './fault.js';
import { formatPath, type Json } from './json.js';
import type { Shape, Shaped, Validate } from './shape.js';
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
