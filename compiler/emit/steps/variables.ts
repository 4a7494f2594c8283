import { ts } from 'ts-morph';
import type { Entry, Value } from '../../model/value.js';
import { referenceAt, targetOf } from '../expressions/references.js';
import { syntaxOf, withoutParentheses } from '../expressions/syntax.js';
import { expectEnumIn, isBooleanLiteral, slotCode, valueCode } from '../expressions/value-code.js';
import type { Later } from '../flow/later.js';
import { usageOfValues } from '../flow/usage.js';
import { call, type Doc, mark } from '../printer/doc.js';
import type { Block } from './block.js';
import type { Site } from './layer.js';

/** How a variable's type follows from its first value. */
type Start = 'null' | 'undefined' | 'empty list' | 'literal' | 'plain' | 'other';

/** TypeScript would let these three take any later value, and lose track of it in a closure. */
const annotations = new Map<Start, string>([
  ['null', ': null'],
  ['undefined', ': undefined'],
  ['empty list', ': never[]'],
]);

export function writeLet(block: Block, entries: readonly Entry[], site: Site, later: Later): void {
  site.enter(block);
  const laterThan = later.afterEach(entries.map((entry) => usageOfValues(entry.value)));
  for (const [index, { key, value }] of entries.entries()) {
    const name = key.value;
    const start = startOf(value);
    const isBoolean = isBooleanLiteral(value);
    const isAssigned = later.assignsName(name);
    // A constant would keep the literal's own type.
    const isConstant = !isAssigned && start !== 'literal' && !copiesChangingField(block, value);
    const code = isBoolean ? call(block.module.helper('widen'), valueCode(value, block)) : valueCode(value, block);
    const variable = block.declare({ name, isConstant, isAssigned, isPlain: start !== 'other' });
    block.add(isConstant ? 'const ' : 'let ', variable, annotations.get(start) ?? '', ' = ', code, ';');
    if (!laterThan(index).readsName(name)) block.add(`void ${variable};`);
  }
}

export function writeSet(block: Block, entries: readonly Entry[], site: Site): void {
  site.enter(block);
  for (const { key, value } of entries) {
    const target = targetOf(key.value);
    const [field] = target.path;
    const type = field && block.orchestrator.workflow.state.find(({ name }) => name.value === field.name)?.type;
    if (!field && !block.scope.find(target.root)?.isPlain) expectEnumIn(value, block);
    const code: Doc = field
      ? slotCode(value, block, key.value, type)
      : valueCode(value, block, { role: { kind: 'variable', name: key.value } });
    const assigned = block.orchestrator.stateAccess.appending.has(value) ? call('$.appended', code) : code;
    block.add(mark({ kind: 'key', token: key }, block.referenceCode(target)), ' = ', assigned, ';');
    block.assigned(target, type ? block.types.table.isUnion(type) : !block.scope.find(target.root)?.isPlain);
  }
  if (entries.some(({ key }) => block.place.shared?.find(targetOf(key.value).root))) block.add('$.shared();');
}

/** TypeScript lets a test of `const kind = state.pay.kind` narrow `state.pay`, however much later. */
function copiesChangingField({ scope }: Block, value: Value): boolean {
  if (value.kind !== 'expression') return false;
  const syntax = syntaxOf(value);
  const reference = referenceAt(syntax.root, syntax);
  if (reference?.root === 'state') return reference.path.length > 1;
  return reference !== undefined && reference.path.length > 0 && scope.find(reference.root)?.isAssigned === true;
}

function startOf(value: Value): Start {
  if (isBooleanLiteral(value)) return 'other';
  if (value.kind === 'literal') return value.value === null ? 'null' : 'literal';
  if (value.kind !== 'expression') return value.kind === 'list' && value.items.length === 0 ? 'empty list' : 'plain';

  const node = withoutParentheses(syntaxOf(value).root);
  if (node.kind === ts.SyntaxKind.NullKeyword) return 'null';
  if (ts.isIdentifier(node) && node.text === 'undefined') return 'undefined';
  if (ts.isArrayLiteralExpression(node)) return node.elements.length === 0 ? 'empty list' : 'plain';
  if (ts.isStringLiteralLike(node) || ts.isNumericLiteral(ts.isPrefixUnaryExpression(node) ? node.operand : node)) {
    return 'literal';
  }
  const isListCast = ts.isAsExpression(node) && ts.isArrayTypeNode(node.type);
  return isListCast || ts.isObjectLiteralExpression(node) || ts.isTemplateExpression(node) ? 'plain' : 'other';
}
