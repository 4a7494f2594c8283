/** Patterns run under the `u` flag, which refuses much that other engines, and JavaScript without it, read alike. */

/** Why JavaScript refuses the pattern, if it does. */
export function patternFault(pattern: string): string | undefined {
  try {
    new RegExp(pattern, 'u');
    return undefined;
  } catch (error) {
    return (error as Error).message.split(': ').at(-1)?.toLowerCase();
  }
}

const escaped = String.raw`\\(?:[pPux]\{[^}]*\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|k<[^>]*>|0[0-7]{0,2}|[1-3][0-7]{2}|c[a-zA-Z]|.)`;
const tokens = new RegExp(
  String.raw`\[\^?(?:\\.|\[:\w+:\]|[^\]\\])*\]|\(\?P?<\w+>|\(\?P=\w+\)|\{\d+(?:,\d*)?\}|\{,\d+\}|${escaped}|.`,
  'gsu',
);
const classTokens = new RegExp(String.raw`\[:\w+:\]|${escaped}|.`, 'gsu');

const posixClasses = new Map([
  ['[:alpha:]', 'a-zA-Z'],
  ['[:alnum:]', 'a-zA-Z0-9'],
  ['[:digit:]', '0-9'],
  ['[:xdigit:]', '0-9a-fA-F'],
  ['[:lower:]', 'a-z'],
  ['[:upper:]', 'A-Z'],
  ['[:space:]', String.raw`\s`],
]);
const anchors = new Map([
  [String.raw`\A`, '^'],
  [String.raw`\Z`, '$'],
  [String.raw`\z`, '$'],
]);

/** The same pattern in the syntax of the `u` flag, as far as it has one. */
export function unicodePattern(pattern: string): string {
  const ignoresCase = /^\^?\(\?i\)/.test(pattern);
  return (ignoresCase ? pattern.replace('(?i)', '') : pattern).replace(tokens, (token) => {
    if (token.startsWith('[') && token.length > 1) return characterClass(token, ignoresCase);
    if (token.startsWith('\\')) return anchors.get(token) ?? unicodeEscape(token);
    if (token.startsWith('(?P=')) return `\\k<${token.slice(4, -1)}>`;
    if (/^[{}\]]$/.test(token)) return `\\${token}`;
    if (token.length > 1) return token.replace('(?P<', '(?<').replace('{,', '{0,');
    return ignoresCase && otherCase(token) !== token ? `[${token}${otherCase(token)}]` : token;
  });
}

function unicodeEscape(token: string): string {
  const hex = (code: number): string => `\\u{${code.toString(16)}}`;
  if (/^\\(?:0[0-7]+|[1-3][0-7]{2})$/.test(token)) return hex(Number.parseInt(token.slice(1), 8));
  if (token.startsWith('\\x{')) return `\\u${token.slice(2)}`;
  // An unknown letter stays, and is refused: it means something else in each engine.
  return /^\\[^a-zA-Z\d^$\\.*+?()[\]{}|/]$/u.test(token) ? hex(token.codePointAt(1) ?? 0) : token;
}

function characterClass(text: string, ignoresCase: boolean): string {
  const opening = text.startsWith('[^') ? '[^' : '[';
  const parts = text.slice(opening.length, -1).match(classTokens) ?? [];
  const isSet = (part = ''): boolean => /^(?:\\[dDsSwWpP]|\[:)/.test(part);
  const spell = (part: string): string =>
    part === '-' ? '\\-' : (posixClasses.get(part) ?? (part.startsWith('\\') ? unicodeEscape(part) : part));
  let body = '';
  for (let index = 0; index < parts.length; index++) {
    const [from = '', dash, to] = parts.slice(index, index + 3);
    const ends = dash === '-' && to !== undefined && !isSet(from) && !isSet(to) ? [from, to] : [from];
    if (ends.length > 1) index += 2;
    body += ends.map(spell).join('-');
    if (ignoresCase && ends.every((end) => otherCase(end) !== end)) body += ends.map(otherCase).join('-');
  }
  return `${opening}${body}]`;
}

function otherCase(letter: string): string {
  const other = letter === letter.toLowerCase() ? letter.toUpperCase() : letter.toLowerCase();
  return letter.length === 1 && other.length === 1 ? other : letter;
}
