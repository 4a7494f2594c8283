import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Ajv, type Options } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { fullFormats } from 'ajv-formats/dist/formats.js';
import { closest, quote } from '../../runtime/data/words.js';
import { problem } from '../diagnostics/catalogue.js';
import { validatorFor } from '../emit/types/validators-file.js';
import { invalidType } from '../model/invalid.js';
import type { Span } from '../model/source.js';
import { shownPath } from '../model/sources.js';
import type { JsonSchema, Type } from '../model/type.js';
import type { Reading } from './reading.js';
import { keepsSpelling } from './value.js';
import { fieldOf, toPlain, type YamlNode } from './yaml/node.js';
import { readYaml } from './yaml/read.js';
import { doubtfulMembers } from './yaml/spelling.js';

class SchemaFault extends Error {
  constructor(
    message: string,
    readonly help?: string,
    /** The keys that lead to the fault, or the last few of them. */
    readonly path: readonly string[] = [],
  ) {
    super(message);
  }
}

/** The value of `$jsonSchema`: a schema, or the path of a file that holds one. */
export function parseJsonSchema(node: YamlNode, reading: Reading): Type {
  const { span } = node;
  if (holdsInvalid(node) || !enumsIn(node).every((members) => keepsSpelling(members, reading)))
    return invalidType(span);
  try {
    const given = toPlain(node);
    const bundle = new Bundle(reading);
    const schema = typeof given === 'string' ? bundle.ofFile(given) : bundle.of(given, reading.path);
    validate(schema);
    return { kind: 'jsonSchema', schema, span };
  } catch (error) {
    if (!(error instanceof SchemaFault)) throw error;
    reading.report('json-schema', placeOf(error.path, node) ?? span, { message: error.message, help: error.help });
    return invalidType(span);
  }
}

/** The first key under `node` whose own path ends with `path`. */
function placeOf(path: readonly string[], node: YamlNode, above: readonly string[] = []): Span | undefined {
  const children =
    node.kind === 'map'
      ? node.entries.map(({ key, value }) => ({ name: key.text, span: key.span, value }))
      : (node.kind === 'list' ? node.items : []).map((value, index) => ({ name: `${index}`, span: value.span, value }));
  for (const { name, span, value } of children) {
    const own = [...above, name];
    const place = isDeepStrictEqual(own.slice(-path.length), path) ? span : placeOf(path, value, own);
    if (place) return place;
  }
  return undefined;
}

function holdsInvalid(node: YamlNode): boolean {
  if (node.kind === 'list') return node.items.some(holdsInvalid);
  return node.kind === 'map' ? node.entries.some(({ value }) => holdsInvalid(value)) : node.kind === 'invalid';
}

/** The members of each `enum` and `const` whose `type` does not say that they are numbers. */
function enumsIn(node: YamlNode): (readonly YamlNode[])[] {
  if (node.kind !== 'map') return node.kind === 'list' ? node.items.flatMap(enumsIn) : [];
  const types = [toPlain(fieldOf(node, 'type') ?? node, 1)].flat();
  const isNumeric = (types.includes('number') || types.includes('integer')) && !types.includes('string');
  return node.entries.flatMap(({ key, value }) => {
    if (key.text === 'enum' && value.kind === 'list') return isNumeric ? [] : [value.items];
    return key.text === 'const' && value.kind === 'scalar' && !isNumeric ? [[value]] : enumsIn(value);
  });
}

const holdsData = new Set(['const', 'enum', 'default', 'examples']);
const holdsNamedSchemas = new Set(['properties', 'patternProperties', 'definitions', '$defs', 'dependentSchemas']);

/** Makes a schema whole: each file that it refers to moves under its `$defs`. */
class Bundle {
  /** From the path of a file to where its schema stands in the whole. */
  private readonly pointers = new Map<string, string>();
  private readonly definitions = new Map<string, unknown>();

  constructor(private readonly reading: Reading) {}

  ofFile(reference: string): JsonSchema {
    const path = beside(this.reading.path, reference);
    return this.of(this.load(path), path);
  }

  of(given: unknown, path: string): JsonSchema {
    if (typeof given === 'boolean') return given;
    if (!isObject(given)) throw new SchemaFault('a JSON Schema is a map, such as { type: integer, minimum: 1 }');
    this.pointers.set(path, '#');
    const schema = this.rewrite(given, path) as Record<string, unknown>;
    if (this.definitions.size === 0) return schema;
    return {
      ...schema,
      $defs: { ...(isObject(schema.$defs) && schema.$defs), ...Object.fromEntries(this.definitions) },
    };
  }

  private rewrite(schema: unknown, path: string): unknown {
    if (Array.isArray(schema)) return schema.map((item) => this.rewrite(item, path));
    if (!isObject(schema)) return schema;
    const rewritten = Object.entries(schema)
      .filter(([keyword, value]) => keyword !== '$schema' && (keyword !== '$id' || String(value).startsWith('#')))
      .map(([keyword, value]) => {
        if (keyword === '$ref' && typeof value === 'string') return [keyword, this.pointerTo(value, path)];
        if (!holdsNamedSchemas.has(keyword) || !isObject(value)) {
          return [keyword, holdsData.has(keyword) ? value : this.rewrite(value, path)];
        }
        return [
          keyword,
          Object.fromEntries(Object.entries(value).map(([name, each]) => [name, this.rewrite(each, path)])),
        ];
      });
    return Object.fromEntries(rewritten);
  }

  private pointerTo(reference: string, from: string): string {
    const [file = '', fragment = ''] = reference.split('#');
    const path = file === '' ? from : beside(from, file);
    let pointer = this.pointers.get(path);
    if (pointer === undefined) {
      const name = `${posix.basename(path).replace(/\W/g, '_')}_${this.pointers.size}`;
      pointer = `#/$defs/${name}`;
      this.pointers.set(path, pointer);
      this.definitions.set(name, this.rewrite(this.load(path), path));
    }
    return fragment === '' || fragment.startsWith('/') ? pointer + fragment : `#${fragment}`;
  }

  /** JSON is YAML, so one reader serves both, with the same limits. */
  private load(path: string): unknown {
    const shown = shownPath(this.reading.sources, path);
    const text = this.reading.sources.read(path);
    if (text === undefined) {
      throw new SchemaFault(`there is no file ${quote(shown)}`, 'the path is relative to the file in which it stands');
    }
    const { documents, problems } = readYaml(shown, path.endsWith('.json') ? text.replaceAll('\t', ' ') : text);
    const fault = problems.find(({ severity }) => severity === 'error');
    const lineOf = ({ start }: Span): number => text.slice(0, start).split('\n').length;
    if (fault) throw new SchemaFault(`${shown}:${lineOf(fault.span)}: ${fault.message}`, fault.help);
    const [root, extra] = documents;
    if (!root || extra) throw new SchemaFault(`${quote(shown)} must hold one schema`);
    const [member] = path.endsWith('.json') ? [] : enumsIn(root).flatMap(doubtfulMembers);
    if (!member) return toPlain(root);
    const { message, help } = problem('lost-spelling', member.span, member);
    throw new SchemaFault(`${shown}:${lineOf(member.span)}: ${message}`, help);
  }
}

function beside(from: string, reference: string): string {
  if (/^[a-z][a-z+.-]*:|^\//i.test(reference) || !/\.(?:json|schema\.ya?ml)$/.test(reference)) {
    throw new SchemaFault(
      `${quote(reference)} is not the path of a schema file`,
      'a schema is read from a .json or .schema.yaml file, by a relative path; nothing is downloaded',
    );
  }
  return posix.join(posix.dirname(from), reference);
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const newerKeyword = /"(?:prefixItems|unevaluated\w+|dependent(?:Required|Schemas)|m(?:in|ax)Contains|\$dynamic\w+)":/;
const unknownKeywords: string[] = [];
const options: Options = {
  formats: fullFormats,
  strict: false,
  strictSchema: 'log',
  logger: {
    log: () => {},
    error: () => {},
    warn: (text) => unknownKeywords.push(...(/unknown keyword: "(.*)"/.exec(String(text))?.slice(1) ?? [])),
  },
};
const compilers: { draft7?: Ajv; newer?: Ajv2020 } = {};

/** A keyword that ajv does not know is another tool's, unless it is close to one that it does. */
function validate(schema: JsonSchema): void {
  const text = JSON.stringify(schema, (key, value) => {
    if (typeof value === 'number' && !Number.isFinite(value))
      throw new SchemaFault(`${quote(key)} is not a finite number`);
    if (key === '$async') throw new SchemaFault('a schema cannot be "$async"');
    return value;
  });
  const draft = newerKeyword.test(text) ? 'newer' : 'draft7';
  compilers[draft] ??= draft === 'newer' ? new Ajv2020(options) : new Ajv(options);
  const ajv = compilers[draft];
  if (!ajv.validateSchema(schema)) {
    const { instancePath, message, params } = ajv.errors?.[0] ?? {};
    const help = params?.allowedValues && `it may be ${params.allowedValues.join(', ')}`;
    const path = instancePath?.slice(1) ?? '';
    throw new SchemaFault(`in this JSON Schema, ${quote(path)} ${message}`, help, path.split('/'));
  }
  unknownKeywords.length = 0;
  try {
    ajv.compile(schema);
    // One use shows a schema that is nothing but a reference to itself.
    if (/"\$(?:ref|dynamicRef|recursiveRef)":/.test(text)) validatorFor(schema).validate(null);
  } catch (error) {
    const reason = error instanceof RangeError ? 'it refers to itself without end' : (error as Error).message;
    throw new SchemaFault(`this JSON Schema cannot be used: ${reason.replace(/ ignored in schema| from id #/, '')}`);
  } finally {
    if (typeof schema === 'object') ajv.removeSchema(schema);
  }
  for (const keyword of unknownKeywords.filter((word) => word !== 'example')) {
    const meant = closest(
      keyword,
      Object.keys(ajv.RULES.keywords).filter((known) => !known.startsWith('$')),
    );
    if (meant)
      throw new SchemaFault(`JSON Schema has no keyword ${quote(keyword)}`, `did you mean ${quote(meant)}?`, [keyword]);
  }
}
