import type { Scalar } from '../model/value.js';

export type Constant = Scalar | undefined;

/** What an expression may give: only the `listed`, or anything but those. */
export interface Values {
  readonly isOnly: boolean;
  readonly listed: readonly Constant[];
}

export function only(...listed: readonly Constant[]): Values {
  return { isOnly: true, listed };
}

export function not({ isOnly, listed }: Values): Values {
  return { isOnly: !isOnly, listed };
}

export const anything = not(only());
export const nullish = only(null, undefined);
export const falsy = only(false, 0, Number.NaN, '', null, undefined);
export const truthy = not(falsy);

export function allows({ isOnly, listed }: Values, constant: Constant): boolean {
  return listed.includes(constant) === isOnly;
}

export function isNone({ isOnly, listed }: Values): boolean {
  return isOnly && listed.length === 0;
}

export function common(one: Values, other: Values): Values {
  if (one.isOnly) return only(...one.listed.filter((constant) => allows(other, constant)));
  return other.isOnly ? common(other, one) : not(only(...new Set([...one.listed, ...other.listed])));
}

export function either(one: Values, other: Values): Values {
  return not(common(not(one), not(other)));
}

export function isWithin(one: Values, other: Values): boolean {
  return isNone(common(one, not(other)));
}
