/** A row of the table of calls, as OpenAPI has it. */
import { type Route, routeOf } from '../../client/calls/call.js';
import { object, type Schema, type TypedName } from '../../client/calls/schema.js';
import type { JsonSchema } from '../description.js';
import type { Slot } from './workflow-schemas.js';

/** The schemas of one workflow, or those of the routes that serve any. A field that has none is left out. */
export type Slots = Readonly<Partial<Record<TypedName, Slot>>>;

export const failures = {
  '4XX': { $ref: '#/components/responses/Refused' },
  default: { $ref: '#/components/responses/Failed' },
};

/** Less its id and its tag. */
export function operation(call: Route, path: string, slots: Slots): object {
  const { summary, parameters, responses } = call;
  const slotOf = (schema: Schema, isOptional?: boolean): Slot | undefined =>
    typeof schema === 'string' ? slots[schema] : { schema, isOptional };
  const query: object[] = [];
  const fields: [string, Slot][] = [];
  for (const [name, { in: place, schema, required, description }] of Object.entries(parameters)) {
    const slot = slotOf(schema, !required);
    if (place === 'body' && slot) fields.push([name, slot]);
    const isInPath = name === 'workflow' && path.startsWith('/workflows/');
    if (place === 'header' || (place === 'query' && !isInPath)) {
      query.push({ name, in: place, required, description, schema });
    }
  }
  const answers = Object.entries(responses).map(([status, { schema, description = summary, type }]) => [
    status,
    content(description, schema && slotOf(schema)?.schema, type),
  ]);
  const required = fields.some(([, slot]) => !slot.isOptional);
  return {
    summary,
    'x-role': call.role ?? 'operator',
    parameters: routeOf(call).method === 'GET' || query.length > 0 ? query : undefined,
    requestBody: fields.length > 0 ? { required, ...content(undefined, closed(fields)) } : undefined,
    responses: { ...Object.fromEntries(answers), ...failures },
  };
}

export function pathParameters({ parameters }: Route, path: string): object[] {
  return Object.entries(parameters)
    .filter(([name]) => path.includes(`{${name}}`))
    .map(([name, { schema, description }]) => ({ name, in: 'path', required: true, schema, description }));
}

export function content(
  description: string | undefined,
  schema: JsonSchema | undefined,
  type = 'application/json',
): object {
  return { description, content: schema && { [type]: { schema } } };
}

/** A request, in which an unknown field is refused. */
export function closed(fields: readonly (readonly [name: string, slot: Slot])[]): JsonSchema {
  const those = (areOptional: boolean): Record<string, JsonSchema> =>
    Object.fromEntries(
      fields.flatMap(([name, { schema, isOptional = false }]) => (isOptional === areOptional ? [[name, schema]] : [])),
    );
  return { ...object(those(false), those(true)), additionalProperties: false };
}
