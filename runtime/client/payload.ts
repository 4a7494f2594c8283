import { brand } from '../data/brand.js';
import type { DataType } from '../data/data-type.js';
import { InvalidData } from '../data/errors.js';
import type { Fault } from '../data/fault.js';
import type { Json } from '../data/json.js';

/** An `InvalidData` that also says where, so that a form can show each fault beside its field. */
export class PayloadRefused extends InvalidData {
  constructor(
    message: string,
    readonly faults: readonly Fault[],
  ) {
    super(message);
  }
}
brand(PayloadRefused, 'PayloadRefused');

/** Whether a caller may give `value`. Where nothing is declared, `{}` is as good as nothing. */
export function accepts(type: DataType | undefined, value: Json): boolean {
  if (type) return type.problem(value) === undefined;
  return value === null || (typeof value === 'object' && !Array.isArray(value) && Object.keys(value).length === 0);
}

/** Why `accepts` said no. */
export function refusal(type: DataType | undefined, value: Json, subject: string): InvalidData {
  if (!type) return new InvalidData(`${subject} must be left out, since none is declared`);
  return new PayloadRefused(`${subject} does not fit its type: ${type.problem(value)}`, type.faults(value));
}
