import { scanCode } from '../code.js';

/** How far past a token its value is followed. Values that are longer get YAML's own message. */
const reach = 2000;

/** The index of the `}` of the `${` at `at`, if it is near `from`. */
export function closeOfExpression(text: string, at: number, from: number): number | undefined {
  return scanCode(text.slice(0, from + reach), at + 2).close;
}

/** Where the value that starts at `start` was meant to end, though YAML ends it sooner. */
export function meantEnd(text: string, start: number, inFlow: boolean): number {
  const literal = /(?<![\p{L}\p{N}])(?:'[^'\n]*'|"[^"\n]*")|(?:Record|Map)<[^\n{}:]*>/uy;
  let depth = 0;
  let at = start;
  while (at < text.length && !/^(?:[\r\n]|\s#\s)/.test(text.slice(at, at + 3))) {
    const character = text.charAt(at);
    literal.lastIndex = at;
    if (text.startsWith('${', at)) at = closeOfExpression(text, at, at) ?? at + 1;
    else if (literal.test(text)) at = literal.lastIndex - 1;
    else if ('([{'.includes(character)) depth += 1;
    else if (inFlow && depth === 0 && ',]}'.includes(character) && !continuesText(text, at)) break;
    else if (')]}'.includes(character)) depth = Math.max(0, depth - 1);
    at += 1;
  }
  return start + text.slice(start, at).trimEnd().length;
}

/** Whether the comma at `at` is followed, in a flow map, by words that cannot be a key. */
export function continuesText(text: string, at: number): boolean {
  const rest = /^,([^,:{}[\]\n#'"]*)[,}]/.exec(text.slice(at, at + reach))?.[1]?.trim() ?? '';
  return inFlowMap(text, at) && /^\d|[\s*]/.test(rest);
}

function inFlowMap(text: string, at: number): boolean {
  return /:\s[^[\]{}]*$/.test(text.slice(Math.max(0, at - 200), at).replace(/\$\{[^}]*\}/g, ''));
}
