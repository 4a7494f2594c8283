import { ts } from 'ts-morph';
import { expressionsOf } from '../../compat/uses.js';
import type { Workflow } from '../../model/project.js';
import { partsOf, type Type } from '../../model/type.js';
import { syntaxOf } from '../expressions/syntax.js';
import type { TypeTable } from './table.js';

/** The fields that the workflows test for, as in `'email' in input`. */
export function fieldsTestedIn(workflows: readonly Workflow[]): Set<string> {
  const expressions = workflows.flatMap(expressionsOf).filter(({ code }) => /\bin\b/.test(code));
  const tests = expressions
    .flatMap((expression) => syntaxOf(expression).nodes)
    .filter(ts.isBinaryExpression)
    .filter(({ operatorToken }) => operatorToken.kind === ts.SyntaxKind.InKeyword);
  return new Set(tests.flatMap(({ left }) => (ts.isStringLiteralLike(left) ? left.text : [])));
}

/** The members of unions that such a test rules out. It cannot if their type has room for other fields. */
export function membersRuledOut(roots: readonly Type[], tested: ReadonlySet<string>, table: TypeTable): Set<Type> {
  const found = new Set<Type>();
  const has = (type: Type, field: string): boolean =>
    type.kind === 'object' && type.fields.some(({ name }) => name.value === field);
  // A set is read to its end, so this also reaches what is added on the way.
  const reached = new Set(tested.size > 0 ? roots.map((type) => table.resolve(type)) : []);
  for (const type of reached) {
    for (const inner of partsOf(type)) reached.add(table.resolve(inner));
    const members = table.membersOf(type).map((member) => table.resolve(member));
    const telling = [...tested].filter((field) => members.some((member) => has(member, field)));
    for (const member of members) if (telling.some((field) => !has(member, field))) found.add(member);
  }
  return found;
}
