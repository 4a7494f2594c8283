import { ts } from 'ts-morph';
import { didYouMean } from '../../runtime/data/words.js';
import { withoutParentheses } from '../emit/expressions/syntax.js';
import type { Findings } from './findings.js';
import { explainMisfit } from './misfit.js';
import {
  fieldOf,
  isAbsent,
  isAny,
  isList,
  isObject,
  isString,
  isUnknown,
  literalOf,
  membersOf,
  stringsOf,
} from './types.js';

/** Words the error that TypeScript found at `node`. It gives false if it cannot. */
type Rewording = (findings: Findings, node: ts.Node) => boolean;

/** TypeScript's codes for a value that does not fit where it stands. */
export const misfitCodes: ReadonlySet<number> = new Set([
  1360, 2322, 2345, 2353, 2375, 2379, 2418, 2559, 2560, 2561, 2719, 2739, 2740, 2741, 2820, 4104,
]);

const rewordings: readonly (readonly [Rewording, ...number[]])[] = [
  [unknownField, 2339, 2550, 2551, 2568],
  [badIndex, 7015, 7052, 7053, 2538],
  [possiblyAbsent, 2531, 2532, 2533, 18047, 18048, 18049],
  [unknownValue, 2571, 18046],
  [neverEqual, 2367],
  [impossibleCase, 2678],
  [badOperands, 2362, 2363, 2365],
  [badCast, 2352],
  [wrongCount, 2554, 2555, 2575],
  [noOverload, 2769],
  [notCallable, 2349],
  [untypedParameter, 7006, 7031, 7019],
  [circular, 7022, 7023, 7024],
  [badArgument, ...misfitCodes],
];
const byCode = new Map(rewordings.flatMap(([rewording, ...codes]) => codes.map((code) => [code, rewording] as const)));

export function reword(findings: Findings, node: ts.Node, diagnostic: ts.Diagnostic): void {
  // A value that may be null and also lacks the field has one mistake.
  if (findings.map.isAuthors(node) && findings.isBlamed(chainAround(node))) return;
  if (byCode.get(diagnostic.code)?.(findings, node)) return;
  const details = {
    message: inPlainWords(diagnostic, findings.map.around(node, 'code')?.origin.expression.code ?? ''),
  };
  if (findings.map.isAuthors(node) && !misfitCodes.has(diagnostic.code)) findings.report('type-error', node, details);
  else findings.doubt('type-error', node, details);
}

/** TypeScript's own sentence, less each quoted name that is not the author's. */
function inPlainWords({ messageText }: ts.Diagnostic, code: string): string {
  const sentence = typeof messageText === 'string' ? messageText : messageText.messageText;
  const common = /^(string|number|boolean|null|undefined|unknown|never|true|false)$/;
  const isAuthors = (text: string): boolean =>
    (text.match(/[\p{ID_Continue}$]+/gu) ?? []).every((word) => common.test(word) || code.includes(word));
  return sentence
    .replace(/'(.*?)'(?=[ .,?]|$)/g, (_, text: string) => (isAuthors(text) ? `"${text}"` : '…'))
    .replace(/^\p{Lu}(?!\p{Lu})/u, (letter) => letter.toLowerCase())
    .replace(/\.$/, '');
}

/** `a.b.c` for any of its parts. */
function chainAround(node: ts.Node): ts.Node {
  return ts.isPropertyAccessExpression(node.parent) ? chainAround(node.parent) : node;
}

function unknownField(findings: Findings, node: ts.Node): boolean {
  const { parent } = node;
  if (ts.isPropertyAccessExpression(parent)) return reportField(findings, node, parent.name.text, parent.expression);
  const key = ts.isElementAccessExpression(parent) ? parent.argumentExpression : undefined;
  if (key && ts.isElementAccessExpression(parent))
    return reportField(findings, node, key.getText().replace(/^['"]|['"]$/g, ''), parent.expression);
  return ts.isBindingElement(parent) && reportField(findings, node, node.getText(), parent.parent);
}

function reportField(findings: Findings, node: ts.Node, field: string, ownerNode: ts.Node): boolean {
  const { checker, describe } = findings;
  const type = findings.typeOf(ownerNode);
  const members = membersOf(type).filter((member) => !isAbsent(member));
  const text = findings.quoted(ownerNode);
  if (members.some(isUnknown)) {
    findings.reportUnknown(ownerNode);
  } else if (members.length === 0) {
    findings.report('type-error', node, {
      message: `${text} can have no value here, so it has no field "${field}"`,
      help: 'an earlier test rules out all of its values, or it comes from a list that started as [] with no type',
    });
  } else if (members.some((member) => fieldOf(checker.getApparentType(member), field))) {
    const tag = members[0]?.getProperties().find(({ name }) => members.every((member) => isTag(checker, member, name)));
    const code = findings.map.textOf(ownerNode);
    findings.report('uncertain-field', node, { owner: text, field, tag: tag && code && `${code}.${tag.name}` });
  } else {
    const isData = members.every((member) => isObject(member) && !isList(member, checker));
    const builtIn = members.some((member) => isString(member) || isList(member, checker)) ? ['length'] : [];
    const known = isData ? members.flatMap((member) => member.getProperties().map(({ name }) => name)) : builtIn;
    const owner = isData ? (describe.owner(type) ?? text) : `${text}, which is ${describe.members(members)},`;
    findings.report('unknown-field', node, { owner, field, known: [...new Set(known)] });
  }
  return true;
}

function isTag(checker: ts.TypeChecker, owner: ts.Type, name: string): boolean {
  const field = fieldOf(owner, name);
  return field !== undefined && literalOf(checker.getTypeOfSymbol(field), checker) !== undefined;
}

function badIndex(findings: Findings, node: ts.Node): boolean {
  const access =
    ts.isElementAccessExpression(node.parent) && node.parent.argumentExpression === node ? node.parent : node;
  if (!ts.isElementAccessExpression(access)) return false;
  const key = access.argumentExpression;
  const type = findings.typeOf(key);
  const members = membersOf(type);
  if (type.isStringLiteral()) return reportField(findings, key, type.value, access.expression);
  if (members.some(isAbsent) && !members.every(isAbsent)) {
    findings.reportAbsent(key, members);
    return true;
  }
  const details = {
    message: `${findings.quoted(access.expression)} cannot be indexed by ${isAny(type) ? 'a value of unknown type' : findings.describe.type(type)}`,
    help: 'a list takes a number, and only a Record takes any string',
  };
  if (isAny(type) || (isUnknown(type) && findings.hasUnknownItem)) findings.doubt('type-error', key, details);
  else findings.report('type-error', key, details);
  return true;
}

function possiblyAbsent(findings: Findings, node: ts.Node): boolean {
  const isRead = ts.isPropertyAccessExpression(node.parent) || ts.isElementAccessExpression(node.parent);
  const tag = tagOfData(findings, node);
  if (tag && ts.isPropertyAccessExpression(node.parent)) {
    const details = { owner: findings.quoted(node), field: node.parent.name.text, tag };
    findings.report('uncertain-field', node.parent.name, details);
  } else {
    findings.reportAbsent(node, membersOf(findings.typeOf(node)), isRead);
  }
  return true;
}

/** Some errors and events have no data, but a test for `null` would not tell which one it is. */
function tagOfData(findings: Findings, node: ts.Node): string | undefined {
  if (!ts.isPropertyAccessExpression(node) || node.name.text !== 'data') return undefined;
  const forms = membersOf(findings.typeOf(node.expression));
  const owner = findings.map.textOf(node.expression);
  const isTagged = owner === 'error' || forms.every((form) => isTag(findings.checker, form, 'name'));
  return owner && forms.length > 1 && isTagged ? `${owner}.name` : undefined;
}

function unknownValue(findings: Findings, node: ts.Node): boolean {
  findings.reportUnknown(node);
  return true;
}

function neverEqual(findings: Findings, node: ts.Node): boolean {
  if (!ts.isBinaryExpression(node) || !findings.map.isAuthors(node)) return false;
  const [value, other] = ts.isLiteralExpression(node.left) ? [node.right, node.left] : [node.left, node.right];
  return reportNeverEqual(findings, value, other);
}

function impossibleCase(findings: Findings, node: ts.Node): boolean {
  const statement = ts.findAncestor(node, ts.isSwitchStatement);
  return statement !== undefined && reportNeverEqual(findings, statement.expression, node);
}

function reportNeverEqual(findings: Findings, value: ts.Node, other: ts.Node): boolean {
  const type = findings.typeOf(value);
  const otherType = findings.typeOf(other);
  const members = membersOf(type);
  const isCase = ts.isCaseClause(other.parent);
  const isUnquoted =
    isCase &&
    !isString(otherType) &&
    members.some(isString) &&
    members.every((each) => isString(each) || isAbsent(each));
  findings.report('never-equal', other, {
    value: findings.quoted(value),
    actual: findings.describe.members(members),
    other: findings.describe.type(otherType),
    help: otherType.isStringLiteral()
      ? (didYouMean(otherType.value, stringsOf(members)) ??
        (isCase && /^(?:default|otherwise|[_*])$/.test(otherType.value)
          ? 'for the rest, write "else" beside "cases"'
          : undefined))
      : isUnquoted
        ? `to make text of it, write "${findings.map.yamlOf(other)}" in quotes`
        : undefined,
  });
  return true;
}

function badOperands(findings: Findings, node: ts.Node): boolean {
  const isWhole =
    ts.isBinaryExpression(node) && !(ts.isBinaryExpression(node.parent) && isString(findings.typeOf(node)));
  const operation = isWhole ? node : node.parent;
  if (!ts.isBinaryExpression(operation)) return false;
  if (findings.isBlamed(operation)) return true;
  const [left, right] = [operation.left, operation.right].map((side) =>
    findings.describe.type(findings.checker.getBaseTypeOfLiteralType(findings.typeOf(side))),
  );
  const isSubtraction = operation.operatorToken.kind === ts.SyntaxKind.MinusToken;
  findings.report('type-error', node, {
    message: `"${operation.operatorToken.getText()}" does not work on ${left} and ${right}`,
    help:
      isSubtraction && left === 'string' && right === 'string'
        ? 'for two times, write millisBetween(from, to)'
        : undefined,
  });
  return true;
}

function badCast(findings: Findings, node: ts.Node): boolean {
  const cast = ts.findAncestor(node, ts.isAssertionExpression);
  if (!cast) return false;
  const actual = findings.describe.type(findings.checker.getBaseTypeOfLiteralType(findings.typeOf(cast.expression)));
  findings.report('type-error', node, {
    message: `${findings.quoted(cast.expression)} is ${actual}, which cannot be cast to ${findings.quoted(cast.type)}`,
    help: 'a cast converts nothing: use Number(), String() or JSON.parse() for that',
  });
  return true;
}

function callAround(findings: Findings, node: ts.Node): { call: ts.CallExpression; name: string } | undefined {
  const call = ts.findAncestor(node.parent, ts.isCallExpression);
  if (!call || !findings.map.isAuthors(call)) return undefined;
  const callee = withoutParentheses(call.expression);
  return {
    call,
    name: findings.map.textOf(ts.isPropertyAccessExpression(callee) ? callee.name : callee) ?? 'this function',
  };
}

function wrongCount(findings: Findings, node: ts.Node): boolean {
  const around = callAround(
    findings,
    ts.isCallExpression(node) && node.parent && !ts.isCallExpression(node.parent) ? node.expression : node,
  );
  if (!around) return false;
  const { call, name } = around;
  const names = findings.checker.getResolvedSignature(call)?.parameters.map((parameter) => parameter.name) ?? [];
  findings.report('type-error', node, {
    message: `${name}() does not take ${call.arguments.length} argument${call.arguments.length === 1 ? '' : 's'}`,
    help: `it is ${name}(${names.join(', ')})`,
  });
  return true;
}

function noOverload(findings: Findings, node: ts.Node): boolean {
  const around = callAround(findings, node);
  if (!around) return false;
  const given = around.call.arguments.map((argument) => findings.typeOf(argument));
  const absent = around.call.arguments.find(
    (argument) => membersOf(findings.typeOf(argument)).some(isAbsent) && argument === node,
  );
  if (given.some(isUnknown) && findings.hasUnknownItem) return true;
  if (absent && membersOf(findings.typeOf(absent)).length > 1)
    findings.reportAbsent(absent, membersOf(findings.typeOf(absent)));
  else if (!findings.isBlamed(around.call)) {
    const types = given.map((type) => findings.describe.type(findings.checker.getBaseTypeOfLiteralType(type)));
    findings.report('type-error', node, {
      message: `${around.name}() does not take these arguments: ${types.join(', ')}`,
    });
  }
  return true;
}

function notCallable(findings: Findings, node: ts.Node): boolean {
  findings.report('type-error', node, { message: `${findings.quoted(node)} is not a function` });
  return true;
}

function untypedParameter(findings: Findings, node: ts.Node): boolean {
  findings.doubt('unknown-value', node, { value: findings.quoted(node) });
  return true;
}

function circular(findings: Findings, node: ts.Node): boolean {
  findings.doubt('type-error', node, {
    message: 'the type of this value depends on itself, through a variable that the loop sets',
    help: 'give it a type with "as"',
  });
  return true;
}

/** A misfit in a call that the author wrote. Those in the runtime's calls are found by their roles. */
function badArgument(findings: Findings, node: ts.Node): boolean {
  const around = callAround(findings, node);
  const index =
    around?.call.arguments.findIndex((argument) => argument.pos <= node.pos && node.end <= argument.end) ?? -1;
  const argument = around?.call.arguments[index];
  if (!around || !argument) return false;
  const isCallback = ts.isArrowFunction(argument) && ts.isExpression(argument.body);
  const given = isCallback && ts.isExpression(argument.body) ? argument.body : argument;
  const expected = findings.checker.getContextualType(given);
  const place =
    around.call.arguments.length === 1
      ? `the argument of ${around.name}()`
      : `argument ${index + 1} of ${around.name}()`;
  const subject = isCallback ? `the result of the function in ${around.name}()` : place;
  if (expected) explainMisfit(findings, given, { subject, path: [], expected: membersOf(expected) });
  return findings.isBlamed(argument);
}
