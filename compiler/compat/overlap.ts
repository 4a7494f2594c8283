import { isKeywords, type Type } from '../model/type.js';
import { membersOf } from './compare-types.js';
import { byName, type Declarations } from './uses.js';

/** A type with what its names refer to. Where there is no type, the value is `null`. */
export interface Typed {
  readonly type: Type | undefined;
  readonly declarations: Declarations;
}

/** Whether some value may fit both types. It errs towards yes. */
export function mayOverlap(one: Typed, other: Typed, around: readonly Type[] = []): boolean {
  if (!one.type || !other.type) {
    const type = one.type ?? other.type;
    const members = type && membersOf(type, one.type ? one.declarations : other.declarations);
    return !members || members.some((member) => (kindOf(member) ?? 'null') === 'null');
  }
  const others = membersOf(other.type, other.declarations);
  return membersOf(one.type, one.declarations).some((left) =>
    others.some((right) => {
      if (left.kind === 'literal' && right.kind === 'literal') return left.value === right.value;
      if (left.kind !== 'object' || right.kind !== 'object' || around.includes(left)) {
        return kindOf(left) === undefined || kindOf(right) === undefined || kindOf(left) === kindOf(right);
      }
      const [lefts, rights] = [byName(left.fields), byName(right.fields)];
      // An object has no fields but its own.
      return [...left.fields, ...right.fields].every(({ name, optional }) => {
        const [here, there] = [lefts.get(name.value), rights.get(name.value)];
        if (optional || !here || !there) return optional;
        return mayOverlap({ ...one, type: here.type }, { ...other, type: there.type }, [...around, left]);
      });
    }),
  );
}

/** The JSON kind that all its values have, if they have one. */
function kindOf(type: Type): string | undefined {
  switch (type.kind) {
    case 'literal':
      return type.value === null ? 'null' : typeof type.value;
    case 'primitive':
      if (type.name === 'unknown') return undefined;
      return type.name === 'integer' ? 'number' : /^(number|boolean|null)$/.test(type.name) ? type.name : 'string';
    case 'jsonSchema': {
      const name = isKeywords(type.schema) && !type.schema.nullable ? type.schema.type : undefined;
      return name === 'integer' ? 'number' : typeof name === 'string' ? name : undefined;
    }
    default:
      return type.kind === 'array' ? 'array' : 'object';
  }
}
