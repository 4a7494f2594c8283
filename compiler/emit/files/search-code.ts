import { createHash } from 'node:crypto';
import type { SearchKind } from '../../../runtime/data/search.js';
import { writeValue } from '../../compat/write-model.js';
import type { SearchField, Workflow } from '../../model/project.js';
import { expressionsIn } from '../../model/walk.js';
import { kindOfField } from '../../search/kind.js';
import type { Environment } from '../expressions/environment.js';
import { syntaxOf } from '../expressions/syntax.js';
import { asArrowBody, valueCode } from '../expressions/value-code.js';
import { type Doc, object, tallObject } from '../printer/doc.js';
import { fieldName, properties, property, stringLiteral } from '../printer/literals.js';
import type { Unit } from '../unit.js';

const comparedWith: Record<SearchKind, string> = {
  string: 'string',
  number: 'number',
  boolean: 'boolean',
  time: 'string | globalThis.Date',
};

function fieldsOf(workflow: Workflow, unit: Unit): (SearchField & { kind: SearchKind })[] {
  const fields = unit.isFrozen ? [] : (workflow.search ?? []);
  return fields.map((field) => ({ ...field, kind: kindOfField(field, workflow, unit.types.table) as SearchKind }));
}

/** The `search` of a signature. `types` are those of `input` and `state`. */
export function searchCode(
  workflow: Workflow,
  unit: Unit,
  given: Environment,
  types: readonly [Doc, Doc],
): Doc | undefined {
  const fields = fieldsOf(workflow, unit);
  if (fields.length === 0) return undefined;
  const environment = { ...given, codeOf: (name: string) => (name === 'input' || name === 'state' ? name : undefined) };
  const entries = fields.map(({ name, kind, value }) => {
    const reads = expressionsIn(value).flatMap((expression) => [...syntaxOf(expression).free].map(({ text }) => text));
    const parameters = reads.includes('state')
      ? `${reads.includes('input') ? 'input' : '_'}, state`
      : reads.includes('input')
        ? 'input'
        : '';
    const role = { kind: 'slot', subject: `"${name.value}" in "search"`, mayBeAbsent: true } as const;
    const code = [`(${parameters}) => `, asArrowBody(value, valueCode(value, environment, { role }))];
    return property(name.value, object(properties({ kind: stringLiteral(kind), value: code })));
  });
  const written = fields.map(({ name, kind, value }) => JSON.stringify([name.value, kind, writeValue(value)]));
  const id = createHash('sha256').update(written.sort().join('\n')).digest('hex').slice(0, 12);
  const typeArguments = ['<', types[0], ', ', types[1], '>'];
  return [given.module.helper('search'), typeArguments, '(', stringLiteral(id), ', ', tallObject(entries), ')'];
}

/** For a client's types: what each value may be compared with. */
export function searchTypes(workflow: Workflow, unit: Unit): Doc[] {
  return fieldsOf(workflow, unit).map(({ name, kind }) => [fieldName(name.value), ': ', comparedWith[kind]]);
}
