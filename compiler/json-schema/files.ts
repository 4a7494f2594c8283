/** The project's schema files, by path and by `$id`. Each is read once in a build. */
import { posix } from 'node:path';
import { quote } from '../../runtime/data/words.js';
import type { Problem } from '../diagnostics/catalogue.js';
import { type Sources, shownPath } from '../model/sources.js';
import { absolute, decoded, type Place, SchemaDocument } from './document.js';
import type { Unresolved } from './references.js';
import { readSchemaText, type SchemaText } from './text.js';

export interface SchemaFile extends SchemaText {
  readonly document: SchemaDocument;
  readonly bytes: number;
}

const bySources = new WeakMap<Sources, SchemaFiles>();

/** Other people's files, and where tools put copies of the project's own. */
const foreignFolders = /^(?:node_modules|dist|build|coverage)\/$/;

export class SchemaFiles {
  /** The files that a schema has led to. */
  readonly named = new Set<string>();
  private readonly files = new Map<string, SchemaFile | Problem | undefined>();
  private readonly holders = new Map<string, (Place | Problem)[]>();

  private constructor(private readonly sources: Sources) {}

  static of(sources: Sources): SchemaFiles {
    const files = bySources.get(sources) ?? new SchemaFiles(sources);
    bySources.set(sources, files);
    return files;
  }

  /** Nothing if there is no such file. */
  open(path: string): SchemaFile | Problem | undefined {
    if (!this.files.has(path)) {
      const text = this.sources.files.get(path) ?? this.sources.read(path);
      const read = text === undefined ? undefined : readSchemaText(shownPath(this.sources, path), text);
      this.files.set(
        path,
        read && 'tree' in read
          ? { ...read, document: new SchemaDocument(path, read.value), bytes: Buffer.byteLength(text ?? '') }
          : read,
      );
    }
    return this.files.get(path);
  }

  /** The file at that path beside `from`, or else the schema with that `$id`. */
  find(address: string, from: Place): Place | Unresolved | Problem {
    const folder = posix.dirname(from.document.path);
    const isPath = !/^[a-z][a-z\d+.-]*:|^\//i.test(address) && /\.(?:json|ya?ml)$/.test(address);
    for (const path of isPath ? [address, decoded(address)].map((each) => posix.join(folder, each)) : []) {
      const file = this.open(path);
      if (file) this.named.add(path);
      if (file) return 'document' in file ? file.document.root : file;
    }
    const uri = absolute(address, from.resource.uri);
    const found = uri === undefined ? [] : this.nearestHolders(uri, folder);
    const fault = found.find((each) => 'span' in each);
    if (fault) return fault;
    const [holder, ...others] = found.filter((each) => 'document' in each);
    if (!holder && isPath) {
      const message = `there is no file ${quote(shownPath(this.sources, posix.join(folder, address)))}`;
      return { message, help: 'the path is relative to the file in which it stands' };
    }
    if (!holder) {
      return {
        message: `no schema file of the project has the $id ${quote(address)}`,
        help: 'save the schema in the project as a .json or .yaml file; nothing is downloaded',
      };
    }
    for (const { document } of [holder, ...others]) this.named.add(document.path);
    const rival = others.find(({ value }) => JSON.stringify(value) !== JSON.stringify(holder.value));
    if (!rival) return holder;
    const [one, other] = [holder, rival].map(({ document }) => quote(shownPath(this.sources, document.path)));
    return { message: `both ${one} and ${other} have the $id ${quote(address)}`, help: 'name the file by its path' };
  }

  /** Looks under the folder of the file that asks, then under the definitions, then in the whole project. */
  private nearestHolders(uri: string, folder: string): (Place | Problem)[] {
    const { root } = this.sources;
    const isInProject = !posix.isAbsolute(root) && !/^(?:\.\.|\w:)/.test(root);
    const project = isInProject ? posix.normalize(root).replace(/[^/]+/g, (name) => (name === '.' ? name : '..')) : '.';
    for (const place of new Set([folder, '.', project])) {
      const key = `${place} ${uri}`;
      const holders = this.holders.get(key) ?? this.filesUnder(place).flatMap((path) => this.holderIn(path, uri) ?? []);
      this.holders.set(key, holders);
      if (holders.length > 0) return holders;
    }
    return [];
  }

  private filesUnder(folder: string): string[] {
    // Seen from the project, the definitions have a longer path, under which they would count as other files.
    if (folder.startsWith('..') && shownPath(this.sources, folder) === this.sources.root) return [];
    return (unlessUnreadable(() => this.sources.schemasIn?.(folder)) ?? []).flatMap((name) => {
      if (!name.endsWith('/')) return posix.join(folder, name);
      return foreignFolders.test(name) ? [] : this.filesUnder(posix.join(folder, name.slice(0, -1)));
    });
  }

  /** The fault of a file that seems to hold the schema, and does not parse. */
  private holderIn(path: string, uri: string): Place | Problem | undefined {
    const text = unlessUnreadable(() => this.sources.files.get(path) ?? this.sources.read(path));
    const lastWord = /\w*(?=\W*$)/.exec(decoded(uri))?.[0] ?? '';
    if (!text?.includes(lastWord) || !/\$id|["'\n]id["']?\s*:|^\W?id:/.test(text)) return undefined;
    const file = this.open(path);
    if (file && 'document' in file) {
      const resource = file.document.resources.get(uri);
      return resource && file.document.at(resource.keys);
    }
    if (!isNoDefinition(text) || !seemsToDeclare(text, uri)) return undefined;
    this.named.add(path);
    return file;
  }
}

/** An `$id` may be relative to one around it. A plain `id` is too common a key to be given that doubt. */
function seemsToDeclare(text: string, uri: string): boolean {
  const ids = text.replaceAll('\\/', '/').matchAll(/(\$?)\bid["'\s:]+([^\s"',}#]+)/g);
  return [...ids].some(([, dollar, id = '']) => absolute(id) === uri || (dollar && absolute(id, uri) === uri));
}

/** A search passes over what it cannot read, since nothing has named it. */
function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Whether the text has no key at its top that only a definition has. */
export function isNoDefinition(text: string): boolean {
  return !/^\uFEFF?["']?(?:workflow|types|activities|errors|steps|test)["']?\s*:/m.test(text);
}

/** Whether a YAML file says that it holds schemas, so that it is no definition whether or not one is used yet. */
export function declaresSchemas(path: string, text: string): boolean {
  const declaration = /^\uFEFF?["']?(?:openapi|swagger|\$id)["']?\s*:|^\W*\$schema\W.*json-schema\.org/m;
  return /\.schema\.ya?ml$/.test(path) || (declaration.test(text) && isNoDefinition(text));
}
