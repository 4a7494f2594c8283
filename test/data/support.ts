import type { DataType } from '../../runtime/data/data-type.js';
import { build } from '../support/build.js';

/** The generated validator of each type. A type is its YAML, or else a JSON Schema. */
export async function validatorsOf<Name extends string>(types: Record<Name, string | object>) {
  const names = Object.keys(types) as Name[];
  const written = (type: string | object) => (typeof type === 'string' ? type : JSON.stringify({ $jsonSchema: type }));
  const declared = names.map((name) => `  ${name}: ${written(types[name])}\n`);
  const activities = names.map((name) => `  take${name}: { input: ${name} }\n`);
  const built = await build({ 'types.yaml': `types:\n${declared.join('')}activities:\n${activities.join('')}` });
  const declarations = await built.load('declarations');
  return Object.fromEntries(names.map((name) => [name, declarations[`take${name}`].input])) as Record<Name, DataType>;
}
