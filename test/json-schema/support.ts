import { expect } from 'vitest';
import { locate } from '../../compiler/diagnostics/index.js';
import { validatorFor } from '../../compiler/emit/types/build-time-validator.js';
import { textsOf } from '../../compiler/model/sources.js';
import { parseProject } from '../../compiler/parse/index.js';
import { sourcesOf as plainSources } from '../support/build.js';

/** An object stands for its JSON. */
export type Files = Record<string, string | object>;

export function textsIn(files: Files): Record<string, string> {
  const text = (content) => (typeof content === 'string' ? content : JSON.stringify(content, null, 2));
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [path, text(content)]));
}

export function sourcesOf(files: Files) {
  const schemasIn = (folder: string) => {
    const prefix = folder === '.' ? '' : `${folder}/`;
    const inside = Object.keys(files).filter((path) => path.startsWith(prefix));
    const names = inside.map((path) => path.slice(prefix.length).replace(/\/.*/, '/'));
    return [...new Set(names)].filter((name) => name !== '../');
  };
  return { ...plainSources(textsIn(files)), schemasIn };
}

/** Parses a project whose one type has `given` as its `$jsonSchema`. */
export function read(given: unknown, files: Files = {}) {
  const sources = sourcesOf({ 'types.yaml': `types:\n  T:\n    $jsonSchema: ${JSON.stringify(given)}\n`, ...files });
  const { project, problems } = parseProject(sources);
  const type = project.current.types[0]?.type;
  return { schema: type?.kind === 'jsonSchema' && type.schema, diagnostics: locate(problems, textsOf(sources)) };
}

export function validatorOf(given: unknown, files: Files = {}) {
  const { schema, diagnostics } = read(given, files);
  expect(diagnostics).toEqual([]);
  return validatorFor(schema);
}

export function expectVerdicts(validator, taken: readonly unknown[], refused: readonly unknown[]): void {
  expect([...taken, ...refused].filter((value) => validator.validate(value))).toEqual(taken);
}

export const string = { type: 'string' };
export const integer = { type: 'integer' };
export const object = (properties: object, required: string[] = [], more = {}) => ({
  type: 'object',
  properties,
  required,
  ...more,
});
export const closed = (properties: object, required: string[] = []) =>
  object(properties, required, { additionalProperties: false });
export const component = (name: string) => ({ $ref: `#/components/schemas/${name}` });
export const api = (schemas: object, openapi = '3.0.3') => ({ openapi, info: {}, paths: {}, components: { schemas } });
