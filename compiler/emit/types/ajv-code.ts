/** ajv's code for some schemas, changed where it is inexact or takes more than linear time. */
import { _, Ajv, type CodeKeywordDefinition, type Format, type JSONType, type KeywordCxt, Name, nil } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { _Code } from 'ajv/dist/compile/codegen/code.js';
import { checkDataTypes, DataType, getSchemaTypes } from 'ajv/dist/compile/validate/dataType.js';
import standalone from 'ajv/dist/standalone/index.js';
import { callValidateCode } from 'ajv/dist/vocabularies/code.js';
import { validation } from '../../../runtime/data/validation.js';
import type { JsonSchema } from '../../model/type.js';
import type { TypeInFormat } from './for-ajv.js';

/** The compiler for 2020-12 writes much more code, so it is used only where a schema needs it. */
const newerKeyword = /"(prefixItems|unevaluated\w+|dependent(Required|Schemas)|m(in|ax)Contains|\$dynamic\w+)":/;

/**
 * A module that exports the function of each of `ids` as `_0`, `_1` and so on. It uses `validation`.
 * `imported` leads from a `$ref` to the name of a function that the module is given.
 */
export function ajvCode(
  schemas: ReadonlyMap<string, JsonSchema>,
  ids: readonly string[],
  imported: ReadonlyMap<string, string> = new Map(),
): string {
  const Compiler = newerKeyword.test(JSON.stringify([...schemas.values()])) ? Ajv2020 : Ajv;
  const ajv = new Compiler({
    code: { source: true, esm: true, lines: true, formats: _`validation.formats` },
    formats: validation.formats as Record<string, Format>,
    ownProperties: true,
    inlineRefs: false,
    strict: false,
    meta: false,
    validateSchema: false,
    logger: false,
  });
  for (const [keyword, code] of Object.entries({ $ref: refTo(imported), multipleOf, uniqueItems, contains })) {
    const definition = ajv.getKeyword(keyword) as CodeKeywordDefinition;
    const original = definition.code;
    definition.code = (cxt) => code(cxt, original);
  }
  ajv.addKeyword(typeInFormat);
  for (const [id, schema] of schemas) ajv.addSchema(schema, id);
  // ajv would write a function out once for each export of it.
  const firsts = new Map<string, [name: string, id: string]>();
  const repeats = ids.flatMap((id, index) => {
    const name = String(ajv.getSchema(id)?.source?.validateName);
    if (firsts.has(name)) return `export const _${index} = ${name};`;
    firsts.set(name, [`_${index}`, id]);
    return [];
  });
  const functions = standalone
    .default(ajv, Object.fromEntries(firsts.values()))
    .replace('"use strict";', '')
    .replace(/require\("ajv\/dist\/runtime\/(\w+)"\)\.default/g, 'validation.$1')
    .trim()
    .split(/^(?=function )/m);
  return [...functions.flatMap(remembering), functions.map(escapingOnce).map(withAnyKeys).join(''), ...repeats].join(
    '\n',
  );
}

type KeywordCode = (cxt: KeywordCxt) => void;

/** An imported function is named only inside others, so two modules may import each other. */
function refTo(imported: ReadonlyMap<string, string>): (cxt: KeywordCxt, original: KeywordCode) => void {
  return (cxt, original) => {
    const name = imported.get(cxt.schema);
    if (name === undefined) return original(cxt);
    const check = new _Code(name);
    cxt.result(callValidateCode(cxt, check, nil), undefined, () => {
      cxt.gen.assign(_`vErrors`, _`vErrors === null ? ${check}.errors : vErrors.concat(${check}.errors)`);
      cxt.gen.assign(_`errors`, _`vErrors.length`);
    });
  };
}

const typeInFormat: CodeKeywordDefinition = {
  keyword: 'wfc:type',
  before: '$ref',
  error: { message: 'does not fit', params: ({ schema }) => _`{type: ${schema.type.join()}}` },
  code(cxt) {
    const { inFormat1, type }: TypeInFormat = cxt.schema;
    const isWrong = type.length > 0 ? checkDataTypes(type as JSONType[], cxt.data, false, DataType.Wrong) : true;
    cxt.fail(_`(${isWrong}) && ${helper(cxt, 'judgesAsFormat1')}() === ${inFormat1}`);
  },
};

function multipleOf(cxt: KeywordCxt): void {
  cxt.pass(_`${helper(cxt, 'isMultipleOf')}(${cxt.data}, ${cxt.schemaCode})`);
}

function uniqueItems(cxt: KeywordCxt, original: KeywordCode): void {
  const kinds = getSchemaTypes(cxt.parentSchema.items || {});
  const areScalars = kinds.length > 0 && !kinds.includes('object') && !kinds.includes('array');
  if (areScalars || !cxt.schema) original(cxt);
  else {
    const repeat = cxt.gen.const('repeat', _`${helper(cxt, 'lastRepeat')}(${cxt.data})`);
    cxt.setParams({ j: _`${repeat}[0]`, i: _`${repeat}[1]` });
    cxt.fail(repeat);
  }
}

/** ajv would keep the error of each item that is not the one, and copy the list to add to it. */
function contains(cxt: KeywordCxt, original: KeywordCode): void {
  const subschema = cxt.subschema.bind(cxt);
  cxt.subschema = (part, valid) => {
    const item = subschema(part, valid);
    cxt.reset();
    return item;
  };
  original(cxt);
}

function helper({ gen }: KeywordCxt, name: 'isMultipleOf' | 'lastRepeat' | 'judgesAsFormat1'): Name {
  return gen.scopeValue('func', { ref: validation[name], code: _`validation.${new Name(name)}` });
}

// No pattern below can match within an author's text, in which line breaks and quotes are escaped.

/** The statement that puts a function which calls others under runtime/data/verdicts.ts. */
function remembering(code: string): string[] {
  const name = /^function (\w+)/.exec(code)?.[1];
  return /^vErrors = vErrors === null \? /m.test(code) ? [`${name} = validation.remembered(${name});`] : [];
}

/** ajv escapes a record's key anew for each item under it, and a key may be as long as the list. */
function escapingOnce(code: string): string {
  const keys = new Set<string>();
  return code
    .replace(/\b(key\d+)\.replace\(\/~\/g, "~0"\)\.replace\(\/\\\/\/g, "~1"\)/g, (escaped, key: string) => {
      keys.add(key);
      return `(${key}Escaped ??= ${escaped})`;
    })
    .replace(/^for\(const (key\d+) of .*/gm, (loop, key: string) =>
      keys.has(key) ? `${loop}\nlet ${key}Escaped;` : loop,
    );
}

/** ajv notes the keys and items that it has seen in objects, which must not have `constructor` or `__proto__` already. */
function withAnyKeys(code: string): string {
  return code
    .replace(/^((?:const |var )?(?:indices|props)\d+ = (?:props\d+ \|\| )?)\{\};$/gm, '$1Object.create(null);')
    .replace(/([{,])"__proto__":/g, '$1["__proto__"]:');
}
