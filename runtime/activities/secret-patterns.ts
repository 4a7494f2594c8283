/** From these lengths on, text and digits do not turn up inside other data by chance. */
const shortestText = 6;
const shortestDigits = 12;
/** A longer value is looked for in pieces, since a regular expression has a largest size. */
const longestPiece = 500;

const entities: Readonly<Record<string, string>> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };
const escapes: Readonly<Record<string, string>> = { '\n': 'n', '\r': 'r', '\t': 't' };

/** They match `text` wherever it stands: as it is, percent-encoded, escaped for JSON or HTML, or inside base64. */
export function patternsAnywhere(text: string): RegExp[] {
  const forms = text.length < shortestText ? [text] : [text, ...base64Forms(text)];
  return forms.flatMap(piecesOf).map((piece) => new RegExp(sourceOf(piece), text.length < shortestDigits ? 'g' : 'gi'));
}

/** As `patternsAnywhere`, but short text must stand apart, and digits must be no part of a number, a date or a UUID. */
export function patternsApart(text: string): RegExp[] {
  const isDigits = /^\d+$/.test(text);
  if (text.length >= (isDigits ? shortestDigits : shortestText)) return patternsAnywhere(text);
  const [before, after] = isDigits ? ['\\w|\\d[-.:]|[\\da-f]{4}-', '\\w|[-.:]\\d|-[\\da-f]{4}'] : ['\\w', '\\w'];
  const encoded = Buffer.from(text).toString('base64');
  const forms = `${sourceOf(text)}|${sourceOf(encoded)}`;
  return [new RegExp(`(?:(?<!${before})|(?<=%[\\dA-F]{2}|\\\\[nrt]))(?:${forms})(?!${after})`, 'g')];
}

/** Base64 spells text in three ways, by its offset. The digits at each end depend on its neighbours too. */
function base64Forms(text: string): string[] {
  const bytes = Buffer.from(text);
  const inner = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  const forms = [bytes.toString('base64'), ...inner];
  return [...new Set([...forms, ...forms.map((form) => form.replaceAll('+', '-').replaceAll('/', '_'))])];
}

/** The last overlaps the one before it, so that none is short. */
function piecesOf(text: string): string[] {
  return Array.from({ length: Math.ceil(text.length / longestPiece) }, (_, index) => {
    const end = Math.min((index + 1) * longestPiece, text.length);
    return text.slice(Math.max(0, end - longestPiece), end);
  });
}

/** Encoders differ in which characters they change, so each may have any of its spellings. */
function sourceOf(text: string): string {
  return text.replace(/[^A-Za-z\d]/gu, (character) => {
    const eitherCase = (hex: string): string => hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
    const units = character.split('').map((unit) => unit.charCodeAt(0).toString(16).padStart(4, '0'));
    const point = character.codePointAt(0) ?? 0;
    const spellings = [
      eitherCase(Buffer.from(character).toString('hex').replace(/../g, '%(?:25)?$&')),
      units.map((unit) => `\\\\{1,2}u${eitherCase(unit)}`).join(''),
      `&#(?:0*${point}|x0*${eitherCase(point.toString(16))});`,
      entities[character] && `&${entities[character]};`,
      escapes[character] && `\\\\{1,2}${escapes[character]}`,
      // A form's encoder writes a space as "+", and its decoder reads "+" as a space.
      /[ +]/.test(character) && '[ +]',
      (/["'/\\]/.test(character) ? '\\\\{0,3}' : '') + units.map((unit) => `\\u${unit}`).join(''),
    ];
    return `(?:${spellings.filter(Boolean).join('|')})`;
  });
}
