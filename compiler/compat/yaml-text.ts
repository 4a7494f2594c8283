import { Document, Scalar, visit, YAMLSeq } from 'yaml';

/** A key with nothing after it, which is not always the same as `null`. */
export const empty = Symbol('empty');

/** `[a, b]`. */
export function oneLine(items: readonly unknown[]): YAMLSeq {
  const scalars = items.map((item) => new Scalar(item));
  // A plain `[string]` is refused, as a slip for `string[]`.
  if (scalars.length === 1 && /^(string|number|integer|boolean)$/.test(String(items[0]))) {
    for (const scalar of scalars) scalar.type = 'QUOTE_SINGLE';
  }
  return Object.assign(new YAMLSeq(), { flow: true, items: scalars });
}

/**
 * One YAML document, with a blank line between its sections. A field that is `undefined` is left out, but in a `Map`
 * its key stays, with nothing after it.
 */
export function printDocument(sections: readonly Record<string, unknown>[]): string {
  return sections
    .filter((section) => Object.values(section).some((value) => value !== undefined))
    .map(print)
    .join('\n');
}

function print(section: Record<string, unknown>): string {
  const document = new Document(withEmptyValues(section), { aliasDuplicateObjects: false });
  visit(document, { Scalar: (_, node) => chooseStyle(node) });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, doubleQuotedAsJSON: true, singleQuote: null });
}

function withEmptyValues(value: unknown): unknown {
  if (value === empty || value === undefined) return Object.assign(new Scalar(null), { source: '' });
  if (typeof value !== 'object' || value === null || value instanceof YAMLSeq) return value;
  if (Array.isArray(value)) return value.map(withEmptyValues);
  const entries = value instanceof Map ? [...value] : Object.entries(value).filter(([, item]) => item !== undefined);
  return new Map(entries.map(([key, item]) => [key, withEmptyValues(item)]));
}

/** Text that a block or a plain scalar holds exactly, even after an editor or git has tidied the file. */
const tidy = /^(?!\s)(?![\s\S]*(?:[ ]\n|[ ]$|\n\n$))(?:[^\p{Cc}\p{Cs}\u2028\u2029\ufeff]|\n)*$/u;

function chooseStyle(node: Scalar): void {
  const { value } = node;
  if (typeof value === 'string' && (value === '<<' || !tidy.test(value))) node.type = 'QUOTE_DOUBLE';
  // With all its digits, it would be refused as an integer too large to be exact.
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) node.format = 'EXP';
}
