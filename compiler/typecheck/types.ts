import { ts } from 'ts-morph';
import type { Scalar } from '../model/value.js';

const { TypeFlags } = ts;

/** The members of a union, or the type alone. */
export function membersOf(type: ts.Type): ts.Type[] {
  // `NoInfer<T>` is a substitution, which hides what T is.
  if (type.flags & TypeFlags.Substitution) return membersOf((type as ts.SubstitutionType).baseType);
  if (type.flags & TypeFlags.Never) return [];
  return type.isUnion() ? type.types.flatMap(membersOf) : [type];
}

export function isAny(type: ts.Type): boolean {
  return (type.flags & TypeFlags.Any) !== 0;
}

export function isUnknown(type: ts.Type): boolean {
  return (type.flags & TypeFlags.Unknown) !== 0;
}

export function isUndefined(type: ts.Type): boolean {
  return (type.flags & (TypeFlags.Undefined | TypeFlags.Void)) !== 0;
}

export function isNull(type: ts.Type): boolean {
  return (type.flags & TypeFlags.Null) !== 0;
}

export function isAbsent(type: ts.Type): boolean {
  return isUndefined(type) || isNull(type);
}

export function isObject(type: ts.Type): boolean {
  return (type.flags & (TypeFlags.Object | TypeFlags.NonPrimitive | TypeFlags.Intersection)) !== 0;
}

export function isString(type: ts.Type): boolean {
  return (type.flags & TypeFlags.StringLike) !== 0;
}

export function isNumber(type: ts.Type): boolean {
  return (type.flags & TypeFlags.NumberLike) !== 0;
}

export function isBoolean(type: ts.Type): boolean {
  return (type.flags & TypeFlags.BooleanLike) !== 0;
}

export function isList(type: ts.Type, checker: ts.TypeChecker): boolean {
  return checker.isArrayType(type) || checker.isTupleType(type);
}

export function isReadonlyList(type: ts.Type, checker: ts.TypeChecker): boolean {
  return isList(type, checker) && !type.getProperty('push');
}

export function isOptional(field: ts.Symbol): boolean {
  return (field.flags & ts.SymbolFlags.Optional) !== 0;
}

/** Unlike `getProperty`, it does not find what every object inherits. */
export function fieldOf(type: ts.Type, name: string): ts.Symbol | undefined {
  return type.getProperties().find((field) => field.name === name);
}

/** The one value of a literal type; `undefined` for any other. */
export function literalOf(type: ts.Type, checker: ts.TypeChecker): Scalar | undefined {
  if (type.isStringLiteral() || type.isNumberLiteral()) return type.value;
  if (type.flags & TypeFlags.BooleanLiteral) return checker.typeToString(type) === 'true';
  return isNull(type) ? null : undefined;
}

export function stringsOf(members: readonly ts.Type[]): string[] {
  return members.flatMap((member) => (member.isStringLiteral() ? [member.value] : []));
}
