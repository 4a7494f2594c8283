import { isDeepStrictEqual } from 'node:util';
import { isMultipleOf } from '../../runtime/data/decimal.js';
import { isKeywords, type JsonSchema, type Keywords } from '../model/type.js';
import {
  areExclusive,
  comparable,
  entriesOf,
  first,
  invertedReferences,
  isSubset,
  keywordsOf,
  targetOf,
} from './schema-keywords.js';

type Path = string[] | undefined;

/** Where a schema may gain an optional property. On one that is open, that refuses some values that it took. */
type NewProperties = 'anywhere' | 'where closed' | 'nowhere';

const sets = new Set(['type', 'enum', 'required']);
const schemaMaps = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs']);
const subschemas = new Set([
  ...['items', 'prefixItems', 'additionalProperties', 'propertyNames'],
  ...['allOf', 'anyOf', 'then', 'else'],
]);
const inverting = new Set(['not', 'if', 'contains', 'oneOf']);
/** What each of these asks depends on the keywords beside it. */
const neighbours = new Map([
  ['items', ['prefixItems']],
  ['additionalProperties', ['patternProperties']],
  ['contains', ['minContains']],
]);

/** The path to the first keyword that differs, beyond annotations and new optional properties. */
export function schemaDifference(one: JsonSchema, other: JsonSchema): Path {
  const [before, after] = [comparable(one), comparable(other)];
  const comparison = new SchemaComparison(after, 'anywhere');
  return comparison.difference(before, after, 'anywhere') ?? comparison.invertedDifference(before);
}

/** The path to the first keyword of `wide` that a value of `narrow` might fail. It errs towards finding one. */
export function schemaMisfit(one: JsonSchema, other: JsonSchema, gains: NewProperties): Path {
  const [narrow, wide] = [comparable(one), comparable(other)];
  const comparison = new SchemaComparison(wide, gains);
  return comparison.misfit(narrow, wide) ?? comparison.invertedDifference(narrow);
}

class SchemaComparison {
  /** `root` is the whole of the second schema, where its references lead. */
  constructor(
    private readonly root: unknown,
    private readonly gains: NewProperties,
  ) {}

  invertedDifference(before: unknown): Path {
    const changed = [...invertedReferences(this.root)].find((reference) =>
      this.difference(targetOf(reference, before), targetOf(reference, this.root), 'nowhere'),
    );
    return changed?.split('/').slice(1);
  }

  difference(before: unknown, after: unknown, gains: NewProperties): Path {
    if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
      return first(before.keys(), (index) => this.difference(before[index], after[index], gains));
    }
    if (!isKeywords(before) || !isKeywords(after)) return isDeepStrictEqual(before, after) ? undefined : [];
    return first(keywordsOf(before, after), (keyword) => {
      const [was, is] = [before[keyword], after[keyword]];
      if (schemaMaps.has(keyword)) {
        const [had, has] = [entriesOf(was), entriesOf(is)];
        return first(namesToCompare(keyword, before, after, gains), (name) =>
          this.difference(had.get(name), has.get(name), gains),
        );
      }
      if (subschemas.has(keyword) || (keyword === 'oneOf' && areExclusive(is, this.root))) {
        return this.difference(was, is, gains);
      }
      if (inverting.has(keyword)) return this.difference(was, is, 'nowhere');
      const same = sets.has(keyword) ? isSubset(was, is) && isSubset(is, was) : isDeepStrictEqual(was, is);
      return same ? undefined : [];
    });
  }

  misfit(narrow: unknown, wide: unknown): Path {
    if (wide === undefined || wide === true || narrow === false) return undefined;
    if (!this.difference(narrow, wide, this.gains)) return undefined;
    if (!isKeywords(narrow) || !isKeywords(wide)) return [];
    return first(new Set([...keywordsOf(wide), 'properties']), (keyword) => this.keywordMisfit(keyword, narrow, wide));
  }

  private keywordMisfit(keyword: string, narrow: Keywords, wide: Keywords): Path {
    const [given, asked] = [narrow[keyword], wide[keyword]];
    const lost = neighbours.get(keyword)?.some((one) => one in narrow && !isDeepStrictEqual(narrow[one], wide[one]));
    if (lost || keyword.startsWith('unevaluated')) return [];
    if (keyword === 'items') return this.misfit(given, asked);
    if (keyword === 'prefixItems' && Array.isArray(given) && Array.isArray(asked) && given.length === asked.length)
      return first(given.keys(), (index) => this.misfit(given[index], asked[index]));
    if (keyword === 'properties' || keyword === '$defs') {
      const [has, wants] = [entriesOf(given), entriesOf(asked)];
      const otherwise = keyword === 'properties' ? wide.additionalProperties : undefined;
      const names = namesToCompare(keyword, narrow, wide, this.gains);
      return first(names, (name) => this.misfit(has.get(name), wants.get(name) ?? otherwise));
    }
    if (Array.isArray(asked) && (keyword === 'anyOf' || (keyword === 'oneOf' && areExclusive(asked, this.root)))) {
      const options: unknown[] = Array.isArray(given) ? given : [narrow];
      return options.every((option) => asked.some((one) => !this.misfit(option, one))) ? undefined : [];
    }
    return implies(keyword, given, asked) ? undefined : [];
  }
}

function namesToCompare(keyword: string, before: Keywords, after: Keywords, gains: NewProperties): string[] {
  const [had, has] = [entriesOf(before[keyword]), entriesOf(after[keyword])];
  // A definition that only one side has counts where it is referred to.
  if (keyword === '$defs') return [...had.keys()].filter((name) => has.has(name));
  const isClosed = before.additionalProperties === false && !before.patternProperties;
  const mayGain = keyword === 'properties' && (gains === 'anywhere' || (gains === 'where closed' && isClosed));
  return [...had.keys(), ...(mayGain ? [] : has.keys())];
}

function implies(keyword: string, given: unknown, asked: unknown): boolean {
  if (keyword === 'required') return isSubset(asked, given);
  if (given === undefined) return false;
  if (keyword === 'type' && isSubset('number', asked)) return isSubset(given, [asked, 'integer'].flat());
  if (keyword === 'type' || keyword === 'enum') return isSubset(given, asked);
  if (typeof given === 'number' && typeof asked === 'number') {
    if (keyword === 'multipleOf') return isMultipleOf(given, asked);
    if (/^(min|exclusiveMin)/.test(keyword)) return given >= asked;
    if (/^(max|exclusiveMax)/.test(keyword)) return given <= asked;
  }
  return isDeepStrictEqual(given, asked);
}
