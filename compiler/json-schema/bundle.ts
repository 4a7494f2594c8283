/**
 * The form in which release 0.1.0 held a schema: as written, with each file that it refers to under its `$defs`. Frozen
 * files and fingerprints hold that form, so a schema that the release took, and read rightly, keeps it.
 */
import { posix } from 'node:path';
import { fullFormats } from 'ajv-formats/dist/formats.js';
import { closest } from '../../runtime/data/words.js';
import { isKeywords, type JsonSchema, type Keywords } from '../model/type.js';
import { fileLimits } from '../parse/yaml/limits.js';
import { type Place, SchemaDocument } from './document.js';
import type { SchemaFiles } from './files.js';
import { entriesOf, holdsSchema, words } from './keywords.js';
import { normalise } from './normalise.js';
import { patternFault } from './pattern.js';
import { haveSameChecks } from './same-checks.js';
import { demands, isKnownKeyword } from './values.js';

const holdsData = words('const enum default examples');
const holdsNamedSchemas = words('properties patternProperties definitions $defs dependentSchemas');

/** Nothing if that release would have refused or misread it. `given` is the value of `$jsonSchema`, and leads to `start`. */
export function bundleOf(given: Place, start: Place, files: SchemaFiles): JsonSchema | undefined {
  const { path } = given.document;
  const bundle = new Bundle(files);
  const schema = bundle.of(given.value, path);
  if (!bundle.isWhole) return undefined;
  let isRefused = false;
  const normal = normalise(new SchemaDocument(path, schema, true).root, {
    find: () => ({ message: 'a bundle is whole' }),
    fault: () => (isRefused = true),
    inspect: (_, keywords) => {
      isRefused ||= wasRefused(keywords);
    },
  });
  if (isRefused) return undefined;
  // A bundle has lost its files' dialects, and the `$id`s from which references start.
  const meant = normalise(start, {
    find: (address, from) => {
      const found = files.find(address, from);
      return 'span' in found ? undefined : found;
    },
    fault: () => {},
    readsDraft4AsLater: true,
  });
  return haveSameChecks(normal, meant) ? schema : undefined;
}

/** Those of draft 7 whose misspelling was an error. */
const guarded = [...demands.keys(), ...holdsSchema].filter(
  (word) => !/^(?:\$|prefix|uneval|dependent|m..Cont)/.test(word),
);

/** It must never say so of a schema that was taken. */
export function wasRefused(schema: Keywords): boolean {
  const patterns = [schema.pattern ?? '', ...entriesOf(schema.patternProperties).map(([pattern]) => pattern)];
  return (
    'id' in schema ||
    ('nullable' in schema && !('type' in schema)) ||
    typeof schema.exclusiveMinimum === 'boolean' ||
    typeof schema.exclusiveMaximum === 'boolean' ||
    ('format' in schema && !(String(schema.format) in fullFormats)) ||
    patterns.some((pattern) => patternFault(String(pattern))) ||
    Object.keys(schema).some((keyword) => !isKnownKeyword(keyword) && closest(keyword, guarded))
  );
}

class Bundle {
  isWhole = true;
  /** From the path of a file to where its schema stands in the whole. */
  private readonly pointers = new Map<string, string>();
  private readonly definitions = new Map<string, unknown>();

  constructor(private readonly files: SchemaFiles) {}

  of(given: unknown, from: string): JsonSchema {
    const path = typeof given === 'string' ? this.beside(from, given) : from;
    this.pointers.set(path, '#');
    const schema = this.rewrite(typeof given === 'string' ? this.load(path) : given, path) as JsonSchema;
    if (!isKeywords(schema) || this.definitions.size === 0) return schema;
    return { ...schema, $defs: Object.fromEntries([...entriesOf(schema.$defs), ...this.definitions]) };
  }

  private rewrite(schema: unknown, path: string): unknown {
    if (Array.isArray(schema)) return schema.map((item) => this.rewrite(item, path));
    if (!isKeywords(schema) || !this.isWhole) return schema;
    const rewritten = Object.entries(schema)
      .filter(([keyword, value]) => keyword !== '$schema' && (keyword !== '$id' || String(value).startsWith('#')))
      .map(([keyword, value]) => {
        if (keyword === '$ref' && typeof value === 'string') return [keyword, this.pointerTo(value, path)];
        if (!holdsNamedSchemas.has(keyword) || !isKeywords(value)) {
          return [keyword, holdsData.has(keyword) ? value : this.rewrite(value, path)];
        }
        return [keyword, Object.fromEntries(entriesOf(value).map(([name, each]) => [name, this.rewrite(each, path)]))];
      });
    return Object.fromEntries(rewritten);
  }

  private pointerTo(reference: string, from: string): string {
    const [file = '', fragment = ''] = reference.split('#');
    const path = file === '' ? from : this.beside(from, file);
    let pointer = this.pointers.get(path);
    if (pointer === undefined) {
      const name = `${posix.basename(path).replace(/\W/g, '_')}_${this.pointers.size}`;
      pointer = `#/$defs/${name}`;
      this.pointers.set(path, pointer);
      this.definitions.set(name, this.rewrite(this.load(path), path));
    }
    return fragment === '' || fragment.startsWith('/') ? pointer + fragment : `#${fragment}`;
  }

  private beside(from: string, reference: string): string {
    this.isWhole &&= !/^[a-z][a-z+.-]*:|^\//i.test(reference) && /\.(?:json|schema\.ya?ml)$/.test(reference);
    return posix.join(posix.dirname(from), reference);
  }

  private load(path: string): unknown {
    const file = this.isWhole ? this.files.open(path) : undefined;
    if (file && 'document' in file && file.bytes <= fileLimits.bytes) return file.value;
    this.isWhole = false;
    return true;
  }
}
