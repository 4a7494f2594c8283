import type { ts } from 'ts-morph';
import { checkedStrings, formatOf } from '../../runtime/data/formats.js';
import type { Json } from '../../runtime/data/json.js';
import { quote } from '../../runtime/data/words.js';
import type { DeclaredType } from '../emit/origin.js';
import { validatorFor } from '../emit/types/build-time-validator.js';
import type { TypeTable } from '../emit/types/table.js';
import type { Type } from '../model/type.js';
import type { Scalar, Value } from '../model/value.js';
import type { Findings } from './findings.js';
import { subjectOf } from './misfit.js';

/** Checks the plain YAML in a value for what a type says beyond TypeScript: `integer`, `email`, a schema's `minimum`. */
export function checkLiterals(
  findings: Findings,
  node: ts.Node,
  whole: Value,
  { type, table }: DeclaredType,
  subject: string,
): void {
  const visit = (value: Value, written: Type, path: readonly (string | number)[]): void => {
    const report = (problem: string | undefined): void => {
      if (problem === undefined) return;
      const shown =
        value.kind !== 'literal'
          ? 'this value'
          : typeof value.value === 'string'
            ? quote(value.value)
            : String(value.value);
      findings.report(
        'invalid-literal',
        node,
        { subject: subjectOf({ subject, path }), value: shown, problem },
        value.span,
      );
    };
    const expected = declarationOf(written, table);
    const json = expected.kind === 'jsonSchema' ? plain(value) : undefined;
    if (expected.kind === 'jsonSchema' && json !== undefined) {
      report(validatorFor(expected.schema).problem(json));
      return;
    }
    const members = table.membersOf(expected).map((member) => table.resolve(member));
    const only = (...kinds: Type['kind'][]): Type | undefined => {
      const fitting = members.filter((member) => kinds.includes(member.kind));
      return fitting.length === 1 ? fitting[0] : undefined;
    };
    if (value.kind === 'literal') report(problemOf(value.value, members));
    const list = only('array');
    if (value.kind === 'list' && list?.kind === 'array') {
      for (const [index, item] of value.items.entries()) visit(item, list.item, [...path, index]);
    }
    const owner = only('object', 'record');
    if (value.kind !== 'map' || !owner) return;
    const fields = new Map(owner.kind === 'object' ? owner.fields.map((field) => [field.name.value, field.type]) : []);
    for (const entry of value.entries) {
      const field = owner.kind === 'record' ? owner.value : fields.get(entry.key.value);
      if (field) visit(entry.value, field, [...path, entry.key.value]);
    }
  };
  visit(whole, type, []);
}

/** The type past its names, with a JSON Schema left whole. */
function declarationOf(type: Type, table: TypeTable, followed = new Set<Type>()): Type {
  const declared = type.kind === 'reference' && !followed.has(type) ? table.find(type.name)?.type : undefined;
  return declared ? declarationOf(declared, table, followed.add(type)) : type;
}

/** TypeScript has accepted the value, so only the members that are narrower than it knows can refuse it. */
function problemOf(value: Scalar, members: readonly Type[]): string | undefined {
  const wanted: string[] = [];
  for (const member of members) {
    if (member.kind === 'literal' && member.value === value) return undefined;
    if (member.kind !== 'primitive') continue;
    if (member.name === 'unknown' || member.name === typeof value) return undefined;
    const checked = checkedStrings.get(formatOf(member.name));
    if (member.name === 'integer' && typeof value === 'number') {
      if (Number.isInteger(value)) return undefined;
      wanted.push('an integer');
    } else if (checked && typeof value === 'string') {
      if (checked.test(value)) return undefined;
      wanted.push(checked.description);
    }
  }
  return wanted.length > 0 ? `it must be ${wanted.join(', or ')}` : undefined;
}

/** The value as JSON, unless it holds an expression. */
function plain(value: Value): Json | undefined {
  if (value.kind === 'literal') return value.value;
  if (value.kind !== 'list' && value.kind !== 'map') return undefined;
  const entries =
    value.kind === 'list'
      ? [...value.items.entries()]
      : value.entries.map((entry) => [entry.key.value, entry.value] as const);
  const parts = entries.flatMap(([key, part]) => {
    const json = plain(part);
    return json === undefined ? [] : [[key, json] as const];
  });
  if (parts.length < entries.length) return undefined;
  return value.kind === 'list' ? parts.map(([, json]) => json) : Object.fromEntries(parts);
}
