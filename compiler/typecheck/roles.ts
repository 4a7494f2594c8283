import { ts } from 'ts-morph';
import type { Role } from '../emit/origin.js';
import type { Findings } from './findings.js';
import { checkLiterals } from './literals.js';
import { explainMisfit, type Slot } from './misfit.js';
import type { Use } from './source-map.js';
import {
  isAbsent,
  isAny,
  isBoolean,
  isList,
  isNull,
  isNumber,
  isObject,
  isString,
  isUndefined,
  isUnknown,
  literalOf,
  membersOf,
} from './types.js';

/**
 * Holds a value to the rules of the language that TypeScript does not have. With `hasMisfit`, TypeScript has refused
 * some value in the file, so every slot is looked into.
 */
export function checkUse(findings: Findings, use: Use, hasMisfit: boolean): void {
  const { node, role } = use;
  if (role.kind === 'slot' || role.kind === 'variable') {
    checkSlot(findings, use, role, hasMisfit);
    return;
  }
  const type = findings.typeOf(node);
  if (isAny(type) || findings.isBlamed(node)) return;
  if (isUnknown(type) && role.kind !== 'switch') {
    findings.reportUnknown(node);
    return;
  }
  switch (role.kind) {
    case 'condition':
      checkCondition(findings, node, type);
      break;
    case 'templatePart':
      checkText(findings, node, membersOf(type), 'a template');
      break;
    case 'parameter': {
      const items = membersOf(type).flatMap((member) =>
        isList(member, findings.checker) ? membersOf(member.getNumberIndexType() ?? member) : [member],
      );
      checkText(
        findings,
        node,
        items.filter((member) => !isUndefined(member)),
        `a ${role.what}`,
      );
      break;
    }
    case 'switch':
      checkSwitch(findings, node, type, role);
      break;
    case 'list':
      break;
  }
}

/** Before anything else, since the mistake makes the type of the item `unknown`. */
export function checkList(findings: Findings, { node }: Use): void {
  const type = findings.typeOf(node);
  const members = membersOf(type);
  const others = members.filter((member) => !isAny(member) && !isList(member, findings.checker));
  findings.hasUnknownItem ||= isAny(type);
  if (others.length === 0) return;
  if (others.every(isAbsent) && others.length < members.length) {
    findings.reportAbsent(node, others);
    return;
  }
  const text = findings.map.textOf(node) ?? '…';
  const help = others.every(isNumber)
    ? `to count, write \${ range(${text}) }`
    : others.every(isObject)
      ? `for its fields, write \${ Object.entries(${text}) }`
      : undefined;
  const actual = findings.describe.type(findings.checker.getBaseTypeOfLiteralType(type));
  findings.report('not-a-list', node, { value: findings.quoted(node), actual, help });
  findings.hasUnknownItem = true;
}

function checkSlot(
  findings: Findings,
  { node, value }: Use,
  role: Role & { kind: 'slot' | 'variable' },
  hasMisfit: boolean,
): void {
  const declared = role.kind === 'slot' ? role.declared : undefined;
  // The runtime's parameters are optional, and `orStart` may be null, so TypeScript lets these two through.
  const mayBeAbsent = value.kind === 'expression' || (value.kind === 'literal' && value.value === null);
  const isSuspect =
    hasMisfit || (role.kind === 'slot' && mayBeAbsent && membersOf(findings.typeOf(node)).some(isAbsent));
  const contextual = isSuspect ? contextOf(findings, node) : undefined;
  if (contextual) {
    const refusesNull = declared !== undefined && !declared.table.admitsNull(declared.type);
    const members = membersOf(contextual);
    const slot: Slot =
      role.kind === 'variable'
        ? { subject: `"${role.name}"`, path: [], expected: members, variable: role.name }
        : {
            subject: role.subject,
            path: [],
            expected: role.mayBeAbsent
              ? members
              : members.filter((member) => !isUndefined(member) && !(refusesNull && isNull(member))),
          };
    explainMisfit(findings, node, slot);
  }
  if (role.kind === 'slot' && declared && !findings.isBlamed(node))
    checkLiterals(findings, node, value, declared, role.subject);
}

/** A value that is made bare stands in a call, which takes the type from what is around it. */
function contextOf({ checker }: Findings, node: ts.Expression): ts.Type | undefined {
  return checker.getContextualType(
    ts.isCallExpression(node.parent) && ts.isBinaryExpression(node.parent.parent) ? node.parent : node,
  );
}

function checkCondition(findings: Findings, node: ts.Expression, type: ts.Type): void {
  const members = membersOf(type);
  const others = members.filter((member) => !isBoolean(member));
  if (others.length === 0) return;
  const actual = findings.describe.type(findings.checker.getBaseTypeOfLiteralType(type));
  const code =
    findings.map.isAuthors(node) && ts.isLeftHandSideExpression(node) ? findings.map.textOf(node) : undefined;
  const test = testFor(members, findings.checker);
  findings.report('condition-not-boolean', node, {
    value: findings.quoted(node),
    actual: others.every(isUndefined) && others.length < members.length ? `${actual}, so possibly undefined` : actual,
    comparison: code && test && code + test,
  });
}

function testFor(members: readonly ts.Type[], checker: ts.TypeChecker): string | undefined {
  if (members.some(isBoolean)) return ' === true';
  if (members.some(isUndefined)) return members.some(isNull) ? ' != null' : ' !== undefined';
  if (members.some(isNull)) return ' !== null';
  if (members.every(isNumber)) return ' > 0';
  if (members.every(isString)) return " !== ''";
  return members.every((member) => isList(member, checker)) ? '.length > 0' : undefined;
}

function checkText(findings: Findings, node: ts.Expression, members: readonly ts.Type[], place: string): void {
  const object = members.find(isObject);
  if (object) {
    const code = findings.map.textOf(node) ?? '…';
    const actual = findings.describe.type(findings.typeOf(node));
    findings.report('not-text', node, { code, actual, isList: isList(object, findings.checker), place });
  } else if (members.some(isUndefined)) {
    findings.reportAbsent(node, members.filter(isUndefined));
  }
}

function checkSwitch(findings: Findings, node: ts.Expression, type: ts.Type, role: Role & { kind: 'switch' }): void {
  // A misspelt case is reported as that, and not also as a missing one.
  if (role.hasElse || isCaseBlamed(findings, node)) return;
  const matched = new Set<unknown>(role.cases.map(({ match }) => match.value));
  const left = membersOf(type).filter((member) => !matched.has(literalOf(member, findings.checker)));
  const open = left.filter((member) => literalOf(member, findings.checker) === undefined && !isUndefined(member));
  const missing = (open.length > 0 ? open : left).map((member) => findings.describe.type(member));
  if (missing.length > 0) findings.report('missing-case', node, { missing, isOpen: open.length > 0 });
}

function isCaseBlamed(findings: Findings, node: ts.Expression): boolean {
  const clauses = ts.findAncestor(node, ts.isSwitchStatement)?.caseBlock.clauses ?? [];
  return clauses.some((clause) => ts.isCaseClause(clause) && findings.isBlamed(clause.expression));
}
