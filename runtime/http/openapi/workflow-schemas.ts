import { nothing } from '../../client/calls/schema.js';
import { foldEventName } from '../../data/declarations.js';
import type { JsonSchema, VersionDescription, WorkflowDescription } from '../description.js';

/** A value of one of the workflow's types, on any of its versions. */
export interface Slot {
  readonly schema: JsonSchema;
  /** Some version declares none. */
  readonly isOptional?: boolean;
}

/** An event, or with `output` a request. */
export interface Message {
  readonly name: string;
  readonly payload: Slot;
  readonly output?: Slot;
}

export interface WorkflowSchemas {
  /** The named types, under the names that they have among the document's components. */
  readonly components: readonly (readonly [name: string, schema: JsonSchema])[];
  readonly input: Slot;
  readonly output: Slot;
  readonly state: Slot;
  readonly events: readonly Message[];
  readonly published: readonly Message[];
  readonly requests: readonly Message[];
}

export function workflowSchemas({ name, versions: numbered, recovered = [] }: WorkflowDescription): WorkflowSchemas {
  const versions = [...numbered, ...recovered];
  const prefix = (version: VersionDescription): string => {
    if (version === versions[0]) return `${componentName(name)}.`;
    // Recovered definitions may share a number, and each has types of its own.
    const index = versions.filter((other) => other.version === version.version).indexOf(version);
    return `${componentName(name)}.v${version.version}${index > 0 ? `-${index + 1}` : ''}.`;
  };
  const slot = (held: readonly (readonly [VersionDescription, JsonSchema | undefined])[]): Slot => {
    const schemas = held.map(([version, schema]) => relink(schema ?? nothing, prefix(version)));
    const [first = nothing, ...others] = new Map(schemas.map((schema) => [JSON.stringify(schema), schema])).values();
    const isOptional = held.some(([, schema]) => schema === undefined);
    return { schema: others.length > 0 ? { anyOf: [first, ...others] } : first, isOptional };
  };

  /** Each name that some version has, with its slot for any part. */
  const byName = <Item extends { readonly name: string }>(
    itemsOf: (version: VersionDescription) => readonly Item[],
  ) => {
    const groups = new Map<string, { name: string; held: [VersionDescription, Item][] }>();
    for (const version of versions) {
      for (const item of itemsOf(version)) {
        const group = groups.get(foldEventName(item.name)) ?? { name: item.name, held: [] };
        group.held.push([version, item]);
        groups.set(foldEventName(item.name), group);
      }
    }
    return [...groups.values()].map(({ name, held }) => ({
      name,
      slotOf: (part: (item: Item) => JsonSchema | undefined) =>
        slot(held.map(([version, item]) => [version, part(item)])),
    }));
  };
  const eventsOf = (isWanted: (event: VersionDescription['events'][number]) => unknown): Message[] =>
    byName(({ events }) => events.filter(isWanted)).map(({ name, slotOf }) => ({
      name,
      payload: slotOf(({ payload }) => payload),
    }));
  return {
    components: versions.flatMap((version) =>
      Object.entries(version.$defs).map(
        ([type, schema]) => [prefix(version) + componentName(type), relink(schema, prefix(version))] as const,
      ),
    ),
    input: slot(versions.map((version) => [version, version.input])),
    output: slot(versions.map((version) => [version, version.output])),
    state: slot(versions.map((version) => [version, version.state])),
    events: eventsOf(() => true),
    published: eventsOf(({ isKeyed }) => isKeyed),
    requests: byName(({ requests = [] }) => requests).map(({ name, slotOf }) => ({
      name,
      payload: slotOf(({ input }) => input),
      output: slotOf(({ output }) => output),
    })),
  };
}

/** OpenAPI allows only ASCII letters, digits, `.`, `_` and `-` in the name of a component. */
export function componentName(name: string): string {
  return name.replace(/\W/gu, (character) => `-${character.codePointAt(0)?.toString(16)}-`);
}

/** A copy whose references lead to the document's components, and no longer to the version's `$defs`. */
function relink(schema: JsonSchema, prefix: string): JsonSchema {
  return JSON.parse(JSON.stringify(schema), (key, value) => {
    if (value?.properties) return withoutKeywordFields(value);
    if (key !== '$ref' || typeof value !== 'string') return value;
    return value.replace(/^#\/\$defs\/([^/]*)/, (_, token: string) => {
      const type = decodeURIComponent(token).replaceAll('~1', '/').replaceAll('~0', '~');
      return `#/components/schemas/${prefix}${componentName(type)}`;
    });
  });
}

/** Tools take a field with one of these names for the keyword, so it is named by a pattern, which means the same. */
function withoutKeywordFields(schema: { properties: Record<string, unknown>; patternProperties?: object }): object {
  for (const field of ['$ref', '$id', '$anchor', '$dynamicRef', '$dynamicAnchor']) {
    const type = schema.properties[field];
    if (typeof type !== 'object') continue;
    schema.patternProperties = { ...schema.patternProperties, [`^\\${field}$`]: type };
    delete schema.properties[field];
  }
  return schema;
}
