import { ts } from 'ts-morph';
import { formatPath } from '../../runtime/data/json.js';
import { closest, didYouMean } from '../../runtime/data/words.js';
import type { Findings } from './findings.js';
import {
  fieldOf,
  isAbsent,
  isAny,
  isList,
  isNull,
  isNumber,
  isObject,
  isOptional,
  isReadonlyList,
  isString,
  isUndefined,
  isUnknown,
  literalOf,
  membersOf,
  stringsOf,
} from './types.js';

/** A place that takes a value of some type, or a part of such a place. */
export interface Slot {
  readonly subject: string;
  readonly path: readonly (string | number)[];
  /** The members of its type. */
  readonly expected: readonly ts.Type[];
  /** The variable that it is, whose first value gave it its type. */
  readonly variable?: string | undefined;
}

/** Reports each innermost part of `node` that does not fit, where TypeScript says only that the whole does not. */
export function explainMisfit(findings: Findings, node: ts.Expression, slot: Slot): void {
  if (slot.expected.some((member) => isAny(member) || isUnknown(member))) return;
  const { checker } = findings;
  const lists = slot.expected.filter((member) => checker.isArrayType(member));
  const item = lists.length === 1 ? lists[0]?.getNumberIndexType() : undefined;
  const object = ts.isObjectLiteralExpression(node)
    ? nearestObject(findings, findings.typeOf(node), slot.expected)
    : undefined;

  if (ts.isParenthesizedExpression(node)) {
    explainMisfit(findings, node.expression, slot);
  } else if (ts.isConditionalExpression(node)) {
    for (const arm of [node.whenTrue, node.whenFalse]) explainMisfit(findings, arm, slot);
  } else if (ts.isObjectLiteralExpression(node) && object) {
    explainObject(findings, node, object, slot);
  } else if (ts.isArrayLiteralExpression(node) && item) {
    for (const [index, element] of node.elements.entries()) {
      if (ts.isSpreadElement(element)) explainMisfit(findings, element.expression, { ...slot, expected: lists });
      else explainMisfit(findings, element, part(slot, index, item));
    }
  } else if (!findings.isBlamed(node)) {
    explainType(findings, node, membersOf(findings.typeOf(node)), slot);
  }
}

function explainObject(findings: Findings, node: ts.ObjectLiteralExpression, expected: ts.Type, slot: Slot): void {
  const { checker } = findings;
  const actual = findings.typeOf(node);
  const missing = new Set(missingFields(actual, expected));
  const known = expected.getProperties().map((field) => field.name);
  const written = new Set<string>();
  const strangers: { field: string; at: ts.Node }[] = [];
  const isTagged = (type: ts.Type): boolean =>
    type.getProperties().some((field) => checker.getTypeOfSymbol(field).isStringLiteral());
  for (const property of node.properties) {
    const value = ts.isPropertyAssignment(property)
      ? property.initializer
      : ts.isShorthandPropertyAssignment(property)
        ? property.name
        : undefined;
    const field = nameOf(property);
    if (field === undefined || !value || !property.name) continue;
    written.add(field);
    const type = typeOfField(checker, expected, field);
    if (type) {
      const allowed = slot.expected.flatMap((member) => typeOfField(checker, member, field) ?? []).flatMap(membersOf);
      const isTag = !fits(checker, findings.typeOf(value), allowed) && stringsOf(allowed).length > 0;
      explainMisfit(
        findings,
        value,
        isTag ? { ...part(slot, field, type), expected: allowed } : part(slot, field, type),
      );
    } else if (isTagged(expected) || !slot.expected.some((member) => typeOfField(checker, member, field))) {
      strangers.push({ field, at: property.name });
    }
  }
  // A field under a wrong name is one mistake, and not a missing field as well.
  const unlike = strangers.filter(({ field }) => !missing.delete(closest(field, missing) ?? field));
  const lacking = unlike.length === missing.size ? [...missing] : [];
  for (const name of lacking) missing.delete(name);
  for (const stranger of strangers) {
    const { field, at } = stranger;
    const meant = lacking[unlike.indexOf(stranger)];
    findings.report('unknown-field', at, { owner: subjectOf(slot), field, known, meant });
  }
  if (missing.size > 0) findings.report('missing-field', node, { subject: subjectOf(slot), fields: [...missing] });
  const spread = node.properties.findLast(ts.isSpreadAssignment);
  if (spread && !findings.isBlamed(spread)) explainFields(findings, spread.expression, actual, expected, slot, written);
}

/** For a value whose parts the author did not write here. */
function explainType(
  findings: Findings,
  node: ts.Expression,
  actual: readonly ts.Type[],
  slot: Slot,
  isPart = false,
): void {
  const { checker, describe } = findings;
  const misfits = actual.filter((member) => !fits(checker, member, slot.expected));
  const [misfit] = misfits;
  if (!misfit) return;
  if (!isPart && isUnknown(misfit)) {
    findings.reportUnknown(node);
    return;
  }
  if (!isPart && misfits.every(isAbsent) && misfits.length < actual.length) {
    findings.reportAbsent(node, misfits);
    return;
  }
  if (misfits.length === 1 && slot.path.length < 8 && explainInside(findings, node, misfit, slot)) return;
  const present = slot.expected.filter((member) => !isUndefined(member));
  const isEnum = present.some((member) => literalOf(member, checker) !== undefined && !isNull(member));
  const shown = actual.map((member) => (isEnum ? member : checker.getBaseTypeOfLiteralType(member)));
  findings.report('wrong-type', node, {
    subject: subjectOf(slot),
    expected: describe.members(present.length > 0 ? present : slot.expected),
    actual: describe.members(shown.flatMap(membersOf)),
    help: helpFor(findings, node, misfit, slot, isPart),
  });
}

/** Whether it found the fault among the fields or the items. */
function explainInside(findings: Findings, node: ts.Expression, actual: ts.Type, slot: Slot): boolean {
  const { checker, problems } = findings;
  const before = problems.length;
  if (isList(actual, checker)) {
    const given = actual.getNumberIndexType();
    const item = slot.expected.find((member) => isList(member, checker))?.getNumberIndexType();
    if (given && item && membersOf(item).some(isObject))
      explainType(findings, node, membersOf(given), part(slot, 0, item), true);
  } else if (isObject(actual) && actual.getCallSignatures().length === 0) {
    const expected = nearestObject(findings, actual, slot.expected);
    const fields = expected ? missingFields(actual, expected) : [];
    if (fields.length > 0) findings.report('missing-field', node, { subject: subjectOf(slot), fields });
    else if (expected) explainFields(findings, node, actual, expected, slot, new Set());
  }
  return problems.length > before;
}

function explainFields(
  findings: Findings,
  node: ts.Expression,
  actual: ts.Type,
  expected: ts.Type,
  slot: Slot,
  skipped: ReadonlySet<string>,
): void {
  const { checker, problems } = findings;
  const before = problems.length;
  for (const field of actual.getProperties().filter(({ name }) => !skipped.has(name))) {
    const type = typeOfField(checker, expected, field.name);
    if (type)
      explainType(findings, node, membersOf(checker.getTypeOfSymbol(field)), part(slot, field.name, type), true);
    if (problems.length > before) return;
  }
}

/** The member of a union that the author most likely meant. */
function nearestObject({ checker }: Findings, actual: ts.Type, expected: readonly ts.Type[]): ts.Type | undefined {
  const likeness = (member: ts.Type): number =>
    actual.getProperties().reduce((sum, field) => {
      const type = typeOfField(checker, member, field.name);
      if (!type) return sum;
      const isTag = stringsOf(membersOf(type)).length > 0;
      const agrees = checker.isTypeAssignableTo(checker.getTypeOfSymbol(field), type);
      return sum + 1 + (agrees ? 1 : 0) + (agrees && isTag ? 1000 : 0);
    }, -missingFields(actual, member).length / 1000);
  const objects = expected.filter(
    (member) => isObject(member) && !isList(member, checker) && member.getSymbol()?.name !== 'ErrorRecord',
  );
  return (
    objects.find((member) => checker.isTypeAssignableTo(actual, member)) ??
    objects.sort((a, b) => likeness(b) - likeness(a))[0]
  );
}

const durations = new Set([
  'the duration',
  'the timeout',
  'the attemptTimeout',
  'the silenceTimeout',
  '"delay"',
  '"maxDelay"',
]);
const times = new Set(['the time', 'the deadline']);

function helpFor(
  findings: Findings,
  node: ts.Expression,
  actual: ts.Type,
  slot: Slot,
  isPart: boolean,
): string | undefined {
  const { expected, variable, path } = slot;
  const { checker, describe, map } = findings;
  const general = describe.members(membersOf(checker.getBaseTypeOfLiteralType(actual)));
  const lists = expected.filter((member) => isList(member, checker));
  if (isReadonlyList(actual, checker) && lists.length > 0 && !lists.some((list) => isReadonlyList(list, checker))) {
    return 'declare the list that takes it as "readonly T[]" too, or pass a copy: [...list]';
  }
  if (variable) {
    const item = expected.length === 1 ? expected[0]?.getNumberIndexType() : undefined;
    const isEmptyList = expected.length === 0 || (item !== undefined && membersOf(item).length === 0);
    const start = isEmptyList ? `[] as ${general}${expected.length === 0 ? '[]' : ''}` : `null as ${general} | null`;
    if (isEmptyList || expected.every(isAbsent)) {
      return `a variable keeps the type of its first value, so give ${variable} its type there: \${ ${start} }`;
    }
    if (path.length === 0) return 'a variable keeps the type of its first value';
  }
  if (actual.isStringLiteral() && stringsOf(expected).length > 0) return didYouMean(actual.value, stringsOf(expected));
  if (isPart) return undefined;
  const text = map.textOf(node);
  if (isNumber(actual) && durations.has(slot.subject)) return `a duration needs a unit, as in \${ ${text} }s`;
  if (isNumber(actual) && times.has(slot.subject)) return "a time is ISO text, such as addTime(now(), '1h') gives";
  if (isNull(actual) && !map.isAuthors(node) && !/^(?:null|~)$/i.test(map.yamlOf(node))) {
    return 'an empty value is null; text that starts with "#" needs quotes';
  }
  const isScalar = isNumber(actual) || literalOf(actual, checker) !== undefined;
  const takesIt = (member: ts.Type): boolean =>
    isString(member) && (!member.isStringLiteral() || member.value === map.yamlOf(node));
  if (isScalar && !isString(actual) && expected.some(takesIt)) {
    return map.isAuthors(node)
      ? `to make text of it, write String(${text})`
      : `to make text of it, write "${map.yamlOf(node)}" in quotes`;
  }
  const isName = !map.isAuthors(node) && actual.isStringLiteral() && /^(input|state)(\.\w+)*$/.test(actual.value);
  return isName ? `this is plain text: for its value, write \${ ${text} }` : undefined;
}

function fits(checker: ts.TypeChecker, actual: ts.Type, expected: readonly ts.Type[]): boolean {
  return (
    isAny(actual) ||
    membersOf(actual).every((member) => expected.some((type) => checker.isTypeAssignableTo(member, type)))
  );
}

function typeOfField(checker: ts.TypeChecker, owner: ts.Type, name: string): ts.Type | undefined {
  if (!isObject(owner)) return undefined;
  const field = fieldOf(owner, name);
  const other = owner.getStringIndexType() ?? (Number.isNaN(Number(name)) ? undefined : owner.getNumberIndexType());
  return field ? checker.getTypeOfSymbol(field) : other && membersOf(other).length > 0 ? other : undefined;
}

function missingFields(actual: ts.Type, expected: ts.Type): string[] {
  if (isAny(actual)) return [];
  const given = new Set(membersOf(actual).flatMap((member) => member.getProperties().map((field) => field.name)));
  return expected.getProperties().flatMap((field) => (isOptional(field) || given.has(field.name) ? [] : [field.name]));
}

function nameOf({ name }: ts.ObjectLiteralElementLike): string | undefined {
  if (name && ts.isComputedPropertyName(name))
    return ts.isStringLiteralLike(name.expression) ? name.expression.text : undefined;
  return name?.text;
}

function part(slot: Slot, step: string | number, type: ts.Type): Slot {
  return { ...slot, path: [...slot.path, step], expected: membersOf(type) };
}

export function subjectOf({ subject, path }: Pick<Slot, 'subject' | 'path'>): string {
  if (path.length === 0) return subject;
  return path.length === 1 && typeof path[0] === 'number'
    ? `an item of ${subject}`
    : `"${formatPath(path)}" in ${subject}`;
}
