/** What the value of each keyword must be, and the slips that would turn a check off. */
import { fullFormats } from 'ajv-formats/dist/formats.js';
import { closest } from '../../runtime/data/words.js';
import { isKeywords } from '../model/type.js';
import { annotations, holdsSchema, holdsSchemaList, holdsSchemasByName, readonlyArray, words } from './keywords.js';

interface Demand {
  readonly wanted: string;
  test(value: unknown): boolean;
}

const isText = (value: unknown): boolean => typeof value === 'string';
const isFlag = (value: unknown): boolean => typeof value === 'boolean';
const isNames = (value: unknown): boolean => Array.isArray(value) && value.every(isText);
const isJson = (value: unknown): boolean =>
  typeof value === 'object' && value !== null
    ? Object.values(value).every(isJson)
    : typeof value !== 'number' || Number.isFinite(value);

function demand(keywords: Iterable<string>, wanted: string, test: Demand['test']): [string, Demand][] {
  return [...keywords].map((keyword) => [keyword, { wanted, test }]);
}

export const demands: ReadonlyMap<string, Demand> = new Map([
  ...demand(words('minimum maximum'), 'a finite number', Number.isFinite),
  ...demand(words('exclusiveMinimum exclusiveMaximum'), 'a finite number', (n) => Number.isFinite(n) || isFlag(n)),
  ...demand(['multipleOf'], 'a finite number above 0', (value) => Number.isFinite(value) && Number(value) > 0),
  ...demand(
    words('minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains'),
    'a whole number, 0 or more',
    (value) => Number.isInteger(value) && Number(value) >= 0,
  ),
  ...demand(words('pattern format'), 'a string', isText),
  ...demand(words('$ref $dynamicRef $recursiveRef'), 'a string, in quotes if it starts with "#"', isText),
  ...demand(words('uniqueItems nullable'), 'true or false', isFlag),
  ...demand(['required'], 'a list of the names of properties', isNames),
  ...demand(['const'], 'JSON, whose numbers are finite', isJson),
  ...demand(['enum'], 'a list of JSON values', (value) => Array.isArray(value) && isJson(value)),
  ...demand(holdsSchemaList, 'a list of schemas', (value) => Array.isArray(value) && value.length > 0),
  ...demand(['prefixItems'], 'a list of schemas', Array.isArray),
  ...demand(words('properties patternProperties dependentSchemas'), 'a map of schemas', isKeywords),
  ...demand(
    ['dependentRequired'],
    'a map of lists of names',
    (value) => isKeywords(value) && Object.values(value).every(isNames),
  ),
  ...demand(
    ['dependencies'],
    'a map of schemas, or of lists of names',
    (value) => isKeywords(value) && Object.values(value).every((each) => !Array.isArray(each) || isNames(each)),
  ),
]);

/** An annotation of another form is some other tool's. */
export function isAnnotation(keyword: string, value: unknown): boolean {
  if (!annotations.has(keyword)) return false;
  if (keyword === readonlyArray) return value === true;
  if (keyword === 'default') return isJson(value);
  if (keyword === 'examples') return Array.isArray(value) && isJson(value);
  return /^(?:deprecated|readOnly|writeOnly)$/.test(keyword) ? isFlag(value) : isText(value);
}

const checking = [...demands.keys(), ...holdsSchema, 'type', 'additionalItems'].filter((word) => !word.startsWith('$'));
const known = new Set([...checking, ...annotations, ...holdsSchemasByName, ...words('definitions example id')]);

export function isKnownKeyword(keyword: string): boolean {
  return known.has(keyword) || /^(?:\$|x-)/.test(keyword);
}

export function keywordMeantBy(unknown: string): string | undefined {
  // YAML reads `{ minimum:5 }`, and a key after a no-break space, as another key.
  const word = unknown.replace(/:.*/, '').trim();
  if (checking.includes(word)) return word;
  const meant = closest(unknown, checking, 2);
  // A prefix is no slip: `tsAdditionalProperties`.
  return meant && unknown.slice(1).toLowerCase().endsWith(meant.toLowerCase()) ? undefined : meant;
}

export function isKnownFormat(format: string): boolean {
  return Object.hasOwn(fullFormats, format) || format.startsWith('wfc:');
}

/** `cuid` and `iri` are one letter from a known format, and no slip. So only the same letters count. */
export function formatMeantBy(unknown: string): string | undefined {
  const lettersOf = (name: string): string => [...name.toLowerCase().replace(/[-_ ]/g, '')].sort().join('');
  return Object.keys(fullFormats).find((format) => lettersOf(format) === lettersOf(unknown));
}
