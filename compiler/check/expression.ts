import { ts } from 'ts-morph';
import { didYouMean, listOf } from '../../runtime/data/words.js';
import type { Span } from '../model/source.js';
import type { Expression } from '../model/value.js';
import { rangeOf, spanIn, treeOf } from '../parse/expression.js';
import { isValidId } from '../parse/ids.js';
import { isPrimitive } from '../parse/type-syntax.js';
import { isExactNumber } from '../parse/value.js';
import { isCallee, labelOf, memberOf, unwrapped, wholeUseOf } from './access.js';
import type { Checking } from './declarations.js';
import { isFreeName, isType, isTypeName } from './expression-syntax.js';
import { isDuration, isTime, isTimezone } from './literals.js';
import { type Mask, masked, maskOver, presenceOf } from './mask.js';
import { reportAbsent } from './names.js';
import type { Scope } from './scope.js';
import { type Refusal, refuseSyntax } from './syntax-subset.js';
import { isDeclaredType } from './types.js';
import * as vocabulary from './vocabulary.js';

/** Checks an expression's syntax, its names and that it keeps to the subset. Its types are checked later. */
export function checkExpression(expression: Expression, scope: Scope, checking: Checking): void {
  if (expression.invalid) return;
  const tree = treeOf(expression);
  if (tree.fault) {
    const { message: reason } = tree.fault;
    checking.report('expression-syntax', spanIn(expression, tree.fault), { reason, help: syntaxHelp(expression.code) });
    checking.repairs.poison(expression);
    return;
  }
  const walk = new Walk(expression, scope, checking);
  walk.visit(tree.root);
  if (walk.masks.length > 0) checking.repairs.replace(expression, masked(expression, walk.masks));
}

function syntaxHelp(code: string): string | undefined {
  if (/^\{[^:]*\}$/.test(code)) return 'an expression has one pair of braces: ${ name }';
  if (/[‘’“”]/.test(code)) return 'write straight quotes (\' or "), not curly ones';
  if (/\b(?:and|or|not)\s/.test(code)) return 'write &&, || and ! for "and", "or" and "not"';
  return /\$\{/.test(code) && !code.includes('`')
    ? 'inside an expression, names need no "${ }" of their own'
    : undefined;
}

class Walk {
  readonly masks: Mask[] = [];

  constructor(
    private readonly expression: Expression,
    private readonly scope: Scope,
    private readonly checking: Checking,
  ) {}

  visit(node: ts.Node): void {
    if (isType(node)) {
      this.type(node);
      return;
    }
    const refusal = ts.isNewExpression(node) ? refuseNew(node) : refuseSyntax(node);
    if (refusal) this.refuse(node, refusal);
    else if (ts.isIdentifier(node)) this.name(node);
    else if (ts.isCallExpression(node)) this.call(node);
    else if (ts.isNumericLiteral(node) || ts.isRegularExpressionLiteral(node)) this.literal(node);
    else ts.forEachChild(node, (child) => this.visit(child));
    if (this.wasTested(node)) this.masks.push(presenceOf(node));
  }

  private wasTested(node: ts.Node): boolean {
    if (this.scope.tested.size === 0 || !this.scope.tested.has(node.getText()) || isCallee(node)) return false;
    return ts.isIdentifier(node)
      ? isFreeName(node) && this.scope.find(node.text)?.isBroken === false
      : ts.isPropertyAccessExpression(node);
  }

  private type(node: ts.Node): void {
    if (ts.isImportTypeNode(node) || (ts.isTypeReferenceNode(node) && !ts.isIdentifier(node.typeName))) {
      this.refuse(node, { what: `"${node.getText()}"`, instead: 'name a type that is declared under "types"' });
    } else if (!ts.isIdentifier(node)) {
      ts.forEachChild(node, (child) => this.type(child));
    } else if (!isTypeName(node)) {
      this.name(node);
    } else if (!isPrimitive(node.text) && !vocabulary.utilityTypes.includes(node.text)) {
      if (!isDeclaredType(node.text, this.span(node), this.checking)) this.mask(node);
    }
  }

  private name(node: ts.Identifier): void {
    if (!isFreeName(node)) return;
    const name = node.text;
    const variable = this.scope.find(name);
    const instead = vocabulary.globalReplacements.get(name);
    if (variable) {
      if (variable.isBroken) this.mask(node);
    } else if (this.scope.provides(name)) {
      this.builtIn(node);
    } else if (instead && !this.scope.absences.has(name) && !this.checking.notes.mayBeUnread(name)) {
      const use = wholeUseOf(node);
      this.refuse(use, { what: labelOf(use), instead });
    } else {
      reportAbsent(name, this.span(node), this.scope, this.checking);
      this.mask(node);
    }
  }

  private builtIn(node: ts.Identifier): void {
    const name = node.text;
    const member = memberOf(node.parent, node);
    const members = vocabulary.globalMembers.get(name);
    const isFunction = vocabulary.instanceFunctions.includes(name) || vocabulary.pureFunctions.includes(name);
    const isArgument = ts.isCallExpression(node.parent) && name !== 'patched';
    if ((name === 'env' || name === 'secret') && member === undefined) {
      this.refuse(node, { what: `"${name}" by itself`, instead: `name the variable: ${name}.NAME` });
    } else if (isFunction && !isCallee(node) && !isArgument) {
      this.refuse(node, {
        what: `"${name}" with no call`,
        instead: `write ${name}(${/^(now|uuid|random)$/.test(name) ? '' : '…'})`,
      });
    } else if (members && member !== undefined && !members.includes(member)) {
      const instead = vocabulary.globalReplacements.get(`${name}.${member}`) ?? didYouMean(member, members);
      this.refuse(wholeUseOf(node), {
        what: labelOf(wholeUseOf(node)),
        instead: instead ?? `${name} offers ${listOf(members, 'and')}`,
      });
    } else if (members && member === undefined && !isConversion(node)) {
      const instead =
        name === 'Array' ? 'use range(n), or a list: [a, b]' : `name a member, as in ${name}.${members.at(-1)}`;
      this.refuse(isCallee(node) ? node.parent : node, { what: `"${name}" by itself`, instead });
    }
  }

  /** Data holds no functions, so whatever is called on a value is a method of a string, a number or a list. */
  private call(node: ts.CallExpression): void {
    const callee = unwrapped(node.expression);
    const before = this.masks.length;
    this.visit(node.expression);
    const isSound = this.masks.length === before;
    if (ts.isPropertyAccessExpression(callee) || ts.isElementAccessExpression(callee)) {
      if (!this.isBuiltIn(callee.expression, [...vocabulary.globalMembers.keys()])) this.method(node, callee, isSound);
    } else if (isSound && ts.isIdentifier(callee) && this.isBuiltIn(callee, vocabulary.builtInNames)) {
      this.literalArguments(callee.text, node);
    }
    for (const child of [...(node.typeArguments ?? []), ...node.arguments]) this.visit(child);
  }

  private method(call: ts.Node, callee: ts.AccessExpression, isReceiverSound: boolean): void {
    const name = memberOf(callee, callee.expression);
    if (name !== undefined && vocabulary.methods.has(name)) return;
    const span = this.span(ts.isPropertyAccessExpression(callee) ? callee.name : callee.argumentExpression);
    const instead = name === undefined ? 'write its name after a dot' : vocabulary.methodReplacements.get(name);
    if (instead) {
      const what = name === undefined ? 'a method with a computed name' : `.${name}()`;
      this.checking.report('not-in-subset', span, { what, instead });
    } else if (name !== undefined && isReceiverSound && !this.isMasked(call)) {
      const help =
        name === 'length' ? '"length" is no method; leave out the brackets' : didYouMean(name, vocabulary.methods);
      this.checking.report('unknown-method', span, { name, help });
    }
    this.mask(call);
  }

  private literalArguments(name: string, call: ts.CallExpression): void {
    const [first] = call.arguments;
    if (name === 'patched' && !(first && ts.isStringLiteralLike(first))) {
      this.refuse(call, { what: 'a patch with no fixed name', instead: "write the name itself: patched('name')" });
    }
    for (const [index, argument] of call.arguments.entries()) {
      const check = argumentChecks.get(name)?.[index];
      if (!check || !ts.isStringLiteralLike(argument)) continue;
      if (!check(argument.text, this.span(argument), this.checking)) this.mask(call);
    }
  }

  private literal(node: ts.NumericLiteral | ts.RegularExpressionLiteral): void {
    const text = node.getText();
    if (ts.isNumericLiteral(node)) {
      if (isExactNumber(Number(node.text), text)) return;
      this.checking.report('inexact-number', this.span(node), { text });
    } else {
      const reason = regularExpressionFault(text);
      if (!reason) return;
      this.checking.report('expression-syntax', this.span(node), {
        reason,
        help: 'put \\ before a character to match it as it is',
      });
    }
    this.mask(node);
  }

  private isBuiltIn(node: ts.Node, names: Iterable<string>): boolean {
    return ts.isIdentifier(node) && [...names].includes(node.text) && isFreeName(node) && !this.scope.find(node.text);
  }

  private refuse(node: ts.Node, refusal: Refusal): void {
    this.checking.report('not-in-subset', this.span(node), refusal);
    this.mask(node);
  }

  private mask(node: ts.Node): void {
    this.masks.push(maskOver(node));
  }

  private isMasked(node: ts.Node): boolean {
    const { start, end } = rangeOf(node);
    return this.masks.some((mask) => mask.start <= start && end <= mask.end);
  }

  private span(node: ts.Node): Span {
    return spanIn(this.expression, rangeOf(node));
  }
}

type TextCheck = (text: string, span: Span, checking: Checking) => boolean;

const isPatchName: TextCheck = (id, span, { report }) => {
  if (!isValidId(id)) report('invalid-id', span, { id });
  return isValidId(id);
};

const isSignedDuration: TextCheck = (text, span, checking) => isDuration(text.replace(/^\s*-/, ''), span, checking);

/** What a built-in function's arguments must be, where they are written out. */
const argumentChecks = new Map<string, readonly (TextCheck | undefined)[]>([
  ['patched', [isPatchName]],
  ['addTime', [isTime, isSignedDuration]],
  ['millisBetween', [isTime, isTime]],
  ['addCalendar', [isTime, undefined, isTimezone]],
]);

function refuseNew(node: ts.NewExpression): Refusal {
  const name = node.expression.getText();
  const instead = vocabulary.globalReplacements.get(name === 'Array' ? 'Array.from' : (name.split('.')[0] ?? name));
  return { what: `new ${name}()`, instead: instead ?? `values are plain data; ${vocabulary.inAnActivity}` };
}

function regularExpressionFault(literal: string): string | undefined {
  const close = literal.lastIndexOf('/');
  try {
    new RegExp(literal.slice(1, close), literal.slice(close + 1));
    return undefined;
  } catch (error) {
    return (error as Error).message.replace('Invalid', 'invalid');
  }
}

/** `String` and `Number` are functions too, as in `list.map(Number)`. */
function isConversion(node: ts.Identifier): boolean {
  return node.text === 'String' || node.text === 'Number';
}
