import { ts } from 'ts-morph';
import { isFreeName } from '../check/expression-syntax.js';
import { nodesUnder, unwrapped } from '../compat/syntax.js';
import { isNegation, syntaxOf } from '../emit/expressions/syntax.js';
import type { Value } from '../model/value.js';
import { Known, type Subject } from './known.js';
import {
  allows,
  anything,
  type Constant,
  common,
  falsy,
  isNone,
  not,
  nullish,
  only,
  truthy,
  type Values,
} from './values.js';

/** The values of the left side for which an operator gives that side. */
const shortCircuits = new Map([
  ['&&', falsy],
  ['||', truthy],
  ['??', not(nullish)],
]);

/** Each is read as the negation of the other, so that two guards can cover all cases between them. */
const opposites = new Map([
  ['!==', '==='],
  ['!=', '=='],
  ['>=', '<'],
  ['<=', '>'],
]);
const comparisons = new Set([...opposites].flat());

/** Works out what follows from an expression's value. What it cannot read teaches it nothing, so it rules out no real path. */
export class Conditions {
  /** `isSteady` says of a name that only an assignment or a new binding changes what it gives. */
  constructor(private readonly isSteady: (name: string) => boolean) {}

  /** What is known if `value` gives one of `wanted`. */
  given(known: Known, value: Value, wanted: Values): Known | undefined {
    if (value.kind === 'literal') return allows(wanted, value.value) ? known : undefined;
    if (value.kind === 'list' || value.kind === 'map') return wanted.isOnly ? undefined : known;
    return value.kind === 'expression' && !value.invalid ? this.assume(known, syntaxOf(value).root, wanted) : known;
  }

  /** What is known once `target`, a variable or a field of `state`, is set to `value`. */
  assign(known: Known, target: string, value: Value): Known {
    const root = rootOf(target);
    const after = known.forget(new Set([root]));
    if (!this.isSteady(root)) return after;
    const source = value.kind === 'expression' && !value.invalid ? unwrapped(syntaxOf(value).root) : undefined;
    const own = after.narrow({ key: target, names: [root] }, this.valuesOf(known, value, source)) ?? after;
    // A copy of what a wait for several gave has the same name.
    const name = source ? known.valuesOf(`${keyOf(source)}.name`) : anything;
    return (name !== anything && own.narrow({ key: `${target}.name`, names: [root] }, name)) || own;
  }

  private valuesOf(known: Known, value: Value, source: ts.Node | undefined): Values {
    const constant = value.kind === 'literal' ? value : source && constantOf(source);
    if (constant) return only(constant.value);
    const possible = (one: Constant): boolean => this.given(known, value, only(one)) !== undefined;
    if (!this.given(known, value, not(only(true, false)))) return only(...[true, false].filter(possible));
    const excluded = not(only(...falsy.listed.filter((one) => !possible(one))));
    return source ? common(excluded, known.valuesOf(keyOf(source))) : excluded;
  }

  private assume(known: Known | undefined, written: ts.Node, wanted: Values): Known | undefined {
    if (!known || isNone(wanted)) return undefined;
    const node = unwrapped(written);
    const constant = constantOf(node);
    if (constant) return allows(wanted, constant.value) ? known : undefined;
    if (ts.isObjectLiteralExpression(node) || ts.isArrayLiteralExpression(node))
      return wanted.isOnly ? undefined : known;
    if (ts.isConditionalExpression(node)) {
      return Known.either(
        this.assume(this.assume(known, node.condition, truthy), node.whenTrue, wanted),
        this.assume(this.assume(known, node.condition, falsy), node.whenFalse, wanted),
      );
    }
    const stops = ts.isBinaryExpression(node) && shortCircuits.get(node.operatorToken.getText());
    if (stops) {
      return Known.either(
        this.assume(known, node.left, common(stops, wanted)),
        this.assume(this.assume(known, node.left, not(stops)), node.right, wanted),
      );
    }
    const test = this.testOf(known, node);
    if (!test) return this.narrow(known, node, keyOf(node), wanted);
    return Known.either(...[true, false].filter((result) => allows(wanted, result)).map(test));
  }

  /** For a node that surely gives a boolean, what is known given each result. */
  private testOf(known: Known, node: ts.Node): ((result: boolean) => Known | undefined) | undefined {
    const among = (subject: ts.Node, values: Values) => (result: boolean) =>
      this.assume(known, subject, result ? values : not(values));
    if (isNegation(node)) return among(node.operand, falsy);
    const listed = membershipOf(node);
    if (listed) return among(listed.subject, listed.values);

    const written = ts.isBinaryExpression(node) ? node.operatorToken.getText() : '';
    if (!ts.isBinaryExpression(node) || !comparisons.has(written)) return undefined;
    const operator = opposites.get(written) ?? written;
    const { left, right } = node;
    const [constant, subject] = constantOf(left) ? [constantOf(left), right] : [constantOf(right), left];
    const values = constant && equalTo(constant.value, operator);
    const key = `(${keyOf(left)} ${operator} ${keyOf(right)})`;
    const holds = values ? among(subject, values) : (result: boolean) => this.narrow(known, node, key, only(result));
    return (result) => holds(result === (operator === written));
  }

  private narrow(known: Known, node: ts.Node, key: string, wanted: Values): Known | undefined {
    const subject: Subject = { key, names: namesIn(node) };
    return subject.names.every(this.isSteady) ? known.narrow(subject, wanted) : known;
  }
}

/** The variable that a key of `set` changes. All of `state` counts as one. */
export function rootOf(target: string): string {
  return target.split('.', 1)[0] ?? target;
}

function namesIn(node: ts.Node): string[] {
  return nodesUnder(node).flatMap((one) => (ts.isIdentifier(one) && isFreeName(one) ? [one.text] : []));
}

/** It leaves out layout, brackets and the kind of quotes, as a comparison of versions does. */
function keyOf(written: ts.Node): string {
  const node = unwrapped(written);
  if (ts.isIdentifier(node)) return node.text;
  if (ts.isStringLiteralLike(node)) return JSON.stringify(node.text);
  if (ts.isPropertyAccessExpression(node)) return `${keyOf(node.expression)}.${node.name.text}`;
  if (ts.isElementAccessExpression(node) && keyOf(node.argumentExpression) === '"name"') {
    return `${keyOf(node.expression)}.name`;
  }
  const children = node.getChildren();
  return children.length > 0 ? `(${children.map(keyOf).join(' ')})` : node.getText();
}

function constantOf(written: ts.Node): { readonly value: Constant } | undefined {
  const node = unwrapped(written);
  if (ts.isStringLiteralLike(node)) return { value: node.text };
  if (ts.isNumericLiteral(node)) return { value: Number(node.text) };
  if (node.kind === ts.SyntaxKind.TrueKeyword) return { value: true };
  if (node.kind === ts.SyntaxKind.FalseKeyword) return { value: false };
  if (node.kind === ts.SyntaxKind.NullKeyword) return { value: null };
  return ts.isIdentifier(node) && node.text === 'undefined' ? { value: undefined } : undefined;
}

/** `==` takes `'1'` for `1`, but a text that is no number only for itself. */
function equalTo(constant: Constant, operator: string): Values | undefined {
  if (operator === '===') return only(constant);
  if (operator !== '==') return undefined;
  if (allows(nullish, constant)) return nullish;
  return typeof constant === 'string' && Number.isNaN(Number(constant)) ? only(constant) : undefined;
}

/** Of `['A', 'B'].includes(subject)`. */
function membershipOf(node: ts.Node): { subject: ts.Node; values: Values } | undefined {
  if (!ts.isCallExpression(node) || !ts.isPropertyAccessExpression(node.expression)) return undefined;
  const list = unwrapped(node.expression.expression);
  const [subject, from] = node.arguments;
  if (node.expression.name.text !== 'includes' || !ts.isArrayLiteralExpression(list) || !subject || from) {
    return undefined;
  }
  const constants = list.elements.flatMap((item) => constantOf(item) ?? []);
  const values = only(...constants.map(({ value }) => value));
  return constants.length === list.elements.length ? { subject, values } : undefined;
}
