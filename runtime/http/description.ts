import type { Contract, QueueDeclaration } from '../data/declarations.js';
import type { Diagram } from '../data/diagram.js';

/** JSON Schema 2020-12. Every `$ref` starts with `#/$defs/`, and leads into the `$defs` of its version. */
export type JsonSchema = boolean | { readonly [keyword: string]: unknown };

/** What generated `http.ts` holds for the API, its OpenAPI document and the console. */
export interface ApiDescription {
  readonly contracts: readonly Contract[];
  readonly queues?: readonly QueueDeclaration[] | undefined;
  /** Plain JSON, which `GET /api/workflows` serves. */
  readonly workflows: readonly WorkflowDescription[];
}

export interface WorkflowDescription {
  readonly name: string;
  /** The newest first. */
  readonly versions: readonly [VersionDescription, ...VersionDescription[]];
  /** The recovered definitions that share a number with one of `versions`, if there are any. */
  readonly recovered?: readonly VersionDescription[];
}

/** A schema is absent where the workflow declares no such thing. */
export interface VersionDescription {
  readonly version: number;
  readonly description?: string;
  readonly input?: JsonSchema;
  readonly output?: JsonSchema;
  readonly state?: JsonSchema;
  readonly events: readonly { readonly name: string; readonly payload?: JsonSchema; readonly isKeyed?: true }[];
  /** Absent where it declares none. */
  readonly requests?: readonly { readonly name: string; readonly input?: JsonSchema; readonly output?: JsonSchema }[];
  /** The named types that the schemas above refer to. */
  readonly $defs: Readonly<Record<string, JsonSchema>>;
  /** What the console draws. The API passes it on unread. */
  readonly diagram: Diagram;
}
