import { ts } from 'ts-morph';
import type { Expression, Value } from '../model/value.js';
import { expressionsIn } from '../model/walk.js';
import { treeOf } from '../parse/expression.js';

/** A value as a tree, less what cannot change its result: layout, comments, quotes, brackets and casts. */
type Term = string | readonly Term[];

/** Reads values as an instance does that has only ever met the released patches. */
export class Reader {
  constructor(private readonly releasedPatches: ReadonlySet<string>) {}

  /** Equal for two values that are written differently but give the same. `'true'` and `'false'` are constants. */
  meaningOf(value: Value, keyOrder: 'matters' | 'ignored' = 'ignored'): string {
    const term = this.read(value, keyOrder === 'ignored');
    return typeof term === 'string' ? term : JSON.stringify(term);
  }

  /** Asking is recorded in history, so it cannot be added or removed even where the value itself may change. */
  asksForReleasedPatch(value: Value | undefined): boolean {
    return (
      value !== undefined &&
      expressionsIn(value).some((one) => one.code.includes('patched') && asksForPatch(this.readExpression(one)))
    );
  }

  private read(value: Value, sorted: boolean): Term {
    switch (value.kind) {
      case 'literal':
        return JSON.stringify(value.value);
      case 'expression':
        return this.readExpression(value);
      case 'template':
        return template(value.parts.map((part) => (typeof part === 'string' ? part : [this.readExpression(part)])));
      case 'list':
        return ['list', ...value.items.map((item) => this.read(item, sorted))];
      case 'map': {
        const entries = sorted ? value.entries.toSorted((a, b) => (a.key.value < b.key.value ? -1 : 1)) : value.entries;
        return ['map', ...entries.map((entry) => [JSON.stringify(entry.key.value), this.read(entry.value, sorted)])];
      }
    }
  }

  private readExpression(expression: Expression): Term {
    return this.readNode(parse(expression));
  }

  private readNode(node: ts.Node): Term {
    const read = (inner: ts.Node): Term => this.readNode(inner);
    if (isWrapper(node)) return read(node.expression);
    const patch = patchNameOf(node);
    if (patch !== undefined) return this.releasedPatches.has(patch) ? ['patched', patch] : 'false';
    if (ts.isStringLiteralLike(node)) return JSON.stringify(node.text);
    if (ts.isNumericLiteral(node)) return String(Number(node.text));
    if (ts.isIdentifier(node)) return ['name', node.text];
    if (ts.isRegularExpressionLiteral(node)) return ['pattern', node.text];
    if (ts.isArrayLiteralExpression(node)) return ['list', ...node.elements.map(read)];
    if (ts.isObjectLiteralExpression(node)) return ['map', ...node.properties.map(read)];
    if (ts.isShorthandPropertyAssignment(node)) return [JSON.stringify(node.name.text), read(node.name)];
    if (ts.isPropertyAssignment(node)) {
      return [ts.isIdentifier(node.name) ? JSON.stringify(node.name.text) : read(node.name), read(node.initializer)];
    }
    if (ts.isTemplateExpression(node)) {
      const spans = node.templateSpans.flatMap((span) => [[read(span.expression)], span.literal.text]);
      return template([node.head.text, ...spans]);
    }
    if (ts.isPrefixUnaryExpression(node)) return unary(ts.tokenToString(node.operator) ?? '', read(node.operand));
    if (ts.isBinaryExpression(node)) {
      return binary(ts.tokenToString(node.operatorToken.kind) ?? '', read(node.left), read(node.right));
    }
    if (ts.isConditionalExpression(node)) {
      const [condition, yes, no] = [read(node.condition), read(node.whenTrue), read(node.whenFalse)];
      return condition === 'true' ? yes : condition === 'false' ? no : ['?', condition, yes, no];
    }
    if (ts.isBindingElement(node)) {
      const slots = [node.dotDotDotToken, node.propertyName, node.name, node.initializer];
      return ['binding', ...slots.map((slot) => (slot ? read(slot) : ''))];
    }
    const chained = ts.isOptionalChain(node) ? '?' : '';
    return ts.tokenToString(node.kind) ?? [`${node.kind}${chained}`, ...operandsOf(node).map(read)];
  }
}

/** The names given to `patched()`. */
export function patchesIn(expressions: readonly Expression[]): Set<string> {
  const names = new Set<string>();
  const search = (node: ts.Node): void => {
    const name = patchNameOf(node);
    if (name !== undefined) names.add(name);
    ts.forEachChild(node, search);
  };
  for (const expression of expressions) if (expression.code.includes('patched')) search(parse(expression));
  return names;
}

function parse(expression: Expression): ts.Node {
  const tree = treeOf(expression);
  if (tree.fault) throw new Error('Versions are compared only once every expression parses');
  return tree.root;
}

function isWrapper(node: ts.Node): node is ts.Node & { readonly expression: ts.Expression } {
  return (
    ts.isParenthesizedExpression(node) ||
    ts.isAssertionExpression(node) ||
    ts.isSatisfiesExpression(node) ||
    ts.isNonNullExpression(node)
  );
}

function patchNameOf(node: ts.Node): string | undefined {
  if (!ts.isCallExpression(node) || !ts.isIdentifier(node.expression) || node.expression.text !== 'patched') return;
  const [name] = node.arguments;
  return name && ts.isStringLiteralLike(name) ? name.text : undefined;
}

function operandsOf(node: ts.Node): ts.Node[] {
  const operands: ts.Node[] = [];
  ts.forEachChild(node, (child) => {
    // TypeScript counts the value `null` among the types.
    if (child.kind === ts.SyntaxKind.NullKeyword || !ts.isTypeNode(child)) operands.push(child);
  });
  return operands;
}

function template(parts: readonly Term[]): Term {
  return ['template', ...parts.filter((part) => part !== '')];
}

function unary(operator: string, operand: Term): Term {
  if (operator === '!' && (operand === 'true' || operand === 'false')) return String(operand === 'false');
  if (operator === '-' && typeof operand === 'string' && /^\d/.test(operand)) return `-${operand}`;
  return [operator, operand];
}

function binary(operator: string, left: Term, right: Term): Term {
  if (operator === '&&' || operator === '||') {
    const [neutral, decisive] = operator === '&&' ? ['true', 'false'] : ['false', 'true'];
    if (left === neutral) return right;
    if (left === decisive || right === neutral) return left;
    if (right === decisive && !asksForPatch(left)) return right;
  }
  return [operator, left, right];
}

function asksForPatch(term: Term): boolean {
  return typeof term !== 'string' && (term[0] === 'patched' || term.some(asksForPatch));
}
