const words = (text: string): string[] => text.split(/\s+/);

export const reservedWords: ReadonlySet<string> = new Set(
  words(`arguments await break case catch class const continue debugger default delete do else enum eval export extends
    false finally for function if implements import in instanceof interface let new null package private protected
    public return static super switch this throw true try typeof undefined var void while with yield`),
);

/** Functions of their arguments alone, which are in scope everywhere. */
export const pureFunctions = words('addTime millisBetween addCalendar range chunk');

/** Functions that read the running instance. */
export const instanceFunctions = words('now uuid random patched');

/** What JavaScript lends to expressions. A variable may take one of these names. */
export const globals = words(
  'Math JSON Object Array String Number Boolean undefined parseInt parseFloat encodeURIComponent',
);

/** The names that no variable may take. */
export const builtInNames: ReadonlySet<string> = new Set([
  ...words('input state error event outcome workflow'),
  ...pureFunctions,
  ...instanceFunctions,
]);

/** The one built-in error whose name a project may take for its own, if it has no `ask`. */
export const errorOfAsk = 'RequestFailed';

export const builtInErrors = words(`ActivityFailed Timeout Failed InvalidData ExpressionFailed ChildStopped
  InstanceExists InstanceNotFound CompensationFailed LimitExceeded ${errorOfAsk}`);

/** The members that may be used of each global that has any. */
export const globalMembers: ReadonlyMap<string, readonly string[]> = new Map([
  [
    'Math',
    words(`E LN10 LN2 LOG10E LOG2E PI SQRT1_2 SQRT2 abs acos acosh asin asinh atan atan2 atanh cbrt ceil clz32 cos cosh
      exp expm1 floor fround hypot imul log log10 log1p log2 max min pow round sign sin sinh sqrt tan tanh trunc`),
  ],
  ['JSON', words('parse stringify')],
  ['Object', words('keys values entries fromEntries')],
  ['Array', words('isArray')],
  ['String', words('fromCharCode fromCodePoint')],
  [
    'Number',
    words(`EPSILON MAX_SAFE_INTEGER MIN_SAFE_INTEGER MAX_VALUE MIN_VALUE NaN NEGATIVE_INFINITY POSITIVE_INFINITY isFinite
      isInteger isNaN isSafeInteger parseFloat parseInt`),
  ],
]);

/** The methods of strings, numbers, lists and regular expressions that neither mutate nor depend on a locale. */
export const methods: ReadonlySet<string> = new Set(
  words(`at charAt charCodeAt codePointAt concat endsWith includes indexOf lastIndexOf match matchAll normalize padEnd
    padStart repeat replace replaceAll search slice split startsWith substr substring toLowerCase toUpperCase trim
    trimEnd trimStart toExponential toFixed toPrecision toString valueOf entries every filter find findIndex findLast
    findLastIndex flat flatMap forEach join keys map reduce reduceRight some toReversed toSorted toSpliced values with
    test exec`),
);

/** TypeScript's own generic types, which a cast may name. */
export const utilityTypes = words(
  'Array ReadonlyArray Record Partial Required Readonly Pick Omit Exclude Extract NonNullable',
);

function table(remedies: Record<string, string>): ReadonlyMap<string, string> {
  return new Map(Object.entries(remedies).flatMap(([names, remedy]) => words(names).map((name) => [name, remedy])));
}

export const inAnActivity = 'do this in an activity';

/** What to write in place of a global, or of a global's member, that is outside the subset. */
export const globalReplacements = table({
  'Date Temporal performance':
    'use now() for the time, and addTime(), addCalendar() or millisBetween() to work with it',
  'Math.random': 'use random(), which gives the same number on every replay',
  crypto: 'use uuid() or random(), which are the same on every replay',
  'fetch XMLHttpRequest WebSocket': 'make the request in an activity; one can be declared whole with "http"',
  'process Deno Bun': 'read the environment in an activity, or as env.NAME in an "http" activity',
  console: 'use a "log" step',
  'setTimeout setInterval setImmediate': 'use a "sleep" step',
  Promise: 'use a "parallel" or a "race" step',
  Intl: 'its results depend on the machine; use .toFixed(), or format in an activity',
  Set: 'use a list; for its distinct items, list.filter((item, i) => list.indexOf(item) === i)',
  'Map WeakMap': 'use an object, made with Object.fromEntries()',
  RegExp: 'write the regular expression as a literal: /pattern/',
  'Error TypeError RangeError': 'use a "fail" step',
  isNaN: 'use Number.isNaN()',
  isFinite: 'use Number.isFinite()',
  'NaN Infinity': 'JSON has no such number; use null, or Number.MAX_SAFE_INTEGER',
  encodeURI: 'use encodeURIComponent(); in a "url", path() keeps the slashes of a value',
  'Object.assign structuredClone': 'use spread: { ...a, ...b }',
  'Object.hasOwn': "use Object.keys(object).includes('name')",
  'Array.from Array.of': 'use range(n) to count, or spread to copy: [...list]',
  'require globalThis global window document eval Function Buffer URL URLSearchParams BigInt Symbol Reflect Proxy atob btoa decodeURI decodeURIComponent':
    inAnActivity,
});

/** What to write in place of a method that is outside the subset. */
export const methodReplacements = table({
  sort: 'it changes the list; use .toSorted()',
  reverse: 'it changes the list; use .toReversed()',
  splice: 'it changes the list; use .toSpliced()',
  push: 'it changes the list; "set" the variable to [...list, item]',
  unshift: 'it changes the list; "set" the variable to [item, ...list]',
  pop: 'it changes the list; use .at(-1) and .slice(0, -1)',
  shift: 'it changes the list; use .at(0) and .slice(1)',
  'fill copyWithin': 'it changes the list; use .map() or .with()',
  'toLocaleString toLocaleDateString toLocaleTimeString':
    "it depends on the machine's locale; use .toFixed() or String(), or format in an activity",
  toLocaleLowerCase: "it depends on the machine's locale; use .toLowerCase()",
  toLocaleUpperCase: "it depends on the machine's locale; use .toUpperCase()",
  localeCompare: "it depends on the machine's locale; compare with < and >",
  hasOwnProperty: "use Object.keys(object).includes('name')",
});

/** What people write for a type who know other languages. */
export const typeReplacements = table({
  'int long bigint Int Integer': 'integer',
  'float double decimal Number': 'number',
  'bool Boolean': 'boolean',
  'str text String': 'string',
  any: 'unknown',
  'object Object map dict': 'Record<string, unknown>',
  'array Array list': 'unknown[]',
  'Date DateTime timestamp time': 'datetime',
  'undefined void': 'null',
  uri: 'url',
  guid: 'uuid',
});
