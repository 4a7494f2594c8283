import schema from '../../schemas/workflow.schema.json' with { type: 'json' };
import { type KeySchema, schemaOf } from '../steps/fields.js';
import { fieldAt, fieldsOf, kindNames, kindOf } from '../steps/lookup.js';

const { timeout, deadline, onTimeout, catch: caught, finally: cleanUp } = schema.definitions.document.properties;

const modifiers: Record<string, KeySchema> = {
  timeout,
  deadline,
  onTimeout,
  catch: caught,
  finally: cleanUp,
  retry: { description: "Repeats the step when it fails. Replaces the activity's own policy.", ...schemaOf('retry') },
  compensate: {
    description: "The undo, run if the nearest saga does not finish. It sees the step's `as`.",
    ...schemaOf('steps'),
  },
  compensateOn: {
    title: '"success" or "attempt"',
    description: 'When the undo is armed: after the step succeeds, or before it starts.',
    enum: ['success', 'attempt'],
    default: 'success',
  },
  as: { description: "Binds the step's value to a name.", ...schemaOf('name') },
  id: {
    title: 'text',
    description: "The step's name in history. By default its activity, event, child or kind.",
    type: ['string', 'number'],
    minLength: 1,
  },
  description: {
    title: 'text',
    description: 'What the step is for. It becomes a comment in the generated code.',
    type: ['string', 'number', 'boolean', 'null'],
  },
};

const empty: KeySchema = { title: 'empty', type: 'null' };

export const bareKinds = kindNames.filter((kind) => kindOf({ kind }).parse.mayBeBare);

/** The parser goes by this, and `npm run generate` writes it into the published schema. */
export const stepSchema = {
  title: 'a map, such as "call: name"',
  type: ['object', 'string'],
  if: { type: 'string' },
  // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword, and never a function
  then: { enum: bareKinds },
  additionalProperties: false,
  patternProperties: { '^x-': true },
  properties: { ...keysOfKinds(), ...modifiers },
};

/** A key that several kinds have gets the description of each. They must agree on the rest, as a test sees to. */
function keysOfKinds(): Record<string, KeySchema> {
  const fields = [
    ...kindNames.map((kind) => ({
      key: kind,
      schema: fieldAt({ kind }, kind)?.schema ?? empty,
      description: kindOf({ kind }).parse.description,
    })),
    ...kindNames.flatMap((kind) => fieldsOf({ kind })),
  ];
  const keys: Record<string, KeySchema> = {};
  for (const { key, schema: own } of fields) {
    const descriptions = new Set(fields.flatMap((field) => (field.key === key && field.description) || []));
    keys[key] ??= { ...('title' in own && { title: own.title }), description: [...descriptions].join(' '), ...own };
  }
  return keys;
}
