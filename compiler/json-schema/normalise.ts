/**
 * Reads a schema of any dialect into the normal form, which is all that later passes know: draft 2020-12, with only the
 * keywords that are known, and with each schema that a reference reaches under one flat `$defs`.
 */
import { posix } from 'node:path';
import { didYouMean, listOf, quote } from '../../runtime/data/words.js';
import { isKeywords, type JsonSchema, type Keywords } from '../model/type.js';
import { endlessDefinition } from './cycles.js';
import { Discriminators, unionKeywordOf } from './discriminator.js';
import { below, type Dialect, identityOf, type Place } from './document.js';
import {
  annotations,
  type Definitions,
  type Draft,
  entriesOf,
  holdsSchema,
  holdsSchemaList,
  itemsOf,
  kinds,
  referenceTo,
} from './keywords.js';
import { orNull, relaxRequired, requireTag, separateBases } from './openapi.js';
import { patternFault, unicodePattern } from './pattern.js';
import {
  type DynamicAnchors,
  dynamicTarget,
  type FindDocument,
  resolveReference,
  withAnchorsOf,
} from './references.js';
import { demands, isAnnotation } from './values.js';

export interface NormalSchema {
  /** It has no `$defs` of its own. */
  readonly root: JsonSchema;
  readonly definitions: Definitions;
}

export interface Surroundings {
  readonly find: FindDocument;
  fault(place: Place, message: string, help?: string): void;
  /** Sees each schema that is reached, as it was written. */
  inspect?(place: Place, schema: Keywords): void;
  /** Sees a definition whose check might never end. */
  endless?(place: Place): void;
  /** Whether to say where format 1 judged otherwise. */
  readonly notesFormat1?: boolean;
  /** Whether keywords beside `$ref` apply in draft 4 too. */
  readonly readsDraft4AsLater?: boolean;
}

interface Scope {
  /** A file that names no dialect has that of the schema which refers to it. */
  readonly dialect: Dialect;
  readonly isOpenApi: boolean;
  readonly anchors: DynamicAnchors;
}

export function normalise(start: Place, surroundings: Surroundings): NormalSchema {
  return new Normaliser(start, surroundings).run();
}

/** The schema as one value. */
export function joined({ root, definitions }: NormalSchema): JsonSchema {
  return isKeywords(root) && definitions.size > 0 ? { ...root, $defs: Object.fromEntries(definitions) } : root;
}

const referenceKeywords = ['$ref', '$dynamicRef', '$recursiveRef'];

class Normaliser {
  private readonly targets = new Map<string, { name: string; place: Place; scope: Scope }>();
  private readonly referred = new Set<string>();
  private readonly counts = new Map<string, number>();
  private readonly definitions = new Map<string, JsonSchema>();
  /** What needs to look into other definitions. */
  private readonly later: (() => void)[] = [];
  private readonly discriminators: Discriminators;

  constructor(
    private readonly start: Place,
    private readonly surroundings: Surroundings,
  ) {
    this.discriminators = new Discriminators(surroundings.find);
  }

  run(): NormalSchema {
    const { definitions } = this;
    const first = this.nameOf(this.start, { dialect: 'other', isOpenApi: false, anchors: new Map() });
    // A map is read to its end, so this also reaches the targets that are found on the way.
    for (const { name, place, scope } of this.targets.values()) definitions.set(name, this.convert(place, scope));
    separateBases(definitions, (wish) => this.claim(wish));
    for (const finish of this.later) finish();
    const endless = endlessDefinition(definitions);
    const culprit = [...this.targets.values()].find(({ name }) => name === endless);
    if (endless !== undefined) this.surroundings.endless?.(culprit?.place ?? this.start);

    if (this.referred.has(first)) return { root: { $ref: referenceTo(first) }, definitions };
    const root = definitions.get(first) ?? true;
    definitions.delete(first);
    return { root, definitions };
  }

  /** A schema is one definition for each scope in which it means something else. */
  private nameOf(place: Place, outer: Scope): string {
    const scope = enter(place, outer);
    const anchors = [...scope.anchors].map(([name, anchored]) => `${name} ${identityOf(anchored)}`).sort();
    const key = JSON.stringify([identityOf(place), scope.dialect, scope.isOpenApi, anchors]);
    const target = this.targets.get(key) ?? { name: this.claim(this.wishOf(place)), place, scope };
    this.targets.set(key, target);
    return target.name;
  }

  /** A file has the same name in a bundle as on its own, since versions are compared by these names. */
  private wishOf({ document, keys }: Place): string {
    const name = keys.at(-1) ?? (document === this.start.document ? 'Node' : posix.basename(document.path));
    return name.replace(/[^\p{L}\p{N}]/gu, '_').replace(/(?:_schema)?_(?:json|ya?ml)(?:_\d+)?$/, '') || '_';
  }

  private claim(wish: string): string {
    const count = (this.counts.get(wish) ?? 0) + 1;
    this.counts.set(wish, count);
    return count === 1 ? wish : this.claim(`${wish}_${count}`);
  }

  private convert(place: Place, outer: Scope): JsonSchema {
    const { value } = place;
    if (typeof value === 'boolean') return value;
    if (!isKeywords(value)) {
      this.surroundings.fault(place, 'a JSON Schema is a map, such as { type: integer, minimum: 1 }');
      return true;
    }
    const scope = enter(place, outer);
    const written = this.keywordsThatCount(place, value, scope);
    this.surroundings.inspect?.(place, written);
    const schema: Draft = {};
    for (const keyword of Object.keys(written)) this.convertKeyword(keyword, written, place, scope, schema);
    for (const keyword of referenceKeywords.filter((each) => each in written)) {
      const $ref = this.reference(keyword, place, scope);
      if ($ref && schema.$ref) schema.allOf = [...itemsOf(schema.allOf), { $ref }];
      else if ($ref) schema.$ref = $ref;
    }
    if (Array.isArray(schema.enum) && schema.enum.length === 0 && !written.nullable) return false;
    if (scope.isOpenApi) this.discriminate(schema, place);

    const isNullable =
      scope.dialect !== 'openapi-3.1' &&
      (written.nullable === true || (scope.dialect === 'openapi-3.0' && value['x-nullable'] === true));
    const result = isNullable ? orNull(schema, this.surroundings.notesFormat1 === true) : schema;
    if (scope.dialect === 'openapi-3.0' && (schema.required || schema.allOf)) {
      const owner = result.required || result.allOf ? result : (itemsOf(result.anyOf)[0] as Draft);
      this.later.push(() => relaxRequired(owner, this.definitions));
    }
    return result;
  }

  /** Without those that are wrong, and those that have no effect where they stand. */
  private keywordsThatCount(place: Place, schema: Keywords, { dialect }: Scope): Keywords {
    const isDraft4 = dialect === 'draft-4' && !this.surroundings.readsDraft4AsLater;
    const isOnlyReference = '$ref' in schema && (isDraft4 || dialect === 'openapi-3.0');
    const counts = ([keyword, value]: [string, unknown]): boolean => {
      if (isOnlyReference && keyword !== '$ref' && keyword !== 'nullable' && !annotations.has(keyword)) return false;
      if (keyword === 'then' || keyword === 'else') return 'if' in schema;
      if (keyword === 'additionalItems') return Array.isArray(schema.items);
      const demand = demands.get(keyword);
      if (!demand || demand.test(value)) return true;
      this.surroundings.fault(below(place, keyword), `${quote(keyword)} must be ${demand.wanted}`);
      return false;
    };
    return Object.fromEntries(Object.entries(schema).filter(counts));
  }

  private convertKeyword(keyword: string, written: Keywords, owner: Place, scope: Scope, schema: Draft): void {
    const value = written[keyword];
    const inner = (...keys: (string | number)[]): JsonSchema => this.convert(below(owner, keyword, ...keys), scope);
    const list = (): JsonSchema[] => itemsOf(value).map((_, index) => inner(index));
    const add = (group: string, name: string, member: unknown): void => {
      schema[group] = { ...(schema[group] as Draft | undefined), [name]: member };
    };
    switch (keyword) {
      case 'type':
        schema.type = this.type(below(owner, keyword));
        return;
      case 'items':
      case 'prefixItems':
        if (!Array.isArray(value)) schema.items = inner();
        else if (value.length > 0) schema.prefixItems = list();
        return;
      case 'additionalItems':
        schema.items = inner();
        return;
      case 'properties':
      case 'dependentSchemas':
        schema[keyword] = Object.fromEntries(entriesOf(value).map(([name]) => [name, inner(name)]));
        return;
      case 'patternProperties':
        for (const [name] of entriesOf(value))
          add(keyword, this.pattern(name, below(owner, keyword, name)), inner(name));
        return;
      case 'dependencies':
        for (const [name, each] of entriesOf(value)) {
          if (Array.isArray(each)) add('dependentRequired', name, each);
          else add('dependentSchemas', name, inner(name));
        }
        return;
      case 'pattern':
        schema.pattern = this.pattern(String(value), below(owner, keyword));
        return;
      case 'minimum':
      case 'maximum': {
        const exclusive = keyword.replace('m', 'exclusiveM');
        schema[written[exclusive] === true ? exclusive : keyword] = value;
        return;
      }
      case 'exclusiveMinimum':
      case 'exclusiveMaximum':
        if (typeof value === 'number') schema[keyword] = value;
        return;
      case 'required':
        schema.required = [...new Set(itemsOf(value))];
        return;
      case 'nullable':
        return;
    }
    if (holdsSchema.has(keyword)) schema[keyword] = inner();
    else if (holdsSchemaList.has(keyword)) schema[keyword] = list();
    else if (isAnnotation(keyword, value) || (demands.has(keyword) && !keyword.startsWith('$')))
      schema[keyword] = value;
  }

  private type(place: Place): unknown {
    // YAML reads the name `null` as the value.
    const names = Array.isArray(place.value) ? place.value.map((name) => name ?? 'null') : [place.value];
    const known = kinds.filter((kind) => names.includes(kind));
    if (known.length > 0 && known.length === new Set(names).size)
      return Array.isArray(place.value) ? [...new Set(names)] : place.value;
    const wrong = String(names.find((name) => !kinds.includes(name)));
    const message = `"type" must be ${listOf(kinds.map(quote))}, or a list of them`;
    this.surroundings.fault(place, message, didYouMean(wrong, kinds));
    return [...kinds];
  }

  private pattern(written: string, place: Place): string {
    if (!patternFault(written)) return written;
    const pattern = unicodePattern(written);
    const fault = patternFault(pattern);
    if (fault) this.surroundings.fault(place, `${quote(written)} is not a JavaScript regular expression: ${fault}`);
    return pattern;
  }

  private reference(keyword: string, owner: Place, scope: Scope): string | undefined {
    const place = below(owner, keyword);
    const reference = String(place.value);
    const found = resolveReference(reference, owner, this.surroundings.find);
    if (found && 'message' in found) this.surroundings.fault(place, found.message, found.help);
    if (!found || 'message' in found) return undefined;
    const name = this.nameOf(keyword === '$ref' ? found : dynamicTarget(reference, found, scope.anchors), scope);
    this.referred.add(name);
    return referenceTo(name);
  }

  private discriminate(schema: Draft, place: Place): void {
    const members = itemsOf(schema[unionKeywordOf(place.value)]);
    if (members.length === 0) return;
    for (const [index, tagging] of this.discriminators.taggingsOf(place).entries()) {
      const member = members[index];
      if (tagging && isKeywords(member)) this.later.push(() => requireTag(member, tagging, this.definitions));
    }
  }
}

function enter(place: Place, outer: Scope): Scope {
  return {
    dialect: place.resource.dialect ?? outer.dialect,
    isOpenApi: outer.isOpenApi || place.document.isOpenApi,
    anchors: withAnchorsOf(place, outer.anchors),
  };
}
