import { type Document, parseAllDocuments } from 'yaml';
import { type Problem, problem, reportTo } from '../../diagnostics/catalogue.js';
import type { Span } from '../../model/source.js';
import { fileLimits, tooLarge } from './limits.js';
import { isNull, type YamlNode } from './node.js';
import { wordSyntaxError } from './syntax-error.js';
import { findTraps, type Trap } from './traps.js';
import { PastLimit, TreeBuilder } from './tree.js';

export interface YamlFile {
  /** Without the empty ones, and those that could not be read. */
  readonly documents: readonly YamlNode[];
  readonly problems: readonly Problem[];
  /** What was passed over because of a problem. */
  readonly unread: readonly Span[];
}

const options = {
  schema: 'core',
  merge: false,
  resolveKnownTags: false,
  // The library's own search for repeated keys is quadratic.
  uniqueKeys: false,
  prettyErrors: false,
} as const;

/** Reads YAML 1.2. `file` is the path that diagnostics show. */
export function readYaml(file: string, original: string): YamlFile {
  const giveUp = (...problems: Problem[]): YamlFile => ({
    documents: [],
    problems,
    unread: [{ file, start: 0, end: Math.min(original.length, fileLimits.bytes) }],
  });
  const refusal = refuseWhole(file, original);
  if (refusal) return giveUp(refusal);

  const { text, traps } = findTraps(file, original.replace(/\r(?!\n)/g, '\n'));
  if (traps.at(-1)?.loss === 'file')
    return giveUp(...traps.filter((trap) => !trap.isRepeat).map((trap) => trap.problem));
  try {
    return readDocuments(file, text, traps);
  } catch (error) {
    if (error instanceof PastLimit) return giveUp(error.problem);
    throw error;
  }
}

function refuseWhole(file: string, text: string): Problem | undefined {
  if (Buffer.byteLength(text) > fileLimits.bytes) {
    return problem('file-limit', { file, start: 0, end: 0 }, { limit: tooLarge });
  }
  const fence = text.search(/(?<=^\uFEFF?)```/m);
  if (fence >= 0) {
    const wording = { message: "this is Markdown's code fence, and not YAML", help: 'remove the lines with ```' };
    return problem('yaml-syntax', { file, start: fence, end: fence + 3 }, wording);
  }
  const start = text.search(/[^\P{Cc}\t\r\n\x7F-\x9F]/u);
  if (start < 0) return undefined;
  const help = text[start] === '\0' ? 'save the file as UTF-8' : 'inside double quotes, write it as an escape: "\\x1B"';
  return problem('yaml-syntax', { file, start, end: start + 1 }, { message: 'YAML allows no control character', help });
}

function readDocuments(file: string, text: string, traps: readonly Trap[]): YamlFile {
  const documents: YamlNode[] = [];
  const problems: Problem[] = [];
  const unread: Span[] = [];
  const lost = traps.filter(({ loss }) => loss === 'value').map(({ problem: { span } }) => [span.start, span] as const);
  const builder = new TreeBuilder(file, text, new Map(lost), reportTo(problems));
  const parsed = parseAllDocuments(text, options);
  const waiting = traps.toReversed();

  for (const [index, document] of parsed.entries()) {
    const end = parsed[index + 1]?.range[0] ?? Number.POSITIVE_INFINITY;
    const own = waiting.splice(waiting.findLastIndex((trap) => trap.problem.span.start >= end) + 1).reverse();
    const fatal = firstFatal(file, text, document, own);
    // After a mistake in the structure, what seem to be others are its consequences.
    for (const { loss, problem: found } of own.filter((trap) => !trap.isRepeat)) {
      if (!fatal || (loss !== 'document' && found.span.start < fatal.span.start)) problems.push(found);
    }
    if (fatal) {
      problems.push(fatal);
      unread.push({ file, start: document.range[0], end: Math.min(end, text.length) });
    } else if (document.contents) {
      const root = builder.document(document.contents);
      if (!isNull(root)) documents.push(root);
    }
  }
  return { documents, problems, unread: [...unread, ...builder.dropped] };
}

function firstFatal(file: string, text: string, document: Document.Parsed, traps: Trap[]): Problem | undefined {
  const [error] = document.errors.toSorted((a, b) => a.pos[0] - b.pos[0]);
  const trap = traps.find(({ loss }) => loss === 'document')?.problem;
  if (!error) return trap;
  // The library reports a key that runs over several lines at its start, and a trap at the line that is at fault.
  const runsOn = error.code === 'BLOCK_AS_IMPLICIT_KEY' || error.code === 'MULTILINE_IMPLICIT_KEY';
  return trap && (runsOn || trap.span.start <= error.pos[1]) ? trap : wordSyntaxError(file, text, error);
}
