import type { JsonSchema } from '../../../http/description.js';
import { toLocalInput } from '../format.js';
import { type Definitions, isConstant, isObject, type Shape, shapeOf } from './shape.js';

/** A value while it is being typed. The controls change it in place. */
export interface Draft {
  readonly key: number;
  readonly shape: Shape;
  /** What a single control holds. For a choice or a boolean that is JSON; for a union, the member's index. */
  text: string;
  /** An object's fields, a list's items, a record's entries or a union's one member. */
  parts: Part[];
  fault?: string;
}

export interface Part {
  name: string;
  readonly optional?: boolean;
  /** Absent for an optional group of controls that has not been added. */
  draft?: Draft;
}

let lastKey = 0;

export function isGroup({ kind }: Shape): boolean {
  return kind === 'object' || kind === 'list' || kind === 'record' || kind === 'union';
}

export function jsonDraft(value: unknown): Draft {
  return { key: ++lastKey, shape: { kind: 'json' }, text: JSON.stringify(value, null, 2) ?? '', parts: [] };
}

export class Drafter {
  constructor(readonly definitions: Definitions) {}

  shapeOf(schema: JsonSchema): Shape {
    return shapeOf(schema, this.definitions);
  }

  /**
   * Blank, or filled with `given`. A value that the controls could not hold whole is kept as JSON, so nothing is lost.
   * `open` names the blank types around this one, where a recursive type has to stop.
   */
  draft(schema: JsonSchema, given?: unknown, open: readonly string[] = []): Draft {
    const shape = this.shapeOf(schema);
    const value = given === undefined ? shape.initial : given;
    if (value === undefined ? open.includes(shape.name ?? '') : !this.holds(shape, value)) return jsonDraft(value);
    const inner = shape.name && (value === undefined || shape.kind === 'union') ? [...open, shape.name] : open;
    const draft: Draft = { key: ++lastKey, shape, text: '', parts: [] };
    switch (shape.kind) {
      case 'object': {
        const fields = new Map(Object.entries(value ?? {}));
        draft.parts = shape.properties.map(({ name, schema, optional }) => ({
          name,
          optional,
          draft: optional && !fields.has(name) ? this.absent(schema) : this.draft(schema, fields.get(name), inner),
        }));
        return draft;
      }
      case 'list':
      case 'record':
        draft.parts = Object.entries(value ?? {}).map(([name, item]) => ({
          name,
          draft: this.draft(shape.item, item),
        }));
        return draft;
      case 'union': {
        const index = shape.members.findIndex((member) => {
          const memberShape = this.shapeOf(member);
          return value === undefined ? !inner.includes(memberShape.name ?? '') : this.holds(memberShape, value);
        });
        const member = shape.members[index];
        if (member === undefined) return jsonDraft(value);
        return { ...draft, text: String(index), parts: [{ name: '', draft: this.draft(member, value, inner) }] };
      }
      default:
        return { ...draft, text: textOf(shape, value) };
    }
  }

  private absent(schema: JsonSchema): Draft | undefined {
    const shape = this.shapeOf(schema);
    return isGroup(shape) ? undefined : { key: ++lastKey, shape, text: '', parts: [] };
  }

  private holds(shape: Shape, value: unknown): boolean {
    switch (shape.kind) {
      case 'string':
        return typeof value === 'string' && holdsText(shape.format, value);
      case 'number':
      case 'integer':
        return typeof value === 'number';
      case 'boolean':
        return typeof value === 'boolean';
      case 'choice':
        return shape.options.some((option) => JSON.stringify(option) === JSON.stringify(value));
      case 'list':
        return Array.isArray(value);
      case 'record':
        return isObject(value);
      case 'object':
        return (
          isObject(value) &&
          Object.entries(value).every(([field, item]) => {
            const property = shape.properties.find(({ name }) => name === field);
            const own = property && this.shapeOf(property.schema);
            // Literals tell the members of a union apart.
            return own && (!isConstant(own) || this.holds(own, item));
          })
        );
      case 'union':
        return shape.members.some((member) => this.holds(this.shapeOf(member), value));
      case 'json':
        return true;
    }
  }
}

function holdsText(format: string | undefined, text: string): boolean {
  if (format === 'date') return !Number.isNaN(Date.parse(text)) && new Date(text).toISOString().slice(0, 10) === text;
  if (format === 'date-time') return Date.parse(toLocalInput(text)) === Date.parse(text);
  return /^[^\r\n]+$/.test(text);
}

function textOf(shape: Shape, value: unknown): string {
  if (isConstant(shape)) return JSON.stringify(shape.options[0]);
  if (value === undefined) return shape.kind === 'boolean' ? 'false' : '';
  if (shape.kind !== 'string') return JSON.stringify(value, null, shape.kind === 'json' ? 2 : 0);
  return shape.format === 'date-time' ? toLocalInput(String(value)) : String(value);
}
