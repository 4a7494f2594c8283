/** What makes a chunk smaller, and leaves its names and its comments as they are. */
import { minifySync, parseSync, Visitor } from 'rolldown/utils';

interface Span {
  readonly start: number;
  readonly end: number;
}

/** The ends of two tokens that would join into another, or into a comment. */
const joining = /^(?:[\w$/\x80-\uffff][\w$\x80-\uffff]|\+\+|--|\/[/*]|<!|->|\d\.)$/;

/** Each line stays a line, so a stack trace still leads to a statement. */
export function withoutSpaces(code: string): string {
  const { program, comments } = parseSync('chunk.js', code);
  const isText = new Uint8Array(code.length);
  const keep = ({ start, end }: Span): void => void isText.fill(1, start, end);
  comments.forEach(keep);
  new Visitor({ Literal: keep, TemplateElement: keep }).visit(program);
  if (program.hashbang) keep(program.hashbang);
  const result = code.replace(/[ \t]+/g, (spaces, at: number) =>
    isText[at] || joining.test(`${code[at - 1]}${code[at + spaces.length]}`) ? spaces : '',
  );
  if (reprinted(result) !== reprinted(code)) throw new Error('A chunk has another meaning without its spaces');
  return result;
}

function reprinted(code: string): string {
  return minifySync('chunk.js', code, { compress: false, mangle: false }).code;
}

const getter =
  /Object\.defineProperty\(exports, "([\w$]+)", \{\s*enumerable: !0,\s*get: function\(\) \{\s*return ([\w$]+);\s*\}\s*\}\)/g;

/** The bundler exports every class and variable through a getter, which only one that is assigned again needs. */
export function withPlainExports(code: string): string {
  const assigned = new Set<string>();
  const note = (target: Span & { readonly type: string }): void => {
    if (target.type === 'MemberExpression') return;
    for (const [name] of code.slice(target.start, target.end).matchAll(/[\w$]+/g)) assigned.add(name);
  };
  new Visitor({
    AssignmentExpression: ({ left }) => note(left),
    UpdateExpression: ({ argument }) => note(argument),
    ForInStatement: ({ left }) => note(left),
    ForOfStatement: ({ left }) => note(left),
  }).visit(parseSync('chunk.js', code).program);
  return code.replace(getter, (whole, name, variable) =>
    assigned.has(variable) ? whole : `exports.${name} = ${variable}`,
  );
}
