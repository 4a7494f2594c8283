import { isScalar, LineCounter, type Node, parseAllDocuments, visit } from 'yaml';
import { suggestsText } from '../data/digits.js';
import { Failure } from './failure.js';
import { syntaxAdvice } from './syntax-advice.js';

/** The one value in a YAML text. Whatever YAML would change silently is refused, with its place. */
export function parseYamlValue(text: string, name: string): unknown {
  const lineCounter = new LineCounter();
  const refuse = (offset: number | undefined, problem: string): never => {
    const { line, col } = lineCounter.linePos(offset ?? 0);
    throw new Failure(`${name}:${line}:${col} ${problem}`);
  };
  const startOf = (node: Node): number | undefined => node.range?.[0];

  // The library's own search for repeated keys takes quadratic time.
  const options = { lineCounter, merge: true, prettyErrors: false, uniqueKeys: false, logLevel: 'error' } as const;
  const documents = parseAllDocuments(text.replace(/\r\n?/g, '\n'), options);
  for (const { errors, warnings } of documents) {
    const problem = errors[0] ?? warnings[0];
    if (problem) refuse(problem.pos[0], `is neither JSON nor YAML: ${problem.message}${syntaxAdvice(text, 'yaml')}`);
  }
  const [document, second] = documents.filter(
    ({ contents }) => !isScalar(contents) || contents.source !== '' || contents.type !== 'PLAIN',
  );
  if (!document?.contents) throw new Failure(`${name} is empty`);
  if (second) refuse(second.range[0], 'starts a second document, where one value belongs');

  visit(document, {
    Map(_, map) {
      const seen = new Set<string>();
      for (const { key } of map.items) {
        if (!isScalar(key)) return refuse(startOf(map), 'has a key that is not text');
        // A key is text, so `01067` is not 1067.
        if (typeof key.value !== 'symbol' && key.source) key.value = key.source;
        if (seen.has(String(key.value))) refuse(startOf(key), `repeats the key "${key.source}"`);
        if (typeof key.value !== 'symbol') seen.add(String(key.value));
      }
    },
    Scalar(_, scalar) {
      if (typeof scalar.value === 'number' && suggestsText(scalar.source ?? '')) {
        refuse(startOf(scalar), `would be read as ${scalar.value}. Write that, or "${scalar.source}" for text.`);
      }
      if (
        /^[-+]?\d+$/.test(scalar.source ?? '') &&
        typeof scalar.value === 'number' &&
        !Number.isSafeInteger(scalar.value)
      ) {
        refuse(startOf(scalar), `is too large to be an exact number. Write it as "${scalar.source}".`);
      }
    },
  });
  try {
    return document.toJS();
  } catch (error) {
    throw new Failure(`${name} cannot be read: ${error instanceof Error ? error.message : error}`);
  }
}
