import { Ajv, type ErrorObject } from 'ajv';
import schema from '../../schemas/workflow.schema.json' with { type: 'json' };
import { closest, quote, shorten } from '../diagnostics/words.js';
import type { Span } from '../model/source.js';
import { entriesOf, type Reading } from './reading.js';
import { fieldOf, isEmpty, isNull, toPlain, type YamlEntry, type YamlNode } from './yaml/node.js';

/** The maps whose keys the schema fixes, and what messages call each. */
const owners = {
  document: 'a definition',
  step: 'a step',
  activity: 'an activity',
  http: '"http"',
  retry: '"retry"',
  stateField: 'a field of "state"',
  schedule: '"schedule"',
} as const;

export type ShapeName = keyof typeof owners;

/** What people write who know other tools. */
const synonyms = new Map(
  Object.entries({
    with: 'input args arguments params parameters payload',
    as: 'result output assign into',
    do: 'steps body try',
    in: 'items over of',
    if: 'when condition',
    call: 'activity task action',
    fail: 'throw raise',
    sleep: 'delay',
    else: 'default otherwise',
    forEach: 'for each',
    compensate: 'undo compensation rollback',
    retry: 'retries',
    workflow: 'name',
    output: 'returns result',
    attempts: 'maxAttempts maximumAttempts times count',
    attemptTimeout: 'timeout',
    initial: 'default value',
    timezone: 'tz zone',
  }).map(([key, words]) => [key, words.split(' ')]),
);

/**
 * Each map is validated by itself, as the parser comes to it, so the schema's references to other maps are cut.
 * What stands under a misspelt key is then checked like the rest, and no error is a list of alternatives.
 */
const ajv = new Ajv({ allErrors: true, verbose: true, strict: false, validateSchema: false, meta: false }).addSchema(
  JSON.parse(JSON.stringify({ definitions: schema.definitions }), (key, value) => {
    const target = key === '$ref' ? value.split('/').at(-1) : '';
    return target === 'type' || Object.hasOwn(owners, target) ? undefined : value;
  }),
  'workflow',
);

/** A map that has been held against the schema. A value that does not fit is `invalid`. */
export class Shape {
  readonly entries = new Map<string, YamlEntry>();
  /** The keys that were misspelt, under the spelling that was probably meant. */
  readonly guessed = new Set<string>();
  /** Whether nothing was passed over. Otherwise, a key that seems to be missing may not be. */
  whole = true;

  get(key: string): YamlNode | undefined {
    return this.entries.get(key)?.value;
  }

  /** The value of `key`, parsed, if it is there. */
  read<Result>(key: string, parse: (node: YamlNode) => Result): Result | undefined {
    const node = this.get(key);
    return node && parse(node);
  }

  has(key: string): boolean {
    return this.entries.has(key);
  }

  keySpans(): Map<string, Span> {
    return new Map([...this.entries].map(([name, { key }]) => [name, key.span]));
  }
}

export function keysOf(name: ShapeName): string[] {
  return Object.keys(schema.definitions[name].properties);
}

/** `likely` narrows the keys that a misspelt one is taken for. */
export function readShape(
  node: YamlNode,
  name: ShapeName,
  reading: Reading,
  likely?: (written: ReadonlySet<string>) => string[],
): Shape {
  const shape = new Shape();
  const definition = schema.definitions[name];
  if (node.kind !== 'map') {
    if (isNull(node) && name === 'activity') return shape;
    if (node.kind !== 'invalid') refuse(node, owners[name], definition.title, reading);
    reading.notes.skip(node.span);
    shape.whole = false;
    return shape;
  }

  let keys: string[] | undefined;
  const written = new Set(node.entries.map(({ key }) => key.text));
  for (const entry of entriesOf(node, reading)) {
    const { text, span } = entry.key;
    if (Object.hasOwn(definition.properties, text)) {
      shape.entries.set(text, entry);
    } else if (!('patternProperties' in definition && text.startsWith('x-'))) {
      keys ??= likely?.(written) ?? keysOf(name);
      const free = keys.filter((key) => !written.has(key) && !shape.has(key));
      const guess = free.find((key) => synonyms.get(key)?.includes(text)) ?? closest(text, free, 2);
      const meant = guess ?? closest(text, keysOf(name));
      reading.report('unknown-key', span, { key: text, owner: owners[name], keys, ...(meant && { meant }) });
      if (guess) {
        shape.entries.set(guess, entry);
        shape.guessed.add(guess);
      } else {
        // It may be a declaration that is not indented far enough.
        reading.notes.skip(span, entry.value.span);
        shape.whole = false;
      }
    }
  }

  for (const { key, value } of shape.entries.values()) {
    if (value.kind === 'invalid') reading.notes.skip(key.span, value.span);
  }

  const data = Object.fromEntries([...shape.entries].map(([key, { value }]) => [key, toPlain(value, 2)]));
  const validate = ajv.getSchema(`workflow#/definitions/${name}`);
  if (validate && !validate(data)) {
    for (const error of validate.errors ?? []) {
      if (error.keyword !== 'required') refuseValue(shape, error, reading);
      else if (shape.whole)
        reading.report('missing-key', node.span, { key: error.params.missingProperty, owner: owners[name] });
    }
  }
  return shape;
}

function refuseValue(shape: Shape, error: ErrorObject, reading: Reading): void {
  const [name = '', inner] = error.instancePath
    .split('/')
    .slice(1)
    .map((part) => part.replaceAll('~1', '/').replaceAll('~0', '~'));
  const entry = shape.entries.get(name);
  if (!entry) return;
  const { key, value } = entry;
  const child = value.kind === 'list' ? value.items[Number(inner)] : fieldOf(value, inner ?? '');
  const node = inner === undefined ? value : child;
  if (!node) return;

  reading.notes.skip(key.span, node.span);
  if (node.kind !== 'invalid' && !shape.guessed.has(name)) {
    const subject =
      inner === undefined ? quote(name) : value.kind === 'map' ? quote(inner) : `an item of ${quote(name)}`;
    const isBlock = node.kind !== 'scalar' && inner === undefined;
    refuse(isBlock ? { ...node, span: key.span } : node, subject, error.parentSchema?.title, reading);
  }
  shape.entries.set(name, { key, value: withInvalid(value, node) });
}

function withInvalid(parent: YamlNode, wrong: YamlNode): YamlNode {
  const mend = (node: YamlNode): YamlNode => (node === wrong ? { kind: 'invalid', span: node.span } : node);
  if (parent === wrong || parent.kind !== 'map') return { kind: 'invalid', span: parent.span };
  return { ...parent, entries: parent.entries.map(({ key, value }) => ({ key, value: mend(value) })) };
}

function refuse(node: YamlNode, subject: string, expected: string, { report }: Reading): void {
  report('wrong-value', node.span, { subject, expected, found: describe(node), help: remedy(node, expected) });
}

function describe(node: YamlNode): string {
  if (node.kind === 'list') return node.items.length > 0 ? 'a list' : 'an empty list';
  if (node.kind === 'map') return node.entries.length > 0 ? 'a map' : 'an empty map';
  if (node.kind !== 'scalar' || isEmpty(node)) return 'empty';
  return typeof node.value === 'string' ? `the text ${quote(node.text)}` : shorten(node.text);
}

function remedy(node: YamlNode, expected: string): string | undefined {
  const wantsSteps = /^a list of .*steps/.test(expected);
  if (node.kind === 'map') {
    if (wantsSteps) return 'each step starts with "- "';
    return expected === 'text' ? 'text that holds ": " needs quotes' : undefined;
  }
  if (node.kind !== 'scalar') return undefined;
  if (isEmpty(node)) return wantsSteps ? 'indent its steps below it, or write [] for none' : undefined;
  if (expected.startsWith('a duration') && typeof node.value === 'number') return `for seconds, write ${node.text}s`;
  if (expected.includes('expression') && /^[a-z]\w*(?:\.\w+)*$/i.test(node.text)) {
    return `to read a name, write \${ ${node.text} }`;
  }
  if (/^\w+:\S/.test(node.text)) return 'a key is followed by ":" and a space';
  if (expected.startsWith('a step')) return 'only break, continue and return may stand without ":"';
  return expected.startsWith('a list') ? `write [${shorten(node.text)}]` : undefined;
}
