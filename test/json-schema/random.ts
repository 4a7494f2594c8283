// Schemas and values over so few names and scalars that a random value often fits.
import fc from 'fast-check';

const name = fc.constantFrom('a', 'b', 'c');
const scalar = fc.constantFrom<unknown>(null, true, 1, 2.5, 'x', 'yy');
const kind = fc.constantFrom('object', 'array', 'string', 'integer', 'number', 'boolean', 'null');
const some = (keywords: Record<string, fc.Arbitrary<unknown>>, ...requiredKeys: string[]) =>
  fc.record(keywords, { requiredKeys, noNullPrototype: true });
const rarely = (keywords: Record<string, fc.Arbitrary<unknown>>) =>
  fc.oneof({ weight: 3, arbitrary: fc.constant({}) }, { weight: 1, arbitrary: some(keywords) });
const merged = (...parts: fc.Arbitrary<object>[]) => fc.tuple(...parts).map((all) => Object.assign({}, ...all));

/** `inPlace` are the definitions that it may apply to the same value, which makes no endless check. */
function schemaOf(depth: number, inPlace: readonly string[]): fc.Arbitrary<unknown> {
  const leaves = [
    some({ type: kind, nullable: fc.boolean() }, 'type'),
    some({ type: fc.uniqueArray(kind, { minLength: 1, maxLength: 3 }), minLength: fc.constant(2) }, 'type'),
    some({ enum: fc.uniqueArray(scalar, { minLength: 1 }), type: kind, nullable: fc.boolean() }, 'enum'),
    some({ const: fc.oneof(scalar, fc.constant({ a: 1 })) }, 'const'),
    some({ required: fc.uniqueArray(name, { maxLength: 1 }) }),
    ...inPlace.map((target) => fc.constant({ $ref: `#/$defs/${target}` })),
  ];
  if (depth === 0) return fc.oneof(...leaves);
  const inner = schemaOf(depth - 1, ['A', 'B']);
  const same = schemaOf(depth - 1, inPlace);
  const list = fc.array(same, { minLength: 1, maxLength: 3 });
  const rest = fc.oneof(fc.constant(false), inner);
  const object = merged(
    some({
      type: fc.constant('object'),
      properties: fc.dictionary(name, inner, { noNullPrototype: true }),
      required: fc.uniqueArray(name, { maxLength: 1 }),
    }),
    fc.oneof(fc.constant({}), some({ additionalProperties: rest }), some({ unevaluatedProperties: rest })),
    rarely({ patternProperties: some({ '^[bc]': inner }, '^[bc]') }),
  );
  const array = merged(
    some({ type: fc.constant('array'), prefixItems: fc.array(inner, { minLength: 1, maxLength: 2 }) }),
    fc.oneof(some({ items: rest }), some({ unevaluatedItems: rest })),
    rarely({ minItems: fc.nat(2), maxItems: fc.nat(2) }),
  );
  const combination = fc.oneof(
    ...['allOf', 'anyOf', 'oneOf'].map((keyword) => some({ [keyword]: list, nullable: fc.boolean() }, keyword)),
    some(Object.fromEntries(['if', 'then', 'else'].map((keyword) => [keyword, same])), 'if'),
  );
  return fc.oneof(
    fc.oneof(...leaves),
    object,
    object,
    array,
    combination,
    merged(object, combination),
    merged(array, combination),
  );
}

export const schemas = merged(
  schemaOf(2, ['A', 'B']) as fc.Arbitrary<object>,
  some({ $defs: some({ A: schemaOf(1, ['B']), B: schemaOf(1, []) }, 'A', 'B') }, '$defs'),
);

function valueAt(depth: number): fc.Arbitrary<unknown> {
  if (depth === 0) return scalar;
  const inner = valueAt(depth - 1);
  const object = fc.dictionary(name, inner, { noNullPrototype: true });
  return fc.oneof(scalar, object, object, fc.array(inner, { maxLength: 3 }));
}

export const values = fc.oneof(valueAt(1), valueAt(2), valueAt(3));
