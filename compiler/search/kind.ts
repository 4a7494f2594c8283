/**
 * What kind of value an expression of `search` gives. Code is written before TypeScript checks it, so this follows from the
 * declared types and the syntax alone. The checker then holds the expression to it.
 */
import { ts } from 'ts-morph';
import type { SearchKind } from '../../runtime/data/search.js';
import { parseTime } from '../../runtime/data/time.js';
import type { TypeTable } from '../emit/types/table.js';
import type { SearchField, Workflow } from '../model/project.js';
import { isKeywords, type Type } from '../model/type.js';
import { treeOf } from '../parse/expression.js';

/** A fixed text that reads as a time goes with times as well as with strings. */
type Plain = SearchKind | 'timeOrString' | 'a list' | 'an object' | 'unknown';

/** One of the things that an expression may give, other than `null`. */
type Possible = Plain | Type;

export type Inferred = Exclude<Plain, 'timeOrString'>;

const byName = (lists: Partial<Record<Plain, string>>): ReadonlyMap<string, Plain> =>
  new Map(Object.entries(lists).flatMap(([kind, names]) => names.split(/\s+/).map((name) => [name, kind as Plain])));

export const kindsOfTypes = byName({
  string: 'string duration email url uuid',
  number: 'number integer',
  boolean: 'boolean',
  time: 'date datetime',
});

const kindsOfFunctions = byName({
  string: 'String encodeURIComponent',
  number: 'Number parseInt parseFloat millisBetween',
  boolean: 'Boolean',
  time: 'addTime addCalendar',
  'a list': 'range chunk',
});

const kindsOfMethods = byName({
  string: `charAt fromCharCode fromCodePoint join normalize padEnd padStart repeat replace replaceAll stringify substr substring
    toExponential toFixed toLowerCase toPrecision toString toUpperCase trim trimEnd trimStart`,
  number: 'charCodeAt codePointAt findIndex findLastIndex indexOf lastIndexOf parseFloat parseInt',
  boolean: 'endsWith every includes isArray isFinite isInteger isNaN isSafeInteger some startsWith',
  'a list': 'entries flat flatMap keys map values',
});

export function kindOfField({ type, value }: SearchField, workflow: Workflow, table: TypeTable): Inferred {
  if (type) return kindsOfTypes.get(type.value) as SearchKind;
  if (value.kind === 'template') return 'string';
  if (value.kind === 'list' || value.kind === 'map') return value.kind === 'list' ? 'a list' : 'an object';
  const inference = new Inference(workflow, table);
  if (value.kind === 'literal') return inference.kindOf(ofScalar(value.value));
  const tree = treeOf(value);
  return tree.fault ? 'unknown' : inference.kindOf(inference.of(tree.root));
}

function ofScalar(value: unknown): Plain[] {
  if (value === null) return [];
  return [typeof value === 'string' && parseTime(value) !== undefined ? 'timeOrString' : (typeof value as SearchKind)];
}

class Inference {
  /** The JSON Schemas that it has looked into. */
  private readonly schemas: unknown[] = [];

  constructor(
    private readonly workflow: Workflow,
    private readonly table: TypeTable,
  ) {}

  kindOf(possible: readonly Possible[]): Inferred {
    const kinds = new Set(possible.flatMap((one) => this.plain(one)));
    if (kinds.delete('timeOrString') && !kinds.has('time')) kinds.add('string');
    const [only = 'unknown', other] = kinds;
    return other ? 'unknown' : (only as Inferred);
  }

  of(node: ts.Expression): Possible[] {
    if (ts.isParenthesizedExpression(node) || ts.isNonNullExpression(node)) return this.of(node.expression);
    if (ts.isIdentifier(node)) return this.ofName(node.text);
    if (ts.isStringLiteralLike(node)) return ofScalar(node.text);
    if (ts.isTemplateExpression(node) || ts.isTypeOfExpression(node)) return ['string'];
    if (ts.isNumericLiteral(node)) return ['number'];
    if (ts.isPrefixUnaryExpression(node))
      return [node.operator === ts.SyntaxKind.ExclamationToken ? 'boolean' : 'number'];
    if (ts.isConditionalExpression(node)) return [...this.of(node.whenTrue), ...this.of(node.whenFalse)];
    if (ts.isBinaryExpression(node)) return this.ofOperator(node);
    if (ts.isCallExpression(node)) return this.ofCall(node);
    if (ts.isAsExpression(node)) return [kindsOfTypes.get(node.type.getText()) ?? 'unknown'];
    if (ts.isPropertyAccessExpression(node)) return this.partOf(node.expression, node.name.text);
    if (ts.isElementAccessExpression(node)) {
      const key = node.argumentExpression;
      return this.partOf(node.expression, ts.isStringLiteralLike(key) ? key.text : undefined);
    }
    if (ts.isArrayLiteralExpression(node)) return ['a list'];
    if (ts.isObjectLiteralExpression(node)) return ['an object'];
    if (node.kind === ts.SyntaxKind.TrueKeyword || node.kind === ts.SyntaxKind.FalseKeyword) return ['boolean'];
    return node.kind === ts.SyntaxKind.NullKeyword ? [] : ['unknown'];
  }

  private ofName(name: string): Possible[] {
    const { input, state } = this.workflow;
    if (name === 'input' && input) return [input];
    if (name !== 'state') return name === 'undefined' ? [] : ['unknown'];
    const fields = state.map((field) => ({ name: field.name, type: field.type, optional: false }));
    return [{ kind: 'object', fields, span: this.workflow.name.span }];
  }

  private ofOperator({ left, operatorToken, right }: ts.BinaryExpression): Possible[] {
    const operator = operatorToken.getText();
    if (operator === '??' || operator === '||') return [...this.of(left), ...this.of(right)];
    if (operator === '&&') return this.of(right);
    if (/^([=!]==?|[<>]=?|in)$/.test(operator)) return ['boolean'];
    if (operator !== '+') return ['number'];
    const kinds = [left, right].map((side) => this.kindOf(this.of(side)));
    if (kinds.includes('string') || kinds.includes('time')) return ['string'];
    return [kinds.includes('number') ? 'number' : 'unknown'];
  }

  private ofCall({ expression: callee, arguments: given }: ts.CallExpression): Possible[] {
    if (ts.isIdentifier(callee)) return [kindsOfFunctions.get(callee.text) ?? 'unknown'];
    if (!ts.isPropertyAccessExpression(callee)) return ['unknown'];
    const { expression: receiver, name } = callee;
    if (receiver.getText() === 'Math') return ['number'];
    if (/^(at|find|findLast)$/.test(name.text)) return this.partOf(receiver, undefined);
    if (/^reduce/.test(name.text)) return given[1] ? this.of(given[1]) : this.partOf(receiver, undefined);
    const { span } = this.workflow.name;
    if (name.text === 'split') return [{ kind: 'array', item: { kind: 'primitive', name: 'string', span }, span }];
    if (!/^(concat|filter|slice|toReversed|toSorted)$/.test(name.text))
      return [kindsOfMethods.get(name.text) ?? 'unknown'];
    const whole = this.of(receiver);
    return this.kindOf(whole) === 'time' ? ['string'] : whole;
  }

  /** With no `name`, any item. */
  private partOf(whole: ts.Expression, name: string | undefined): Possible[] {
    const parts = this.of(whole)
      .flatMap((one): Possible[] => (typeof one === 'string' ? [one] : this.membersOf(one)))
      .flatMap((one): Possible[] => {
        if (typeof one !== 'string' && one.kind === 'record') return [one.value];
        if (typeof one !== 'string' && one.kind === 'object') {
          return one.fields.flatMap((field) => (field.name.value === (name ?? field.name.value) ? [field.type] : []));
        }
        if (name === 'length') return ['number'];
        if (typeof one !== 'string' && one.kind === 'array') return [one.item];
        return this.plain(one).map((kind) => (kind === 'string' || kind === 'time' ? 'string' : 'unknown'));
      });
    // No such field is declared, which the checker will say better.
    if (parts.length === 0) return ['string'];
    // The type of a schema does not tell a time from any other string.
    const mayBeTime = this.kindOf(parts) === 'string' && this.schemas.some((schema) => mayBeTimeIn(schema, name));
    return mayBeTime ? ['unknown'] : parts;
  }

  private membersOf(type: Type): Type[] {
    const seen = new Set([type]);
    for (const one of seen) {
      const named = one.kind === 'reference' ? this.table.find(one.name)?.type : undefined;
      for (const next of one.kind === 'union' ? one.members : named ? [named] : []) seen.add(next);
      if (one.kind === 'jsonSchema') this.schemas.push(one.schema);
    }
    return this.table.membersOf(type).map((member) => this.table.resolve(member));
  }

  private plain(possible: Possible): Plain[] {
    if (typeof possible === 'string') return [possible];
    return this.membersOf(possible).flatMap((type): Plain[] => {
      if (type.kind === 'literal') return type.value === null ? [] : [typeof type.value as SearchKind];
      if (type.kind === 'primitive') return type.name === 'null' ? [] : [kindsOfTypes.get(type.name) ?? 'unknown'];
      if (type.kind === 'array') return ['a list'];
      return [type.kind === 'object' || type.kind === 'record' ? 'an object' : 'unknown'];
    });
  }
}

/** Whether a field of that name, anywhere in the schema, has or may refer to the format of a date or a time. */
function mayBeTimeIn(schema: unknown, name: string | undefined): boolean {
  if (!JSON.stringify(schema).includes('"format":"date')) return false;
  if (name === undefined || (isKeywords(schema) && String(schema.format).startsWith('date'))) return true;
  let isFound = false;
  JSON.stringify(schema, (key, value) => {
    isFound ||= key === name && /"format":"date|"\$ref"/.test(JSON.stringify(value) ?? '');
    return value;
  });
  return isFound;
}
