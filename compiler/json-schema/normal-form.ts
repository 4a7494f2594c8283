import { isKeywords, type JsonSchema } from '../model/type.js';
import { SchemaDocument } from './document.js';
import { addImpliedTypes } from './implied-types.js';
import { type NormalSchema, normalise } from './normalise.js';

const known = new WeakMap<object, NormalSchema>();

/** What a schema of the model means. It needs no other file, and its faults have been reported. */
export function normalFormOf(schema: JsonSchema): NormalSchema {
  if (!isKeywords(schema)) return { root: schema, definitions: new Map() };
  let normal = known.get(schema);
  if (!normal) {
    const { root } = new SchemaDocument('', schema, true);
    normal = normalise(root, { find: () => undefined, fault: () => {}, notesFormat1: true });
    addImpliedTypes(normal);
    known.set(schema, normal);
  }
  return normal;
}
