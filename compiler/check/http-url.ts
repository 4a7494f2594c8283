import { ts } from 'ts-morph';
import { quote } from '../../runtime/data/words.js';
import type { Expression, Value } from '../model/value.js';
import { expressionsIn } from '../model/walk.js';
import { rangeOf, spanIn, treeOf } from '../parse/expression.js';
import { unwrapped } from './access.js';
import type { Checking } from './declarations.js';
import { namesIn } from './expression-syntax.js';
import { isMixed, operandsOf, sketch } from './url-operands.js';

export function reads(value: Value, ...names: string[]): boolean {
  return expressionsIn(value).some((expression) => namesIn(expression).some(({ name }) => names.includes(name)));
}

/** How the start of a URL is decided: by the definition or the environment, by data alone, or by either. */
export function startOf(url: Value): 'fixed' | 'input' | 'either' {
  const first = url.kind === 'template' ? url.parts[0] : url;
  if (typeof first !== 'object' || first.kind !== 'expression' || !reads(first, 'input')) return 'fixed';
  if (!reads(first, 'env', 'secret')) return 'input';
  const tree = treeOf(first);
  const starts = tree.fault ? [] : firstOperandsOf(tree.root).map(rangeOf);
  const isFromInput = namesIn(first).some(
    ({ name, start }) => name === 'input' && starts.some((range) => range.start === start),
  );
  return isFromInput ? 'either' : 'fixed';
}

/** The parts of an expression with which its text may begin. */
function firstOperandsOf(written: ts.Expression): ts.Expression[] {
  const node = unwrapped(written);
  if (ts.isConditionalExpression(node)) return [node.whenTrue, node.whenFalse].flatMap(firstOperandsOf);
  if (ts.isTemplateExpression(node) && node.head.text === '') {
    return node.templateSpans.slice(0, 1).flatMap((span) => firstOperandsOf(span.expression));
  }
  if (ts.isCallExpression(node) || ts.isPropertyAccessExpression(node)) return firstOperandsOf(node.expression);
  if (!ts.isBinaryExpression(node)) return [node];
  const { kind } = node.operatorToken;
  if (kind === ts.SyntaxKind.AmpersandAmpersandToken) return firstOperandsOf(node.right);
  return (kind === ts.SyntaxKind.PlusToken ? [node.left] : [node.left, node.right]).flatMap(firstOperandsOf);
}

export function checkEncodable(url: Value, { report }: Checking): void {
  const first = url.kind === 'template' ? url.parts[0] : url;
  if (typeof first !== 'object' || first.kind !== 'expression') return;
  const tree = treeOf(first);
  for (const { node } of tree.fault ? [] : operandsOf(tree.root).filter(isMixed)) {
    report('invalid-http', spanIn(first, rangeOf(node)), {
      message: 'this mixes "input" with the text of the URL, so the value cannot be percent-encoded',
      help: 'give each value its own place: ${ env.API_URL }/users/${ input.id }, and put parameters in "query"',
    });
  }
}

export function checkWrittenStart(url: Value, { report }: Checking): void {
  const parts = url.kind === 'template' ? url.parts : [url.kind === 'literal' ? String(url.value) : url];
  const [first] = parts;
  if (typeof first !== 'string') return;
  const isSound = /^\s*https?:\/\//i.test(first) && (parts.length > 1 || URL.canParse(first));
  const help = 'it starts with https:// or http://, or with a base such as ${ env.API_URL }';
  if (!isSound) report('invalid-http', url.span, { message: `${quote(first)} is not the start of a URL`, help });
}

export function checkOrigins(origins: Value, { report }: Checking): void {
  const items = origins.kind === 'list' ? origins.items : [];
  const help = 'write a scheme and a host, as in https://api.example.com, or a base such as ${ env.API_URL }';
  if (origins.kind === 'list' && items.length === 0) {
    report('invalid-origin', origins.span, { message: '"origins" is empty, so no request could be sent', help });
  }
  for (const item of items) {
    if (reads(item, 'input')) {
      report('invalid-origin', item.span, { message: 'an origin cannot come from "input", which it is to hold', help });
    } else if (item.kind === 'literal' && !isOrigin(String(item.value))) {
      report('invalid-origin', item.span, { message: `${quote(String(item.value))} is not an origin`, help });
    }
  }
}

function isOrigin(text: string): boolean {
  return /^https?:\/\/(?:\*\.)?[^*/\\?#@\s]+\/?$/i.test(text) && URL.canParse(text);
}

/** Inside another expression its result would be encoded again, and before the first "/" it could choose the host. */
export function checkPaths(value: Value, isUrl: boolean, { report, repairs }: Checking): void {
  for (const expression of expressionsIn(value)) {
    const use = namesIn(expression).find(({ name }) => name === 'path');
    const reason = use && objectionToPath(expression, isUrl ? value : undefined);
    if (!use || !reason) continue;
    report('misplaced-path', spanIn(expression, use), { reason });
    repairs.poison(expression);
  }
}

function objectionToPath(expression: Expression, url: Value | undefined): string | undefined {
  if (!url) return 'means nothing outside a "url"';
  const tree = treeOf(expression);
  const call = !tree.fault && ts.isCallExpression(tree.root) ? tree.root : undefined;
  const isAlone =
    call?.expression.getText() === 'path' && namesIn(expression).filter(({ name }) => name === 'path').length === 1;
  if (!isAlone) return 'must be called, and stand alone in its ${ }';
  const parts = url.kind === 'template' ? url.parts : [];
  const before = sketch(parts.slice(0, parts.indexOf(expression))).replace(/:\/\/+/, '');
  return before.includes('/') ? undefined : 'cannot stand before the path begins';
}
