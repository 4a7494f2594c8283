/** A file of schemas, or a schema written in place: its dialect, and what its `$id`s and anchors name. */
import { isKeywords, type Keywords } from '../model/type.js';
import { entriesOf, holdsSchema, holdsSchemaList, holdsSchemasByName, memberOf } from './keywords.js';

/** Only these read some keyword in their own way. Every other draft takes the keywords of all. */
export type Dialect = 'draft-4' | 'openapi-3.0' | 'openapi-3.1' | 'other';

/** A value, with the keys that lead to it. */
export interface Place {
  readonly document: SchemaDocument;
  readonly keys: readonly string[];
  readonly value: unknown;
  readonly resource: Resource;
}

/** A schema with an `$id`, or a whole document. References start from the nearest. */
export interface Resource {
  readonly uri: string;
  readonly keys: readonly string[];
  readonly dialect: Dialect | undefined;
  readonly anchors: Map<string, readonly string[]>;
  /** `$recursiveAnchor` is the one without a name. */
  readonly dynamicAnchors: Map<string, readonly string[]>;
}

/** An `$id` that is not absolute names the same schema from every file. */
const noBase = 'wfc://project/';

export class SchemaDocument {
  readonly root: Place;
  /** Whether it is an API description, even one that does not say its version. */
  readonly isOpenApi: boolean;
  readonly resources = new Map<string, Resource>();
  private readonly owners = new Map<unknown, Resource>();

  /** `path` is under the definitions folder. What is stored in the model has no dialect, whatever it says at its top. */
  constructor(
    readonly path: string,
    value: unknown,
    isStored = false,
  ) {
    const isDescription = ['openapi', 'swagger', 'components'].some((key) => memberOf(value, key) !== undefined);
    this.isOpenApi = isDescription && !isStored;
    const resource = newResource(noBase, [], isStored ? undefined : dialectOf(value));
    this.index(value, [], resource);
    this.root = { document: this, keys: [], value, resource: this.owners.get(value) ?? resource };
  }

  /** Its `value` is `undefined` if there is nothing. */
  at(keys: readonly string[], from = this.root): Place {
    let { value, resource } = from;
    for (const key of keys) {
      value = memberOf(value, key);
      resource = this.owners.get(value) ?? resource;
    }
    return { document: this, keys: [...from.keys, ...keys], value, resource };
  }

  /** Only where a schema belongs: an example, or a property, may be called `$id` too. */
  private index(schema: unknown, keys: readonly string[], outer: Resource): void {
    if (!isKeywords(schema)) return;
    const resource = this.enter(schema, keys, outer);
    const each = (group: unknown, ...under: string[]): void => {
      for (const [name, inner] of Array.isArray(group) ? group.entries() : entriesOf(group))
        this.index(inner, [...keys, ...under, String(name)], resource);
    };
    for (const [keyword, value] of Object.entries(schema)) {
      if (holdsSchemaList.has(keyword) || (keyword === 'items' && Array.isArray(value))) each(value, keyword);
      else if (holdsSchema.has(keyword) || keyword === 'additionalItems')
        this.index(value, [...keys, keyword], resource);
      else if (holdsSchemasByName.has(keyword) || keyword === 'definitions' || keyword === 'dependencies')
        each(value, keyword);
      else if (keyword === 'components') each(memberOf(value, 'schemas'), keyword, 'schemas');
    }
  }

  private enter(schema: Keywords, keys: readonly string[], outer: Resource): Resource {
    const hasOldId = keys.length === 0 || (outer.dialect === 'draft-4' ? !schema.$ref : /^#/.test(String(schema.id)));
    const id = schema.$id ?? (hasOldId ? schema.id : undefined);
    const [address, anchor] = typeof id === 'string' ? id.split('#') : [];
    const uri = address && absolute(address, outer.uri);
    const resource = uri ? newResource(uri, keys, dialectOf(schema) ?? outer.dialect) : outer;
    if (uri) this.owners.set(schema, resource);
    if (uri && !this.resources.has(uri)) this.resources.set(uri, resource);
    for (const name of [anchor, schema.$anchor, schema.$dynamicAnchor]) {
      if (name && typeof name === 'string') resource.anchors.set(name, keys);
    }
    if (typeof schema.$dynamicAnchor === 'string') resource.dynamicAnchors.set(schema.$dynamicAnchor, keys);
    if (schema.$recursiveAnchor === true && keys.length === resource.keys.length) resource.dynamicAnchors.set('', keys);
    return resource;
  }
}

function newResource(uri: string, keys: readonly string[], dialect: Dialect | undefined): Resource {
  return { uri, keys, dialect, anchors: new Map(), dynamicAnchors: new Map() };
}

function dialectOf(root: unknown): Dialect | undefined {
  const [openapi, swagger, $schema] = ['openapi', 'swagger', '$schema'].map((key) => memberOf(root, key));
  if (openapi !== undefined) return /^3(?:\.0|$)/.test(String(openapi)) ? 'openapi-3.0' : 'openapi-3.1';
  if (swagger !== undefined) return 'openapi-3.0';
  if (typeof $schema !== 'string') return undefined;
  return $schema.includes('draft-04') ? 'draft-4' : 'other';
}

export function absolute(address: string, base = noBase): string | undefined {
  return URL.canParse(address, base) ? new URL(address, base).href : undefined;
}

export function below(place: Place, ...keys: readonly (string | number)[]): Place {
  return place.document.at(keys.map(String), place);
}

export function identityOf({ document, keys }: Place): string {
  return JSON.stringify([document.path, ...keys]);
}

/** What the part of a reference after its `#` names: a pointer or an anchor. */
export function follow(start: Place, fragment: string): Place | undefined {
  const { document, resource } = start;
  const anchored = resource.anchors.get(decoded(fragment));
  if (anchored && !fragment.startsWith('/')) return document.at(anchored);
  if (fragment !== '' && !fragment.startsWith('/')) return undefined;
  const steps = fragment.split('/').slice(1);
  const keys = steps.map((step) => decoded(step).replaceAll('~1', '/').replaceAll('~0', '~'));
  const target = document.at([...resource.keys, ...keys]);
  return target.value === undefined ? undefined : target;
}

/** Many tools leave a `%` as it is. */
export function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
