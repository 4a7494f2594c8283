import type { StepChecker } from '../../check/step-checker.js';
import { block as braces, type Doc, indent, lines, mark, newline, parenthesized } from '../../emit/printer/doc.js';
import { literal } from '../../emit/printer/literals.js';
import type { Block } from '../../emit/steps/block.js';
import type { StepWriter } from '../../emit/steps/step-writer.js';
import { show } from '../../graph/labels.js';
import type { Case, Step } from '../../model/step.js';
import type { Value } from '../../model/value.js';
import type { StepReader } from '../../parse/step-reader.js';
import type { YamlNode, YamlScalar } from '../../parse/yaml/node.js';
import { losesSpelling } from '../../parse/yaml/spelling.js';
import type { StepDefinition } from '../definition.js';
import * as field from '../fields.js';
import { working } from '../modifiers.js';

export interface Switch {
  readonly kind: 'switch';
  readonly value: Value;
  readonly cases: readonly Case[];
  readonly else?: readonly Step[];
}

const cases: field.RequiredField<readonly Case[]> = {
  key: 'cases',
  description: 'Value → steps. Without `else`, the cases must cover the type.',
  schema: field.namedListsSchema('values'),
  isRequired: true,
  isReadable: areReadable,
  parse: (node, reader) =>
    (node.kind === 'map' ? node.entries : []).map(({ key, value }) => ({
      match: { value: key.value, span: key.span },
      steps: reader.steps(value),
    })),
  part: (held) => ({
    is: 'lists',
    lists: held.map(({ match, steps }) => ({ name: match.value, span: match.span, steps })),
  }),
  lists: field.namedLists('a case of a "switch"'),
};

export const switchStep: StepDefinition<Switch> = {
  kind: 'switch',
  parse: {
    description: 'The value that chooses one of `cases`.',
    fields: {
      value: field.value('switch', {}, { check: checkSubject, narrows: true }),
      cases,
      else: field.optional(field.steps('else', 'an "else"'), 'For `switch`, the steps for when no case matches.'),
    },
    modifiers: working,
    isAllowedInHandler: false,
  },
  scope: { is: 'closed' },
  flow: {
    is: 'choice',
    subject: ({ value }) => value,
    paths: (step) => [
      ...step.cases.map(({ match, steps }) => ({
        label: String(match.value).trim() || '""',
        match: match.value,
        steps,
      })),
      ...(step.else ? [{ label: 'else', steps: step.else }] : []),
    ],
    mustMatch: (step) => !step.else,
  },
  references: (step) => ({ words: step.cases.map(({ match }) => String(match.value)) }),
  check: () => true,
  compare: { editable: {} },
  emit: { write },
  draw: {
    look: { caption: 'Switch', icon: 'diamond', family: 'choice', shape: 'decision' },
    texts: ({ value }) => ({ label: show(value) }),
  },
};

function areReadable(node: YamlNode, reader: StepReader): boolean {
  if (node.kind !== 'map') return false;
  const keys = node.entries.map(({ key }) => key);
  const rest = keys.find((key) => key.source === 'else');
  if (rest && !reader.has('else')) {
    const help = 'indent it as far as "cases"; for the text itself, put it in quotes';
    reader.report('misplaced-key', rest.span, { key: 'else', place: 'among the "cases"', help });
    return false;
  }
  return keys.every((key) => reader.isExact(key)) && areDistinct(keys, reader);
}

/** Cases keep their YAML types, so `1.1` and `1.10` would be one. */
function areDistinct(keys: readonly YamlScalar[], reader: StepReader): boolean {
  const seen = new Map<unknown, YamlScalar>();
  for (const key of keys) {
    const first = seen.get(key.value);
    seen.set(key.value, key);
    if (!first) continue;
    const respelt = losesSpelling(key) ? key : first;
    reader.report('lost-spelling', respelt.span, respelt);
    return false;
  }
  return true;
}

function checkSubject(value: Value, checker: StepChecker): void {
  const text = value.kind === 'literal' ? String(value.value) : '';
  const isBare = checker.isVisible(text.split('.')[0] ?? '');
  if (!isBare && value.kind !== 'list' && value.kind !== 'map') {
    checker.value(value);
    return;
  }
  checker.report('wrong-value', value.span, {
    subject: '"switch"',
    expected: 'an expression',
    found: isBare ? `the text "${text}"` : `a ${value.kind}`,
    help: `write "switch: \${ ${text || 'value'} }", with "cases" beside it`,
  });
  checker.repairs.poison(value);
}

function write(step: Switch, writer: StepWriter): void {
  const { block } = writer;
  writer.enter();
  const value = writer.expression(step.value, { kind: 'switch', cases: step.cases, hasElse: step.else !== undefined });
  if (!step.else) writer.expectEnum(step.value);
  let unmatched = block.facts;
  const clauses = step.cases.map(({ match, steps }, index) => {
    const { yes, no } = block.test(step.value, unmatched);
    // With no `else` the cases cover the type, so the last is simply what the others leave.
    const isLeftOver = !step.else && index > 0 && index === step.cases.length - 1;
    const body = writer.scoped(block.nest(isLeftOver ? unmatched : yes, { inSwitch: true }), steps);
    unmatched = no;
    return { label: ['case ', mark({ kind: 'case', token: match }, literal(match.value)), ':'], body };
  });
  const rest = writer.scoped(block.nest(unmatched, { inSwitch: true }), step.else ?? []);
  if (!step.else) rest.close('throw $.unreachable();');

  const code = clauses.map(({ label, body }) => clause(label, body, body.isOpen));
  const last = rest.statements.length > 0 ? [clause('default:', rest, false)] : [];
  block.add('switch ', parenthesized(value), ' ', braces([...code, ...last]));
  block.continueFrom(...clauses.map(({ body }) => body.exitFacts()), rest.exitFacts());
}

function clause(label: Doc, body: Block, needsBreak: boolean): Doc {
  const statements = needsBreak ? [...body.statements, 'break;'] : body.statements;
  return body.scope.own.size > 0 ? [label, ' ', braces(statements)] : [label, indent(newline, lines(statements))];
}
