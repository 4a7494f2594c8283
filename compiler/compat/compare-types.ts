import { formatPath } from '../../runtime/data/json.js';
import { quote, shorten } from '../../runtime/data/words.js';
import type { Workflow } from '../model/project.js';
import type { Span } from '../model/source.js';
import type { Field, Primitive, Type } from '../model/type.js';
import type { Change } from './change.js';
import { schemaDifference, schemaMisfit } from './compare-schemas.js';
import { byName, type Declarations } from './uses.js';
import { typeText } from './write-model.js';

/**
 * What must hold of a type:
 * - `same`: it has gained optional fields at most.
 * - `takes`: it takes every value that it took, as an input or an event must.
 * - `holds`: the same, and not even a new optional field refuses a value that it held, as state must.
 * - `gives`: it gives only values that it could give before, but for fields that an old reader ignores.
 */
export type Demand = 'same' | 'holds' | 'takes' | 'gives';

interface Fault {
  readonly path: readonly string[];
  readonly text: string;
  readonly span: Span;
}

type Of<Kind extends Type['kind']> = Extract<Type, { kind: Kind }>;

const checkedStrings: readonly Primitive[] = ['date', 'datetime', 'duration', 'email', 'url', 'uuid'];

/** Compares types by their shape, so that renaming one or moving it to another file changes nothing. */
export class TypeComparison {
  /** The pairs that are being compared or were found to fit, which ends the descent into recursive types. */
  private readonly assumed = new Map<Type, Set<Type>>();
  private readonly trail: (readonly [Type, Type])[] = [];

  private readonly mayWiden: boolean;

  constructor(
    private readonly demand: Demand,
    private readonly before: Declarations,
    private readonly after: Declarations,
  ) {
    this.mayWiden = demand === 'takes' || demand === 'holds';
  }

  /** `subject` says whose type it is, and `span` is where to point if it is gone. */
  change(subject: string, before: Type | undefined, after: Type | undefined, span: Span): Change | undefined {
    const remedy = this.demand === 'takes' ? 'narrowed-type' : this.demand === 'holds' ? 'state-type' : 'type';
    if (!before) {
      return after && this.demand !== 'gives' ? { text: `${subject} was added`, span: after.span, remedy } : undefined;
    }
    if (!after) return { text: `${subject} was removed`, span, remedy };
    const fault = this.compare(before, after);
    if (!fault) return undefined;
    const place = fault.path.length > 0 ? `the field ${quote(formatPath(fault.path))} in ${subject}` : subject;
    return { text: `${place} ${fault.text}`, span: fault.span, remedy };
  }

  /** A workflow with no `input` is started with `null`. */
  inputChange(subject: string, before: Workflow, after: Workflow): Change | undefined {
    const { span } = after.name;
    if (!before.input && this.fits({ kind: 'primitive', name: 'null', span }, after.input)) return undefined;
    return this.change(subject, before.input, after.input, span);
  }

  fits(before: Type | undefined, after: Type | undefined): boolean {
    if (before && after) return !this.compare(before, after);
    return !before && (!after || this.demand === 'gives');
  }

  private compare(before: Type, after: Type): Fault | undefined {
    const partners = this.assumed.get(before) ?? new Set();
    if (partners.has(after)) return undefined;
    const mark = this.trail.length;
    this.assumed.set(before, partners.add(after));
    this.trail.push([before, after]);
    const fault = this.compareUnions(before, after);
    if (fault) for (const [one, other] of this.trail.splice(mark)) this.assumed.get(one)?.delete(other);
    return fault;
  }

  private compareUnions(before: Type, after: Type): Fault | undefined {
    const [had, has] = [membersOf(before, this.before), membersOf(after, this.after)];
    const [was, is] = [had[0], has[0]];
    if (was && is && had.length === 1 && has.length === 1) return this.compareMembers(was, is);

    const [lost, gained] = [without(had, has), without(has, had)];
    const fits = (one: Type, other: Type): boolean => !this.compare(one, other);
    const missing = this.demand !== 'gives' && lost.find((one) => !has.some((other) => fits(one, other)));
    const extra = !this.mayWiden && gained.find((other) => !had.some((one) => fits(one, other)));
    const culprit = missing || extra;
    if (!culprit) return undefined;

    const isCounterpart = (member: Type): boolean => member.kind === culprit.kind && !isAtom(member);
    const [[one, ...moreBefore], [other, ...moreAfter]] = [had.filter(isCounterpart), has.filter(isCounterpart)];
    if (one && other && moreBefore.length + moreAfter.length === 0) return this.compare(one, other);
    const text = `${missing ? 'can no longer be' : 'can now be'} ${shorten(this.nameOf(culprit))}`;
    return { path: [], text, span: missing ? after.span : culprit.span };
  }

  private compareMembers(before: Type, after: Type): Fault | undefined {
    if (before.kind === 'object' && after.kind === 'object') return this.compareFields(before, after);
    if (before.kind === 'array' && after.kind === 'array') return this.compare(before.item, after.item);
    if (before.kind === 'record' && after.kind === 'record') {
      return this.compareKeys(before.key, after.key) ?? this.compare(before.value, after.value);
    }
    if (before.kind === 'jsonSchema' && after.kind === 'jsonSchema') return this.compareSchemas(before, after);
    if (isAtom(before) && isAtom(after) && typeText(before) === typeText(after)) return undefined;
    if (this.mayWiden ? covers(after, before) : this.demand === 'gives' && covers(before, after)) return;
    return {
      path: [],
      text: `changed from ${shorten(typeText(before))} to ${shorten(typeText(after))}`,
      span: after.span,
    };
  }

  /** A record over an enum has every key, so one more is not a wider type. */
  private compareKeys(before: Type, after: Type): Fault | undefined {
    const asked = this.demand === 'gives' ? membersOf(before, this.before) : membersOf(after, this.after);
    if (asked.some((member) => member.kind === 'primitive')) return this.compare(before, after);
    return new TypeComparison('same', this.before, this.after).compare(before, after);
  }

  private compareFields(before: Of<'object'>, after: Of<'object'>): Fault | undefined {
    const [had, has] = [byName(before.fields), byName(after.fields)];
    for (const name of new Set([...had.keys(), ...has.keys()])) {
      const fault = this.compareField(had.get(name), has.get(name), after.span);
      if (fault) return { ...fault, path: [name, ...fault.path] };
    }
    return undefined;
  }

  private compareField(before: Field | undefined, after: Field | undefined, owner: Span): Fault | undefined {
    const fault = (text: string): Fault => ({ path: [], text, span: after?.name.span ?? owner });
    if (!before) return after?.optional || this.demand === 'gives' ? undefined : fault('is new and required');
    if (!after) return before.optional && this.demand === 'gives' ? undefined : fault('was removed');
    if (before.optional && !after.optional && this.demand !== 'gives') return fault('became required');
    if (!before.optional && after.optional && !this.mayWiden) return fault('became optional');
    return this.compare(before.type, after.type);
  }

  private compareSchemas(before: Of<'jsonSchema'>, after: Of<'jsonSchema'>): Fault | undefined {
    const path = this.mayWiden
      ? schemaMisfit(before.schema, after.schema, this.demand === 'holds' ? 'where closed' : 'anywhere')
      : this.demand === 'gives'
        ? schemaDifference(before.schema, after.schema) && schemaMisfit(after.schema, before.schema, 'anywhere')
        : schemaDifference(before.schema, after.schema);
    const place = path?.length ? ` at ${quote(path.join('/'))}` : '';
    return path && { path: [], text: `changed its $jsonSchema${place}`, span: after.span };
  }

  private nameOf(member: Type): string {
    const declared = [...this.before.types.values(), ...this.after.types.values()].find(({ type }) => type === member);
    return declared?.name.value ?? typeText(member);
  }
}

/** The alternatives of a type, with names looked up and unions flattened. */
export function membersOf(type: Type, declarations: Declarations): Type[] {
  const reached = new Set([type]);
  for (const one of reached) {
    const target = one.kind === 'reference' ? declarations.types.get(one.name)?.type : undefined;
    for (const member of one.kind === 'union' ? one.members : target ? [target] : []) reached.add(member);
  }
  return [...reached].filter((one) => one.kind !== 'reference' && one.kind !== 'union');
}

/** Drops the atoms that `others` has too, so that a long enum is not compared pair by pair. */
function without(members: readonly Type[], others: readonly Type[]): Type[] {
  const known = new Set(others.filter(isAtom).map(typeText));
  return members.filter((member) => !isAtom(member) || !known.has(typeText(member)));
}

function isAtom(type: Type): boolean {
  return type.kind === 'primitive' || type.kind === 'literal';
}

function covers(wide: Type, narrow: Type): boolean {
  if (wide.kind !== 'primitive') return false;
  if (wide.name === 'unknown') return true;
  if (narrow.kind === 'literal') {
    return wide.name === typeof narrow.value || (wide.name === 'integer' && Number.isInteger(narrow.value));
  }
  if (narrow.kind !== 'primitive') return false;
  return wide.name === 'string'
    ? checkedStrings.includes(narrow.name)
    : wide.name === 'number' && narrow.name === 'integer';
}
