/** Writes the `WhereHints` of runtime/workflow/selector.ts, by which an inbox need not try every event on every wait. */
import { ts } from 'ts-morph';
import type { Expression, Value } from '../../model/value.js';
import { expressionCode } from '../expressions/expression-code.js';
import { referenceAt } from '../expressions/references.js';
import { readsWholeState, stateReadsIn } from '../expressions/state-access.js';
import { type Syntax, syntaxOf, withoutParentheses } from '../expressions/syntax.js';
import type { Variable } from '../flow/scope.js';
import type { Usage } from '../flow/usage.js';
import { type Doc, list, mark, object } from '../printer/doc.js';
import { json, member, properties } from '../printer/literals.js';
import type { Block } from './block.js';
import { arrowFor } from './closure.js';

/** A part of `where` that holds if something of the event alone equals something else. A test has no `other`. */
interface Comparison {
  readonly ofEvent: ts.Expression;
  readonly path: readonly string[] | undefined;
  readonly other: ts.Expression | undefined;
}

/** How often they are called matters, or the format of the turn does. */
const unrepeatable = new Set(['uuid', 'random', 'patched', 'addCalendar']);

export function whereHints(block: Block, where: Value, event: Variable, meanwhile: Usage): Doc | undefined {
  if (where.kind !== 'expression' || where.invalid || block.orchestrator.traits.keepsLiveValues) return undefined;
  const syntax = syntaxOf(where);
  if ([...syntax.free].some(({ text }) => unrepeatable.has(text))) return undefined;
  const conjuncts = conjunctsOf(syntax.root);
  const comparisons = leadingComparisons(conjuncts, syntax, block);
  const reads = comparisons.length < conjuncts.length ? inputsOf(where, block) : undefined;
  if (comparisons.length === 0 && !reads) return undefined;

  const code = (part: ts.Expression, inner: Block): Doc => expressionCode(where, inner, { part });
  const by = comparisons.map(({ ofEvent, path, other }) => {
    if (path) return json(path);
    const inner = block.nest();
    const name = inner.declare(event);
    return [`(${name}) => `, other ? '(' : '!!(', code(ofEvent, inner), ')'];
  });
  const equals = (inner: Block): Doc => list(comparisons.map(({ other }) => (other ? code(other, inner) : 'true')));
  const fixed = comparisons.findIndex(({ other }) => other && !isFixed(other, syntax, block));
  const hints = properties({
    by: by.length > 0 ? list(by) : undefined,
    equals: by.length > 0 ? arrowFor(block, where, { meanwhile }, equals) : undefined,
    fixed: fixed < 0 ? undefined : String(fixed),
    reads: reads && ['() => ', list(reads)],
  });
  return mark({ kind: 'echo' }, object(hints));
}

function conjunctsOf(written: ts.Expression): ts.Expression[] {
  const node = withoutParentheses(written);
  if (!ts.isBinaryExpression(node) || node.operatorToken.kind !== ts.SyntaxKind.AmpersandAmpersandToken) return [node];
  return [...conjunctsOf(node.left), ...conjunctsOf(node.right)];
}

/**
 * Only those at the start count, since whatever comes before one may throw. After the first, the event's side must be a
 * path, which needs none of the narrowings that the others make.
 */
function leadingComparisons(conjuncts: readonly ts.Expression[], syntax: Syntax, block: Block): Comparison[] {
  const comparisons: Comparison[] = [];
  for (const conjunct of conjuncts) {
    const comparison = comparisonIn(conjunct, syntax, block);
    if (!comparison || (comparisons.length > 0 && !comparison.path)) break;
    comparisons.push(comparison);
  }
  // Against constants alone, remembering what was refused does as much.
  return comparisons.some(({ other }) => other && namesIn(other, syntax, block).length > 0) ? comparisons : [];
}

function comparisonIn(node: ts.Expression, syntax: Syntax, block: Block): Comparison | undefined {
  const readsEvent = (part: ts.Node): boolean => namesIn(part, syntax, block).some(({ text }) => text === 'event');
  const isOfEvent = (part: ts.Node): boolean =>
    readsEvent(part) && namesIn(part, syntax, block).every(({ text }) => text === 'event');
  if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.EqualsEqualsEqualsToken) {
    const [ofEvent, other] = readsEvent(node.left) ? [node.left, node.right] : [node.right, node.left];
    if (isOfEvent(ofEvent) && !readsEvent(other)) {
      const path = referenceAt(ofEvent, syntax)?.path;
      const isPlain = path?.every(({ kind, optional }) => kind !== 'variable' && !optional);
      return { ofEvent, path: isPlain ? path?.map(({ name }) => name) : undefined, other };
    }
  }
  return isOfEvent(node) ? { ofEvent: node, path: undefined, other: undefined } : undefined;
}

/** The names in a part that stand for something of the run. */
function namesIn(part: ts.Node, syntax: Syntax, { scope }: Block): ts.Identifier[] {
  return [...syntax.free].filter(
    ({ text, pos, end }) =>
      pos >= part.pos && end <= part.end && (scope.find(text) || ['event', 'now', 'workflow'].includes(text)),
  );
}

function isFixed(part: ts.Node, syntax: Syntax, block: Block): boolean {
  return namesIn(part, syntax, block).every(
    (name) => name.text !== 'state' && !changesUnseen(name, syntax) && !block.scope.find(name.text)?.isAssigned,
  );
}

/** Whether it may give another result although it is the same object. */
function changesUnseen(name: ts.Identifier, syntax: Syntax): boolean {
  if (name.text !== 'workflow') return name.text === 'now';
  const field = referenceAt(name.parent, syntax)?.path[0];
  return field?.kind !== 'field' || field.name === 'stepCount';
}

/** The values that decide `where` for an event, if `===` can tell when they have changed. */
function inputsOf(where: Expression, block: Block): string[] | undefined {
  const syntax = syntaxOf(where);
  const names = namesIn(syntax.root, syntax, block);
  const fields = stateReadsIn(where).map(({ name }) => name);
  if (names.some((name) => changesUnseen(name, syntax)) || readsWholeState(where)) return undefined;
  if (fields.some((field) => block.orchestrator.stateAccess.growing.has(field))) return undefined;
  const variables = names.filter(({ text }) => !['event', 'state', 'workflow'].includes(text));
  const reads = [
    ...variables.map(({ text }) => block.orchestrator.variableCode(text)),
    ...fields.map((field) => member('state', field)),
  ];
  return [...new Set(reads)];
}
