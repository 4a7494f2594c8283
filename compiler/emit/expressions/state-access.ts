/** Lets a field of `state` that is built from its own value be assigned at the cost of what changes. */
import { ts } from 'ts-morph';
import type { Workflow } from '../../model/project.js';
import { partsOf, type Type } from '../../model/type.js';
import type { Entry, Expression, Value } from '../../model/value.js';
import { expressionsIn } from '../../model/walk.js';
import type { TypeTable } from '../types/table.js';
import { referenceAt, targetOf } from './references.js';
import { isCallOf, type Syntax, syntaxOf, withoutParentheses } from './syntax.js';
import type { Traits } from './traits.js';

/** A type that takes any text, or judges each item or field by itself. */
type Extensible = 'text' | 'list' | 'object';

export class StateAccess {
  /** The lists and objects that are built from their own value. The runtime is told when a variable takes one. */
  readonly tracked = new Set<string>();
  /** Those of them that may change in place. */
  readonly growing = new Map<string, Extensible>();
  /** Those of them that cannot, but in which each item of a list is judged by itself. */
  readonly itemwise = new Set<string>();
  /** The YAML templates that begin with the text that they are assigned to. */
  readonly appending = new Set<Value>();
  readonly callsAround = new Map<ts.Node, string[]>();
  readonly replacements = new Map<ts.Node, string>();

  constructor(
    workflow: Workflow,
    assignments: readonly Entry[],
    expressions: readonly Expression[],
    table: TypeTable,
    traits: Traits,
  ) {
    // Through either, a variable could take a field without naming it.
    if (traits.keepsLiveValues || expressions.some(readsWholeState)) return;
    for (const { key, value } of assignments) {
      const name = targetOf(key.value).path[0]?.name;
      const type = workflow.state.find((field) => field.name.value === name)?.type;
      if (name === undefined || !type) continue;
      if (!expressionsIn(value).some((expression) => stateReadsIn(expression).some((read) => read.name === name)))
        continue;
      if (!isScalar(type, table)) this.tracked.add(name);
      const kind = extensibleKind(type, table);
      if (kind) this.markAdditions(value, name, kind);
      else if (this.tracked.has(name) && hasItemwiseLists(type, table)) this.itemwise.add(name);
    }
    for (const { name, node } of expressions.flatMap(stateReadsIn)) {
      const kind = this.growing.get(name);
      if (kind === 'list' && isIncludes(node)) this.callsAround.set(node, ['$.indexed']);
      else if (kind === 'object') this.markKeys(node);
    }
  }

  /** The tracked fields of which a variable with this value may hold a part. */
  retainedBy(value: Value): string[] {
    const reads = expressionsIn(value).flatMap(stateReadsIn);
    const kept = reads.filter(({ name, node }) => this.tracked.has(name) && !this.givesScalars(name, node));
    return [...new Set(kept.map(({ name }) => name))];
  }

  /** In an object, `length` may be any field. */
  private givesScalars(name: string, node: ts.Node): boolean {
    const isLength = this.growing.get(name) === 'list' && memberAfter(node) === 'length';
    return isLength || isIncludes(node) || isCallOf(node.parent, 'Object.keys');
  }

  private markAdditions(value: Value, name: string, kind: Extensible): void {
    const [first] = value.kind === 'template' ? value.parts.filter((part) => part !== '') : [];
    if (typeof first === 'object' && kind === 'text') {
      const syntax = syntaxOf(first);
      if (fieldAt(syntax.root, syntax) !== name) return;
      this.callsAround.set(syntax.root, ['$.previous']);
      this.appending.add(value);
    }
    if (value.kind !== 'expression') return;
    const syntax = syntaxOf(value);
    for (const result of resultsOf(syntax.root)) {
      const start = startOf(result, kind);
      if (!start || fieldAt(start, syntax) !== name) continue;
      this.callsAround.set(start, ['$.previous']);
      if (kind === 'text') this.callsAround.set(result, ['$.appended']);
      else this.growing.set(name, kind);
    }
  }

  private markKeys({ parent }: ts.Node): void {
    if (isCallOf(parent, 'Object.keys') && (memberAfter(parent) === 'length' || isIncludes(parent))) {
      this.replacements.set(parent.expression, '$.keys');
    }
  }
}

/** Each `state.name` in the expression. */
export function stateReadsIn(expression: Expression): { name: string; node: ts.Node }[] {
  const syntax = syntaxOf(expression);
  return [...syntax.free].flatMap(({ text, parent: node }) => {
    const name = text === 'state' ? fieldAt(node, syntax) : undefined;
    return name === undefined ? [] : { name, node };
  });
}

export function readsWholeState(expression: Expression): boolean {
  const mentions = [...syntaxOf(expression).free].filter(({ text }) => text === 'state');
  return mentions.length > stateReadsIn(expression).length;
}

function fieldAt(node: ts.Node, syntax: Syntax): string | undefined {
  const { root, path = [] } = referenceAt(node, syntax) ?? {};
  const [field] = path;
  return root === 'state' && path.length === 1 && field?.kind === 'field' ? field.name : undefined;
}

function extensibleKind(written: Type, table: TypeTable): Extensible | undefined {
  let type: Type | undefined = written;
  // A JSON Schema may bound the whole, and so is not looked into.
  for (const followed = new Set<Type>(); type?.kind === 'reference' && !followed.has(type); ) {
    followed.add(type);
    type = table.find(type.name)?.type;
  }
  if (!type || table.schemas.schemaOf(type)) return undefined;
  if (type.kind === 'primitive') return type.name === 'string' ? 'text' : undefined;
  if (type.kind === 'array') return type.tuple ? undefined : 'list';
  const isOpenRecord = type.kind === 'record' && !type.required && !type.patterns && !table.literalsOf(type.key);
  return isOpenRecord ? 'object' : undefined;
}

/** Whether it has lists that fields alone lead to, and no bound or union by which one item bears on anything else. */
function hasItemwiseLists(root: Type, table: TypeTable): boolean {
  // A set is read to its end, so this also reaches what is added on the way.
  const reached = new Set([root]);
  for (const type of reached) {
    const named = type.kind === 'reference' ? table.find(type.name)?.type : type;
    if (!named || table.schemas.schemaOf(type) || (type.kind === 'array' && type.tuple)) return false;
    if (type.kind === 'union' && type.members.filter((member) => !isScalar(member, table)).length > 1) return false;
    for (const part of named === type && type.kind !== 'array' ? partsOf(type) : [named]) reached.add(part);
  }
  return [...reached].some(({ kind }) => kind === 'array');
}

function isScalar(type: Type, table: TypeTable): boolean {
  return table.membersOf(type).every((member) => /^(primitive|literal)$/.test(table.resolve(member).kind));
}

/** The parts whose value may be that of the whole. */
function resultsOf(written: ts.Expression): ts.Expression[] {
  const node = withoutParentheses(written);
  return ts.isConditionalExpression(node) ? [...resultsOf(node.whenTrue), ...resultsOf(node.whenFalse)] : [node];
}

/** `a` in `[...a, b]`, `a.concat(b)`, `{ ...a, b }`, `a + b` and a template that opens with `${a}`. */
function startOf(node: ts.Expression, kind: Extensible): ts.Expression | undefined {
  const within = (written: ts.Expression): ts.Expression => {
    const inner = withoutParentheses(written);
    return startOf(inner, kind) ?? inner;
  };
  if (kind === 'object') {
    const [first] = ts.isObjectLiteralExpression(node) ? node.properties : [];
    return first && ts.isSpreadAssignment(first) ? withoutParentheses(first.expression) : undefined;
  }
  if (ts.isCallExpression(node) && ts.isPropertyAccessExpression(node.expression)) {
    return node.expression.name.text === 'concat' ? within(node.expression.expression) : undefined;
  }
  if (kind === 'list') {
    const [first] = ts.isArrayLiteralExpression(node) ? node.elements : [];
    return first && ts.isSpreadElement(first) ? withoutParentheses(first.expression) : undefined;
  }
  if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.PlusToken) return within(node.left);
  const [span] = ts.isTemplateExpression(node) && node.head.text === '' ? node.templateSpans : [];
  return span && withoutParentheses(span.expression);
}

function memberAfter(node: ts.Node): string | undefined {
  const { parent } = node;
  return ts.isPropertyAccessExpression(parent) && parent.expression === node ? parent.name.text : undefined;
}

/** Whether it is `a` in `a.includes(b)`. */
function isIncludes(node: ts.Node): boolean {
  const call = node.parent.parent;
  if (memberAfter(node) !== 'includes' || !ts.isCallExpression(call) || call.expression !== node.parent) return false;
  return call.arguments.length === 1 && !call.arguments.some(ts.isSpreadElement);
}
