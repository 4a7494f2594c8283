import { ts } from 'ts-morph';
import { syntaxOf } from '../emit/expressions/syntax.js';
import type { Expression, Value } from '../model/value.js';
import { expressionsIn } from '../model/walk.js';
import { hasRiskyCall } from './effects.js';
import { isWrapper, patchNameOf, rootsOf, unwrapped } from './syntax.js';
import type { Variables } from './variables.js';

/**
 * A value as a tree, less what cannot change its result: layout, comments, quotes, brackets, casts and the names of
 * variables. A constant is its JSON.
 */
export type Term = string | readonly Term[];

export interface ReaderOptions {
  readonly releasedPatches: ReadonlySet<string>;
  readonly variables: Variables;
  /** Whether the order of a map's keys can be seen, or shows only in the order of evaluation. */
  readonly keyOrder: 'seen' | 'evaluated' | 'ignored';
  canThrowOrDraw(node: ts.Node): boolean;
}

interface Place {
  readonly expression: Expression;
  /** The parameters of the arrow functions around it, the outermost first. */
  readonly locals: readonly string[];
}

interface Property {
  /** None for a spread, or a key that is computed. */
  readonly key: string | undefined;
  readonly term: Term;
  readonly roots: readonly ts.Node[];
}

const booleanOperators = new Set(['===', '!==', '==', '!=', '<', '<=', '>', '>=', 'in']);

/** Reads values as an instance does that has only ever met the released patches. */
export class Reader {
  constructor(private readonly options: ReaderOptions) {}

  /** Equal for two values that are written differently but give the same. `'true'` and `'false'` are constants. */
  meaningOf(value: Value, isCondition = false): string {
    const term = this.read(value, isCondition);
    return typeof term === 'string' ? term : JSON.stringify(term);
  }

  /** Asking is recorded in history, so it cannot be added or removed even where the value itself may change. */
  asksForReleasedPatch(value: Value | undefined): boolean {
    const expressions = value ? expressionsIn(value) : [];
    return expressions.some((one) => one.code.includes('patched') && asksForPatch(this.read(one)));
  }

  /** Whether an old instance would do more than compute the value: throw, draw, or ask for a patch. */
  hasEffect(value: Value): boolean {
    return this.asksForReleasedPatch(value) || rootsOf(value).some((root) => this.options.canThrowOrDraw(root));
  }

  /** Of a condition, all that counts is whether it holds. */
  read(value: Value, isCondition = false): Term {
    switch (value.kind) {
      case 'literal':
        return JSON.stringify(value.value);
      case 'expression':
        return this.readNode(syntaxOf(value).root, { expression: value, locals: [] }, isCondition);
      case 'template':
        return template(value.parts.map((part) => (typeof part === 'string' ? part : [this.read(part)])));
      case 'list':
        return ['list', ...value.items.map((item) => this.read(item))];
      case 'map':
        return this.map(
          value.entries.map((entry) => ({
            key: entry.key.value,
            term: this.read(entry.value),
            roots: rootsOf(entry.value),
          })),
        );
    }
  }

  private readNode(node: ts.Node, place: Place, isCondition = false): Term {
    const read = (inner: ts.Node): Term => this.readNode(inner, place);
    if (isWrapper(node)) return this.readNode(node.expression, place, isCondition);
    const patch = patchNameOf(node);
    if (patch !== undefined) return this.options.releasedPatches.has(patch) ? ['patched', patch] : 'false';
    if (ts.isStringLiteralLike(node)) return JSON.stringify(node.text);
    if (ts.isNumericLiteral(node)) return String(Number(node.text));
    if (ts.isIdentifier(node)) {
      const local = place.locals.lastIndexOf(node.text);
      return local < 0 ? ['name', this.options.variables.keyOf(node.text, place.expression)] : [`local ${local}`];
    }
    if (ts.isRegularExpressionLiteral(node)) return ['pattern', node.text];
    if (ts.isArrayLiteralExpression(node)) return ['list', ...node.elements.map(read)];
    if (ts.isObjectLiteralExpression(node)) return this.map(node.properties.map((one) => propertyOf(one, read)));
    if (ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node)) {
      const key = ts.isPropertyAccessExpression(node) ? JSON.stringify(node.name.text) : read(node.argumentExpression);
      return [node.questionDotToken ? '?.' : ts.isOptionalChain(node) ? '.?' : '.', read(node.expression), key];
    }
    if (ts.isTemplateExpression(node)) {
      const spans = node.templateSpans.flatMap((span) => [[read(span.expression)], span.literal.text]);
      return template([node.head.text, ...spans]);
    }
    if (ts.isPrefixUnaryExpression(node)) {
      const operator = ts.tokenToString(node.operator) ?? '';
      return unary(operator, this.readNode(node.operand, place, operator === '!'));
    }
    if (ts.isBinaryExpression(node)) return this.binary(node, place, isCondition);
    if (ts.isConditionalExpression(node)) {
      const condition = this.readNode(node.condition, place, true);
      const yes = this.readNode(node.whenTrue, place, isCondition);
      const no = this.readNode(node.whenFalse, place, isCondition);
      return condition === 'true' ? yes : condition === 'false' ? no : ['?', condition, yes, no];
    }
    if (ts.isArrowFunction(node)) {
      const locals = [...place.locals, ...node.parameters.flatMap(({ name }) => namesDeclaredBy(name))];
      return ['=>', ...[...node.parameters, node.body].map((inner) => this.readNode(inner, { ...place, locals }))];
    }
    if (ts.isBindingElement(node)) {
      const isField = ts.isObjectBindingPattern(node.parent) && !node.dotDotDotToken;
      const name = node.propertyName ?? node.name;
      const key = !isField ? '' : ts.isIdentifier(name) ? JSON.stringify(name.text) : read(name);
      return [
        'binding',
        key,
        ...[node.dotDotDotToken, node.name, node.initializer].map((one) => (one ? read(one) : '')),
      ];
    }
    const chained = ts.isOptionalChain(node) ? '?' : '';
    return ts.tokenToString(node.kind) ?? [`kind ${node.kind}${chained}`, ...operandsOf(node).map(read)];
  }

  private binary(node: ts.BinaryExpression, place: Place, isCondition: boolean): Term {
    const operator = operatorOf(node);
    if (operator !== '&&' && operator !== '||') {
      return [operator, this.readNode(node.left, place), this.readNode(node.right, place)];
    }
    const left = this.readNode(node.left, place, isCondition);
    const right = this.readNode(node.right, place, isCondition);
    const [neutral, decisive] = operator === '&&' ? ['true', 'false'] : ['false', 'true'];
    if (left === neutral) return right;
    if (left === decisive) return left;
    // `0 || false` is not 0, and `0 && false` is not false.
    if (isCondition || isBoolean(node.left)) {
      if (right === neutral) return left;
      // Replay still evaluates the left side.
      if (right === decisive && !asksForPatch(left) && !this.options.canThrowOrDraw(node.left)) return right;
    }
    return [operator, left, right];
  }

  /** Values are evaluated in order, so two that draw, throw or ask for a patch cannot change places. */
  private map(properties: readonly Property[]): Term {
    const keys = new Set(properties.flatMap(({ key }) => key ?? []));
    const eventful = properties.filter(({ term, roots }) => asksForPatch(term) || roots.some(hasRiskyCall));
    const { keyOrder } = this.options;
    const isOrdered =
      keyOrder === 'seen' || (keyOrder === 'evaluated' && eventful.length > 1) || keys.size < properties.length;
    const listed = isOrdered ? properties : properties.toSorted((a, b) => (String(a.key) < String(b.key) ? -1 : 1));
    return ['map', ...listed.map(({ key, term }) => [key === undefined ? '' : JSON.stringify(key), term])];
  }
}

function propertyOf(node: ts.ObjectLiteralElementLike, read: (inner: ts.Node) => Term): Property {
  const roots = [node];
  if (ts.isShorthandPropertyAssignment(node)) return { key: node.name.text, term: read(node.name), roots };
  if (ts.isPropertyAssignment(node) && (ts.isIdentifier(node.name) || ts.isStringLiteral(node.name))) {
    return { key: node.name.text, term: read(node.initializer), roots };
  }
  return { key: undefined, term: read(node), roots };
}

function namesDeclaredBy(pattern: ts.BindingName): string[] {
  if (ts.isIdentifier(pattern)) return [pattern.text];
  return pattern.elements.flatMap((element) => (ts.isBindingElement(element) ? namesDeclaredBy(element.name) : []));
}

function operandsOf(node: ts.Node): ts.Node[] {
  const operands: ts.Node[] = [];
  ts.forEachChild(node, (child) => {
    // TypeScript counts the value `null` among the types.
    if (child.kind === ts.SyntaxKind.NullKeyword || !ts.isTypeNode(child)) operands.push(child);
  });
  return operands;
}

function operatorOf(node: ts.BinaryExpression): string {
  return ts.tokenToString(node.operatorToken.kind) ?? '';
}

/** Whether its form alone says so. */
function isBoolean(written: ts.Node): boolean {
  const node = unwrapped(written);
  if (ts.isPrefixUnaryExpression(node)) return node.operator === ts.SyntaxKind.ExclamationToken;
  if (!ts.isBinaryExpression(node)) return patchNameOf(node) !== undefined;
  const operator = operatorOf(node);
  const isLogical = operator === '&&' || operator === '||';
  return isLogical ? isBoolean(node.left) && isBoolean(node.right) : booleanOperators.has(operator);
}

/** A text stands as it is, and an expression in a list of its own. */
function template(parts: readonly Term[]): Term {
  const filled = parts.filter((part) => part !== '');
  return ['template', ...filled.map((part) => (typeof part === 'string' ? JSON.stringify(part) : part))];
}

function unary(operator: string, operand: Term): Term {
  if (operator === '!' && (operand === 'true' || operand === 'false')) return String(operand === 'false');
  if (operator === '-' && typeof operand === 'string' && /^\d/.test(operand)) return `-${operand}`;
  return [operator, operand];
}

function asksForPatch(term: Term): boolean {
  return typeof term !== 'string' && (term[0] === 'patched' || term.some(asksForPatch));
}
