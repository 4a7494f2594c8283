import type { Origin } from '../origin.js';

/** Code with the places at which it may be wrapped. */
export type Doc =
  | string
  | readonly Doc[]
  | { readonly kind: 'line'; readonly flat: string; readonly broken: string }
  | { readonly kind: 'newline' }
  | { readonly kind: 'group'; readonly content: Doc; readonly hugs?: 'literal' | 'closure' }
  | { readonly kind: 'indent'; readonly content: Doc }
  | { readonly kind: 'mark'; readonly content: Doc; readonly origin: Origin };

export const newline: Doc = { kind: 'newline' };

/** A space, or a new line where its group does not fit. */
export const line: Doc = { kind: 'line', flat: ' ', broken: '' };

export const softLine: Doc = { kind: 'line', flat: '', broken: '' };

export function group(...content: Doc[]): Doc {
  return { kind: 'group', content };
}

export function indent(...content: Doc[]): Doc {
  return { kind: 'indent', content };
}

export function mark(origin: Origin, content: Doc): Doc {
  return { kind: 'mark', origin, content };
}

export function join(separator: Doc, items: readonly Doc[]): Doc {
  return items.map((item, index) => (index === 0 ? item : [separator, item]));
}

export function lines(items: readonly Doc[]): Doc {
  return join(newline, items);
}

/** With an empty line between them. */
export function paragraphs(items: readonly Doc[]): Doc {
  return join([newline, newline], items);
}

export function block(statements: readonly Doc[]): Doc {
  return statements.length === 0 ? '{}' : ['{', indent(newline, lines(statements)), newline, '}'];
}

function enclose(open: string, items: readonly Doc[], close: string, { pad = '', separator = ',' } = {}): Doc {
  if (items.length === 0) return open + close;
  const first: Doc = { kind: 'line', flat: pad, broken: '' };
  const last: Doc = { kind: 'line', flat: pad, broken: separator };
  return [open, indent(first, join([separator, line], items)), last, close];
}

export function object(members: readonly Doc[], separator = ','): Doc {
  return { kind: 'group', hugs: 'literal', content: enclose('{', members, '}', { pad: ' ', separator }) };
}

/** An object with a line for each member. */
export function tallObject(members: readonly Doc[], separator = ','): Doc {
  return { kind: 'group', hugs: 'literal', content: block(members.map((member) => [member, separator])) };
}

export function list(items: readonly Doc[]): Doc {
  return { kind: 'group', hugs: 'literal', content: enclose('[', items, ']') };
}

export function parenthesized(content: Doc): Doc {
  return group('(', indent(softLine, content), softLine, ')');
}

export function parameters(items: readonly Doc[]): Doc {
  return group(enclose('(', items, ')'));
}

/** A function with a block for its body. */
export function closure(head: Doc, statements: readonly Doc[]): Doc {
  return { kind: 'group', hugs: 'closure', content: [head, ' ', block(statements)] };
}

/** A last argument that is a closure, or the only literal, opens on the line of the call. */
export function call(callee: Doc, ...items: Doc[]): Doc {
  const hugs = items.map(hugsOf);
  const last = hugs.pop();
  const hugged = last === 'closure' ? !hugs.includes('closure') : last && !hugs.some(Boolean);
  return hugged ? [callee, '(', join(', ', items), ')'] : [callee, parameters(items)];
}

function hugsOf(doc: Doc): 'literal' | 'closure' | undefined {
  if (typeof doc === 'string' || !('kind' in doc)) return undefined;
  if (doc.kind === 'mark') return hugsOf(doc.content);
  return doc.kind === 'group' ? doc.hugs : undefined;
}
