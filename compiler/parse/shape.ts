import { Ajv, type ErrorObject } from 'ajv';
import { closest, quote } from '../../runtime/data/words.js';
import schema from '../../schemas/workflow.schema.json' with { type: 'json' };
import type { Span } from '../model/source.js';
import { fieldsOf, kindNames } from '../steps/lookup.js';
import { entriesOf, type Reading } from './reading.js';
import { bareKinds, stepSchema } from './step-schema.js';
import { synonyms } from './synonyms.js';
import { reportWrongValue } from './wrong-value.js';
import { fieldOf, isEmpty, isNull, toPlain, type YamlEntry, type YamlMap, type YamlNode } from './yaml/node.js';

const definitions = { ...schema.definitions, step: stepSchema };

/** The maps whose keys the schema fixes, and what messages call each. */
const owners = {
  document: 'a definition',
  step: 'a step',
  activity: 'an activity',
  http: '"http"',
  oauth2: '"oauth2"',
  retry: '"retry"',
  queue: 'a queue',
  perKey: '"perKey"',
  queueUse: '"queue"',
  request: 'a request',
  stateField: 'a field of "state"',
  searchField: 'a value of "search"',
  schedule: '"schedule"',
} as const;

export type ShapeName = keyof typeof owners;

/**
 * Each map is validated by itself, as the parser comes to it, so the schema's references to other maps are cut.
 * What stands under a misspelt key is then checked like the rest, and no error is a list of alternatives.
 */
const ajv = new Ajv({ allErrors: true, verbose: true, strict: false, validateSchema: false, meta: false }).addSchema(
  JSON.parse(JSON.stringify({ definitions }), (key, value) => {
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
  return Object.keys(definitions[name].properties);
}

/** Given the keys that are written, those that a misspelt one may be taken for. */
type LikelyKeys = (written: ReadonlySet<string>) => readonly string[];

export function readShape(node: YamlNode, name: ShapeName, reading: Reading, likely?: LikelyKeys): Shape {
  const shape = new Shape();
  const definition = definitions[name];
  if (node.kind !== 'map') {
    if (isNull(node) && (name === 'activity' || name === 'queue' || name === 'request')) return shape;
    if (node.kind !== 'invalid') reportWrongValue(node, owners[name], definition.title, reading);
    reading.notes.skip(node.span);
    shape.whole = false;
    return shape;
  }

  takeEntries(shape, node, name, reading, likely);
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

/** The keys that are often left empty, so that what follows one need not belong under it. */
const oftenEmpty = new Set([
  'input',
  'output',
  ...bareKinds,
  ...kindNames.flatMap((kind) => fieldsOf({ kind })).flatMap(({ key, mayBeEmpty }) => (mayBeEmpty ? [key] : [])),
]);

/** The keys that one might expect on a step, and where each belongs. */
const declarationKeys = new Map([
  ['queue', 'put it on the activity, under "activities", or on the workflow, beside its "steps"'],
  ['progress', 'put it on the activity, under "activities"'],
  ['whenExhausted', 'put it inside "retry", beside "attempts"'],
]);

function takeEntries(shape: Shape, node: YamlMap, name: ShapeName, reading: Reading, likely?: LikelyKeys): void {
  const definition = definitions[name];
  const written = new Set(node.entries.map(({ key }) => key.text));
  let keys: string[] | undefined;
  /** The last known key, if it is empty: the unknown keys after it are probably its own, not indented. */
  let open: YamlEntry | undefined;

  for (const entry of entriesOf(node, reading)) {
    const { text, span } = entry.key;
    // A field of an input may have the name of any key, such as "to" or "id".
    const mayBeField = open?.key.text === 'with';
    if (Object.hasOwn(definition.properties, text) && (!mayBeField || likely?.(written).includes(text))) {
      shape.entries.set(text, entry);
      if (!mayBeField) open = isEmpty(entry.value) ? entry : undefined;
      continue;
    }
    if ('patternProperties' in definition && text.startsWith('x-')) continue;
    const help = name === 'step' && !open ? declarationKeys.get(text) : undefined;
    if (help) {
      reading.report('misplaced-key', span, { key: text, place: 'on a step', help });
      continue;
    }

    keys ??= [...(likely?.(written) ?? keysOf(name))];
    const free = keys.filter((key) => !written.has(key) && !shape.has(key));
    const guess = free.find((key) => synonyms.get(key)?.includes(text)) ?? closest(text, free, 2);
    const details = { key: text, owner: owners[name], keys };
    if (guess && (!open || oftenEmpty.has(open.key.text))) {
      reading.report('unknown-key', span, { ...details, meant: guess });
      shape.entries.set(guess, entry);
      shape.guessed.add(guess);
      continue;
    }
    if (!open) {
      reading.report('unknown-key', span, { ...details, meant: closest(text, keysOf(name)) });
    } else if (shape.get(open.key.text) === open.value) {
      reading.report('unknown-key', span, { ...details, under: open.key.text });
      shape.entries.set(open.key.text, { key: open.key, value: { kind: 'invalid', span: open.key.span } });
    }
    // It may be a declaration that is not indented far enough.
    reading.notes.skip(span, entry.value.span);
    shape.whole = false;
  }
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
    reportWrongValue(isBlock ? { ...node, span: key.span } : node, subject, error.parentSchema?.title, reading);
  }
  shape.entries.set(name, { key, value: withInvalid(value, node) });
}

function withInvalid(parent: YamlNode, wrong: YamlNode): YamlNode {
  const mend = (node: YamlNode): YamlNode => (node === wrong ? { kind: 'invalid', span: node.span } : node);
  if (parent === wrong || parent.kind !== 'map') return { kind: 'invalid', span: parent.span };
  return { ...parent, entries: parent.entries.map(({ key, value }) => ({ key, value: mend(value) })) };
}
