/** Reads a file of schemas. Other people's tools write these, so the traps and the size limit of a definition do not apply. */
import { parseAllDocuments } from 'yaml';
import { type Problem, problem, reportTo } from '../diagnostics/catalogue.js';
import { fileLimits } from '../parse/yaml/limits.js';
import { isNull, toPlain, type YamlNode } from '../parse/yaml/node.js';
import { readYaml } from '../parse/yaml/read.js';
import { wordSyntaxError } from '../parse/yaml/syntax-error.js';
import { PastLimit, TreeBuilder } from '../parse/yaml/tree.js';

export interface SchemaText {
  readonly value: unknown;
  /** The same with positions. For JSON it is built only when a message needs it. */
  tree(): YamlNode | undefined;
}

/** `file` is the path that diagnostics show. */
export function readSchemaText(file: string, original: string): SchemaText | Problem {
  const text = original.replace(/\r(?!\n)/g, '\n');
  if (!file.endsWith('.json')) return readAsYaml(file, text);
  const json = withoutComments(text).replaceAll('\t', ' ');
  const value = parseJson(json);
  if (value === undefined) return readAsYaml(file, json);
  let positioned: SchemaText | Problem | undefined;
  return {
    value,
    tree: () => {
      positioned ??= readAsYaml(file, json);
      return 'tree' in positioned ? positioned.tree() : undefined;
    },
  };
}

const string = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"`;

/** Blanks them, which keeps every offset. */
function withoutComments(json: string): string {
  const pattern = new RegExp(String.raw`${string}|'[^'\n]*'|(?<![^\s,{}[\]])(?:\/\/.*|\/\*[^]*?\*\/)`, 'g');
  return json.replace(pattern, (found) => (found.startsWith('/') ? found.replace(/[^\r\n]/g, ' ') : found));
}

/** Nothing where the slower reader may have something to say: on the syntax, a repeated key or the depth. */
function parseJson(json: string): unknown {
  const countKeys = (value: unknown, depth: number): number => {
    if (typeof value !== 'object' || value === null) return 0;
    if (depth > fileLimits.depth) return Number.NaN;
    const parts = Object.values(value);
    return parts.reduce((sum, part) => sum + countKeys(part, depth + 1), Array.isArray(value) ? 0 : parts.length);
  };
  try {
    const value: unknown = JSON.parse(json.replace(/^\uFEFF/, ''));
    const colons = json.replace(new RegExp(`${string}|[^":]+`, 'g'), '').length;
    return countKeys(value, 1) === colons ? value : undefined;
  } catch {
    return undefined;
  }
}

function readAsYaml(file: string, text: string): SchemaText | Problem {
  const problems: Problem[] = [];
  const builder = new TreeBuilder(file, text, new Map(), reportTo(problems));
  const options = { schema: 'core', merge: false, resolveKnownTags: false, uniqueKeys: false, prettyErrors: false };
  const roots: YamlNode[] = [];
  try {
    for (const { errors, contents } of parseAllDocuments(text, options)) {
      const [error] = errors.toSorted((a, b) => a.pos[0] - b.pos[0]);
      if (error) return causeOf(wordSyntaxError(file, text, error), text);
      const root = contents && builder.document(contents);
      if (root && !isNull(root)) roots.push(root);
    }
  } catch (error) {
    if (error instanceof PastLimit) return error.problem;
    throw error;
  }
  const [root, extra] = roots;
  if (root && !extra) return problems[0] ?? { value: toPlain(root), tree: () => root };
  const { start } = extra?.span ?? { start: 0 };
  return problem('json-schema', { file, start, end: start }, { message: 'a schema file must hold one document' });
}

/** A definition's reader knows the usual causes, such as a no-break space, but also objects to some valid YAML. */
function causeOf(fault: Problem, text: string): Problem {
  const isNear = ({ span, severity }: Problem): boolean => {
    const [from, to] = [span.start, fault.span.start].sort((a, b) => a - b);
    return severity === 'error' && span.end > 0 && text.slice(from, to).split('\n').length <= 2;
  };
  return readYaml(fault.span.file, text).problems.find(isNear) ?? fault;
}

/** The key and the value that `keys` lead to, or else the last that is there. */
export function nodeAt(root: YamlNode, keys: readonly string[]): { key?: YamlNode; value: YamlNode } {
  let found: { key?: YamlNode; value: YamlNode } = { value: root };
  for (const name of keys) {
    const { value } = found;
    const item = value.kind === 'list' ? value.items[Number(name)] : undefined;
    const entry = value.kind === 'map' ? value.entries.find(({ key }) => key.text === name) : item && { value: item };
    if (!entry) break;
    found = entry;
  }
  return found;
}
