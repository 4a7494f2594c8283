import { judgesAsFormat1 } from './format-1.js';
import { checkedStrings } from './formats.js';
import type { Json } from './json.js';
import {
  isList,
  isObject,
  isSameKind,
  partOf,
  resolve,
  type Shape,
  type Shaped,
  type ValidationError,
  wrongTag,
} from './shape.js';
import { remembering } from './verdicts.js';

/** Where a value does not fit, and how: `must be a string`. The path of a missing or unknown field ends in it. */
export interface Fault {
  readonly path: readonly (string | number)[];
  readonly message: string;
}

interface Place {
  readonly path: readonly (string | number)[];
  readonly value: Json;
  readonly shape: Shape;
}

export function findFault(type: Shaped, value: Json): Fault | undefined {
  if (type.validate(value)) return undefined;
  const errors = type.validate.errors ?? [];
  return remembering(() => explain(errors, { path: [], value, shape: type.shape }));
}

/** What a TypeScript type would check too. */
const structural =
  /^(?:(?:wfc:)?type|const|enum|required|(?:additional|unevaluated)Properties|anyOf|oneOf|false schema)$/;

/** Whether the first fault of the value is one of degree, such as a text that is too short. */
export function breaksABound({ validate }: Shaped, value: Json): boolean {
  const lists = new Set([(!validate(value) && validate.errors) || []]);
  // A set is read to its end, so this also reaches what is added on the way.
  for (const errors of lists) {
    for (const error of errors) {
      if (error.errors) lists.add(error.errors);
      else if (!structural.test(error.keyword)) return true;
    }
  }
  return false;
}

function explain(errors: readonly ValidationError[], start: Place): Fault {
  // ajv stops at the first fault. Before it in the list stand only the members of a union that it tried.
  const error = errors.at(-1);
  if (!error) return { path: start.path, message: 'does not fit' };
  const place = follow(error.instancePath, start);
  if (error.errors) return explain(error.errors, place);
  const { missingProperty, additionalProperty, unevaluatedProperty, propertyName } = error.params;
  const inside = (field: unknown, message: string): Fault => ({ path: [...place.path, String(field)], message });

  if (missingProperty !== undefined) return inside(missingProperty, 'is missing');
  const unknown = additionalProperty ?? unevaluatedProperty;
  if (unknown !== undefined) return inside(unknown, 'is not a known field');
  if (propertyName !== undefined) return inside(propertyName, 'is not a key of this type');

  if (error.params.passingSchemas && !judgesAsFormat1())
    return { path: place.path, message: 'fits more than one member of a oneOf' };

  const isUnion = error.keyword === 'anyOf' || error.keyword === 'oneOf';
  const ofMember = isUnion ? faultOfNearestMember(place) : undefined;
  if (ofMember) return { path: [...place.path, ...ofMember.path], message: ofMember.message };
  const tried = isUnion ? errorsAt(error.instancePath, errors) : [error];
  return { path: place.path, message: wordingOf(tried, place.value) };
}

function errorsAt(pointer: string, errors: readonly ValidationError[], seen = new Set<object>()): ValidationError[] {
  if (seen.has(errors)) return [];
  seen.add(errors);
  return errors
    .filter((error) => error.instancePath === pointer)
    .flatMap((error) => (error.errors ? errorsAt('', error.errors, seen) : error));
}

function follow(pointer: string, start: Place): Place {
  let { path, value, shape } = start;
  for (const escaped of pointer.split('/').slice(1)) {
    const field = escaped.replaceAll('~1', '/').replaceAll('~0', '~');
    const key = isList(value) ? Number(field) : field;
    path = [...path, key];
    value = (isList(value) ? value[Number(field)] : isObject(value) ? value[field] : null) ?? null;
    shape = partOf(shape, key) ?? true;
  }
  return { path, value, shape };
}

function faultOfNearestMember({ value, shape: named }: Place): Fault | undefined {
  const shape = resolve(named);
  if (shape === true || !('union' in shape)) return undefined;
  const members = shape.union.map((member) => member()).filter((member) => isSameKind(member, value));
  const knownTo = (member: Shaped): number =>
    isObject(value) ? Object.keys(value).filter((field) => partOf(member.shape, field)).length : 0;
  // An open object knows every field.
  const namedBy = (member: Shaped): number => {
    const own = resolve(member.shape);
    if (judgesAsFormat1() || own === true || !('fields' in own) || !isObject(value)) return 0;
    return Object.keys(value).filter((field) => Object.hasOwn(own.fields, field)).length;
  };
  const [nearest] = members
    .filter((member) => !wrongTag(member, value))
    .sort((a, b) => knownTo(b) - knownTo(a) || namedBy(b) - namedBy(a));
  // Format 1 did not see the bounds of a member.
  if (nearest && shape.hasBounds && judgesAsFormat1() && breaksABound(nearest, value)) return undefined;
  if (nearest) return findFault(nearest, value);

  const tags = members.flatMap((member) => wrongTag(member, value) ?? []);
  const field = tags[0]?.field;
  if (field === undefined) return undefined;
  const literals = tags.flatMap((tag) => (tag.field === field ? tag.literals : []));
  return { path: [field], message: `must be ${anyOf(literals.map((literal) => JSON.stringify(literal)))}` };
}

function wordingOf(errors: readonly ValidationError[], value: Json): string {
  const expected = errors.flatMap(expectationsOf);
  const other = errors.find((error) => expectationsOf(error).length === 0 && error.keyword !== 'anyOf');
  if (other || expected.length === 0) return other?.message ?? 'does not fit';
  const isWrongKind = errors.every((error) => /^(?:(?:wfc:)?type|anyOf)$/.test(error.keyword));
  return `must be ${anyOf(expected)}${isWrongKind ? `, not ${kindOf(value)}` : ''}`;
}

function expectationsOf({ keyword, params }: ValidationError): string[] {
  switch (keyword) {
    case 'type':
    case 'wfc:type':
      return String(params.type).split(',').filter(Boolean).map(withArticle);
    case 'const':
      return [JSON.stringify(params.allowedValue)];
    case 'enum':
      return [params.allowedValues].flat().map((allowed) => JSON.stringify(allowed));
    case 'format':
      return [checkedStrings.get(String(params.format))?.description ?? `in the format ${params.format}`];
    default:
      return [];
  }
}

/** A text may be a secret, so it is never shown. */
function kindOf(value: Json): string {
  if (typeof value === 'string') return 'a string';
  if (typeof value !== 'object' || value === null) return String(value);
  return isList(value) ? 'a list' : 'an object';
}

function withArticle(kind: string): string {
  if (kind === 'null') return kind;
  if (kind === 'array') return 'a list';
  return `${kind === 'object' || kind === 'integer' ? 'an' : 'a'} ${kind}`;
}

const mostShown = 20;

function anyOf(options: readonly string[]): string {
  const distinct = [...new Set(options)];
  const shown = distinct.length > mostShown ? [...distinct.slice(0, mostShown), 'another of its values'] : distinct;
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} or ${shown.at(-1)}`;
}
