import { ts } from 'ts-morph';
import { quote } from '../../runtime/data/words.js';
import { syntaxOf } from '../emit/expressions/syntax.js';
import { TypeTable } from '../emit/types/table.js';
import { isInvalid } from '../model/invalid.js';
import type { Namespace, SearchField, Workflow } from '../model/project.js';
import { partsOf, type Type } from '../model/type.js';
import { expressionsIn } from '../model/walk.js';
import { kindOfField } from '../search/kind.js';
import { type Checking, notAnIdentifier } from './declarations.js';
import { Scope } from './scope.js';
import { checkValue } from './values.js';

const longestName = 64;
/** Each is a row of an index, which is written in the instance's own commits. */
const mostFields = 20;

export function checkSearch(workflow: Workflow, namespace: Namespace, checking: Checking): void {
  const { search, input, state } = workflow;
  if (!search) return;
  const scope = Scope.root(...(input ? ['input'] : []), ...(state.length > 0 ? ['state'] : []));
  const table = new TypeTable(namespace.types);
  const types = [input, ...state.map(({ type }) => type), ...namespace.types.map(({ type }) => type)];
  const areTypesSound = types.every((type) => !type || isSound(type, checking));
  for (const [index, field] of search.entries()) {
    const { value: name, span } = field.name;
    const help = notASearchName(name);
    if (help) checking.report('invalid-name', span, { what: 'a value of "search"', name, help });
    if (index === mostFields) {
      checking.report('needless-value', span, { message: `"search" may have at most ${mostFields} values` });
    }
    checkValue(field.value, scope, checking);
    const hasMistake = [field.value, ...expressionsIn(field.value)].some(
      (value) => isInvalid(value) || checking.repairs.changes(value),
    );
    if (hasMistake || !isQuick(field, checking) || !hasKind(field, workflow, table, areTypesSound, checking)) {
      checking.repairs.remove(field);
    }
  }
}

function notASearchName(name: string): string | undefined {
  if (name === '__proto__') return 'choose another name';
  return name.length > longestName ? `it may have at most ${longestName} characters` : notAnIdentifier(name);
}

function isSound(type: Type, checking: Checking): boolean {
  return !type.invalid && !checking.repairs.changes(type) && partsOf(type).every((part) => isSound(part, checking));
}

/** It is worked out where nothing can cut it off, as in a caller's `start()`. */
function isQuick({ name, value }: SearchField, { report }: Checking): boolean {
  const usesPattern = (node: ts.Node): boolean =>
    ts.isRegularExpressionLiteral(node) ||
    (ts.isCallExpression(node) &&
      ts.isPropertyAccessExpression(node.expression) &&
      /^(match|matchAll|search)$/.test(node.expression.name.text));
  const slow = expressionsIn(value).find((expression) => syntaxOf(expression).nodes.some(usesPattern));
  if (!slow) return true;
  report('wrong-value', slow.span, {
    subject: `${quote(name.value)} in "search"`,
    expected: 'quick to work out',
    found: 'made with a regular expression, which may take for ever',
    help: 'let a step "set" a field of "state" to it, and name that here',
  });
  return false;
}

function hasKind(
  field: SearchField,
  workflow: Workflow,
  table: TypeTable,
  mayReport: boolean,
  { report }: Checking,
): boolean {
  const kind = kindOfField(field, workflow, table);
  const subject = `${quote(field.name.value)} in "search"`;
  if (kind === 'a list' || kind === 'an object') {
    const help = kind === 'a list' ? 'pick one item, or its length' : 'pick one of its fields';
    report('wrong-value', field.value.span, {
      subject,
      expected: 'a string, a number, a boolean or a time',
      found: kind,
      help,
    });
    return false;
  }
  if (kind === 'unknown' && mayReport) {
    report('missing-value', field.value.span, {
      message: `${subject} needs its type, which does not follow from the expression`,
      help: `write ${field.name.value}: { type: string, value: … }, with string, number, boolean or datetime`,
    });
  }
  return kind !== 'unknown';
}
