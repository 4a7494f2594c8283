import { suggestsText } from '../../runtime/data/digits.js';
import { callsOf, declarationsOf } from '../compat/uses.js';
import type { Report } from '../diagnostics/catalogue.js';
import { TypeTable } from '../emit/types/table.js';
import type { Namespace, Workflow } from '../model/project.js';
import type { Type } from '../model/type.js';
import { fieldOf, type YamlNode, type YamlScalar } from '../parse/yaml/node.js';
import { losesSpelling } from '../parse/yaml/spelling.js';
import { entriesOf, itemsOf } from './nodes.js';

/** Reports the data of a scenario that YAML would change from the text that was meant, as the build does for a step's. */
export function checkSpelling(root: YamlNode, namespace: Namespace, report: Report): void {
  const table = new TypeTable(namespace.types);
  /** With no type, any value may stand there. */
  const check = (node: YamlNode | undefined, ...types: (Type | undefined)[]): void => {
    const members = types.flatMap((type) => (type ? table.membersOf(type) : [])).map((type) => table.resolve(type));
    if (node?.kind === 'scalar' && isDoubtful(node, members)) report('lost-spelling', node.span, node);
    for (const item of itemsOf(node))
      check(item, ...members.map((type) => (type.kind === 'array' ? type.item : undefined)));
    for (const { key, value } of entriesOf(node)) check(value, ...members.map((type) => fieldType(type, key.text)));
  };

  const { workflows, activities, errors } = namespace;
  const tested = named(workflows, fieldOf(root, 'test'));
  const events = workflows.flatMap((workflow) => workflow.events);
  const checkExpectation = (expect: YamlNode | undefined): void => {
    check(fieldOf(expect, 'output'), tested?.output);
    check(fieldOf(fieldOf(expect, 'error'), 'data'), named(errors, fieldOf(fieldOf(expect, 'error'), 'name'))?.data);
    for (const { key, value } of entriesOf(fieldOf(expect, 'state')))
      check(value, named(tested?.state ?? [], key)?.type);
    for (const { key, value } of itemsOf(fieldOf(expect, 'calls')).flatMap(entriesOf)) {
      check(value, named(activities, key)?.input);
    }
  };

  for (const owner of [root, ...itemsOf(fieldOf(root, 'cases'))]) {
    check(fieldOf(owner, 'input'), tested?.input);
    checkExpectation(fieldOf(owner, 'expect'));
    for (const { key, value } of entriesOf(fieldOf(owner, 'mocks'))) {
      for (const answer of value.kind === 'list' ? value.items : [value]) {
        check(fieldOf(answer, 'when'), named(activities, key)?.input);
        for (const progress of [fieldOf(answer, 'whenProgress'), ...fieldsOf(fieldOf(answer, 'reports'), 'value')]) {
          check(progress, named(activities, key)?.progress);
        }
        check(fieldOf(answer, 'returns'), named(activities, key)?.output);
        check(fieldOf(answer, 'data'), named(errors, fieldOf(answer, 'throws'))?.data);
      }
    }
    for (const line of itemsOf(fieldOf(owner, 'script'))) {
      const name = fieldOf(line, 'raise') ?? fieldOf(line, 'ask') ?? fieldOf(line, 'publish');
      const owner = fieldOf(line, 'instance') ? undefined : (named(workflows, fieldOf(line, 'workflow')) ?? tested);
      const event = named(owner?.events ?? [], name) ?? named(events, name);
      const error = fieldOf(line, 'error');
      check(fieldOf(line, 'reply'), event?.reply?.output);
      check(fieldOf(error, 'data') ?? fieldOf(line, 'data'), named(errors, fieldOf(error, 'name') ?? error)?.data);
      const started = named(workflows, fieldOf(line, 'start'));
      check(
        fieldOf(line, 'with'),
        event?.payload,
        started?.input,
        ...(owner ? typesOfAction(line, owner, namespace) : []),
      );
      checkExpectation(fieldOf(line, 'expect'));
    }
  }
}

/** What the `with` of a `supply` or a `restart` may be. */
function typesOfAction(line: YamlNode, workflow: Workflow, namespace: Namespace): (Type | undefined)[] {
  const [action, step] = [fieldOf(line, 'action'), fieldOf(line, 'step')];
  if (action?.kind !== 'scalar') return [];
  if (action.text === 'restart') return [workflow.input];
  const calls = callsOf({ workflow, declarations: declarationsOf(namespace) });
  const meant = step?.kind === 'scalar' ? calls.get(step.text) : undefined;
  return (meant ? [meant] : [...calls.values()]).map(({ output }) => output);
}

function isDoubtful(scalar: YamlScalar, members: readonly Type[]): boolean {
  if (!losesSpelling(scalar)) return false;
  const kinds = members.length > 0 ? members.map(kindOf) : ['unknown'];
  const takes = (kind: string): boolean => kinds.includes(kind) || kinds.includes('unknown');
  return takes('string') && (suggestsText(scalar.text) || !takes(scalar.value === null ? 'null' : typeof scalar.value));
}

function kindOf(type: Type): string {
  if (type.kind === 'literal') return type.value === null ? 'null' : typeof type.value;
  if (type.kind !== 'primitive') return type.kind;
  if (type.name === 'integer') return 'number';
  return ['number', 'boolean', 'null', 'unknown'].includes(type.name) ? type.name : 'string';
}

function fieldType(owner: Type, name: string): Type | undefined {
  if (owner.kind === 'record') return owner.value;
  return owner.kind === 'object' ? owner.fields.find((field) => field.name.value === name)?.type : undefined;
}

function named<Declared extends { readonly name: { readonly value: string } }>(
  declarations: readonly Declared[],
  node: YamlNode | undefined,
): Declared | undefined {
  return declarations.find(({ name }) => node?.kind === 'scalar' && name.value === node.text);
}

const fieldsOf = (list: YamlNode | undefined, key: string) => itemsOf(list).map((item) => fieldOf(item, key));
