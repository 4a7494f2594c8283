import { ts } from 'ts-morph';
import { unwrapped } from './access.js';
import { isFreeName } from './expression-syntax.js';

/** A value that an expression joins into a URL, with the text around it. There, any other value is an `x`. */
export interface Operand {
  readonly node: ts.Expression;
  readonly before: string;
  readonly after: string;
}

/** Whether its text may come from `input`, as it was given. */
export function carriesInput(node: ts.Node): boolean {
  if (ts.isIdentifier(node)) return node.text === 'input' && isFreeName(node);
  if (ts.isCallExpression(node) && node.expression.getText() === 'encodeURIComponent') return false;
  if (ts.isConditionalExpression(node)) return carriesInput(node.whenTrue) || carriesInput(node.whenFalse);
  if (ts.isElementAccessExpression(node)) return carriesInput(node.expression);
  return !!ts.forEachChild(node, carriesInput);
}

/** It mixes data with the URL's own text, as `[env.API, input.id].join('/')` does, so it cannot be encoded whole. */
export function isMixed({ node, before }: Operand): boolean {
  const isOwnText = (part: ts.Node): boolean => {
    if (ts.isIdentifier(part)) {
      return isFreeName(part) && (/^(?:env|secret)$/.test(part.text) || (!!before && /^encodeURI/.test(part.text)));
    }
    const isLiteral = ts.isStringLiteral(part) || ts.isTemplateLiteralToken(part);
    return isLiteral ? !!before && /[/?&=]/.test(part.text) : !!ts.forEachChild(part, isOwnText);
  };
  return carriesInput(node) && isOwnText(node);
}

/** The operands of an expression that stands between two texts of a URL. */
export function operandsOf(written: ts.Expression, before = '', after = ''): Operand[] {
  const node = unwrapped(written);
  if (ts.isConditionalExpression(node)) {
    return [node.whenTrue, node.whenFalse].flatMap((arm) => operandsOf(arm, before, after));
  }
  // Further on, a choice is one value: its left side would be "undefined" once encoded.
  if (before === '' && ts.isBinaryExpression(node) && /^(?:\?\?|\|\||&&)$/.test(node.operatorToken.getText())) {
    return [node.left, node.right].flatMap((side) => operandsOf(side, before, after));
  }
  const pieces = piecesOf(node);
  if (!pieces) return [{ node: written, before, after }];
  return pieces.flatMap((piece, index) =>
    typeof piece === 'string'
      ? []
      : operandsOf(piece, before + sketch(pieces.slice(0, index)), sketch(pieces.slice(index + 1)) + after),
  );
}

type Piece = string | ts.Expression;

/** Of what is certainly text: a sum of two numbers is one value. */
function piecesOf(written: ts.Expression): Piece[] | undefined {
  const node = unwrapped(written);
  if (ts.isStringLiteralLike(node)) return [node.text];
  if (ts.isTemplateExpression(node)) {
    return [node.head.text, ...node.templateSpans.flatMap(({ expression, literal }) => [expression, literal.text])];
  }
  if (!ts.isBinaryExpression(node)) return undefined;
  if (node.operatorToken.kind !== ts.SyntaxKind.PlusToken) return undefined;
  const [left, right] = [piecesOf(node.left), piecesOf(node.right)];
  const hasVariable = [node.left, node.right].some((side) => /^(?:env|secret)\.\w+$/.test(side.getText()));
  return left || right || hasVariable ? [...(left ?? [node.left]), ...(right ?? [node.right])] : undefined;
}

export function sketch(pieces: readonly (string | object)[]): string {
  return pieces.map((piece) => (typeof piece === 'string' ? piece : 'x')).join('');
}
