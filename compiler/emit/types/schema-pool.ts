import { type Definitions, mapSchema, nameIn } from '../../json-schema/keywords.js';
import type { NormalSchema } from '../../json-schema/normalise.js';
import type { JsonSchema } from '../../model/type.js';

/** The definitions of schemas that agree on every name they share, such as several from one OpenAPI file. */
export class SchemaPool {
  readonly definitions = new Map<string, JsonSchema>();
  private readonly texts = new Map<string, string>();

  /** Takes the definitions in, unless one of their names means something else here. */
  join({ definitions }: NormalSchema): boolean {
    const texts = [...definitions].map(([name, schema]) => [name, JSON.stringify(schema), schema] as const);
    if (texts.some(([name, text]) => (this.texts.get(name) ?? text) !== text)) return false;
    for (const [name, text, schema] of texts.filter(([name]) => !this.texts.has(name))) {
      this.texts.set(name, text);
      this.definitions.set(name, schema);
    }
    return true;
  }
}

/** A schema in normal form, or a part of one. */
export interface Embedded {
  readonly schema: JsonSchema;
  readonly definitions: Definitions;
}

/** Moves schemas into a larger whole, with only the definitions that they reach, and each of those once. */
export class Linker {
  private readonly references = new Map<Definitions, Map<string, string>>();

  constructor(
    /** Gives a definition its place in the whole: what refers to it, and what puts it there. */
    private readonly place: (name: string) => { $ref: string; define(schema: JsonSchema): void },
  ) {}

  link({ schema, definitions }: Embedded): JsonSchema {
    const references = this.references.get(definitions) ?? new Map<string, string>();
    this.references.set(definitions, references);
    const pending: (() => void)[] = [];
    const relink = (part: JsonSchema): JsonSchema =>
      mapSchema(part, (keywords) => {
        if (!keywords.$ref) return keywords;
        const name = nameIn(keywords.$ref);
        if (!references.has(name)) {
          const { $ref, define } = this.place(name);
          references.set(name, $ref);
          pending.push(() => define(relink(definitions.get(name) ?? true)));
        }
        return { ...keywords, $ref: references.get(name) };
      });
    const linked = relink(schema);
    for (const define of pending) define();
    return linked;
  }
}
