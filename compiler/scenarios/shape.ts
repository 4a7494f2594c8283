import { Ajv, type ErrorObject } from 'ajv';
import { closest, quote, shorten } from '../../runtime/data/words.js';
import schema from '../../schemas/scenario.schema.json' with { type: 'json' };
import type { Report } from '../diagnostics/catalogue.js';
import { synonyms } from '../parse/synonyms.js';
import { fieldOf, isEmpty, toPlain, type YamlNode } from '../parse/yaml/node.js';
import { entriesOf, itemsOf } from './nodes.js';

const validate = new Ajv({ allErrors: true, verbose: true, strict: false }).compile(schema);

const lineOwner = schema.definitions.line.$comment;

/** For keys of a line, what people write in their place. */
const lineSynonyms = Object.entries({
  with: synonyms.get('with') ?? [],
  ask: ['request', 'update', 'query'],
  reply: ['output', 'returns', 'result', 'response', 'answer', 'replies', 'replied', 'expectReply'],
  error: ['throws', 'fails', 'expectError'],
  refused: ['timedOut', 'timesOut', 'rejects'],
  deliveredTo: ['to'],
  keep: ['ttl'],
  action: ['retry', 'supply', 'giveUp', 'restart'],
});

/** What a line of each kind expects of its own call with. */
const ownExpectations = Object.entries({ ask: '"reply" or "error"', publish: '"delivered" or "deliveredTo"' });

/** Holds a scenario against its schema, and gives whether it fits. */
export function checkShape(root: YamlNode, report: Report): boolean {
  const misplaced = checkOwnExpectations(root, report);
  if (validate(toPlain(root))) return misplaced.length === 0;
  const errors = (validate.errors ?? []).filter(
    ({ keyword, instancePath }) => keyword !== 'if' && !misplaced.some((path) => instancePath.startsWith(path)),
  );
  const misspelt = new Set(errors.filter(isUnknownKey).map((error) => error.instancePath));
  for (const error of errors) {
    // A key that is missing beside an unknown one is most likely that one.
    if (error.keyword !== 'required' || !misspelt.has(error.instancePath)) word(error, root, report);
  }
  return false;
}

/** Gives the path of each `expect` that is meant for its line's call, and so is not to be read as one of an instance. */
function checkOwnExpectations(root: YamlNode, report: Report): string[] {
  const paths: string[] = [];
  for (const [number, scenario] of itemsOf(fieldOf(root, 'cases')).entries()) {
    for (const [index, line] of itemsOf(fieldOf(scenario, 'script')).entries()) {
      const key = entriesOf(line).find(({ key }) => key.text === 'expect')?.key;
      const [kind, keys] = ownExpectations.find(([kind]) => fieldOf(line, kind)) ?? [];
      if (!key || !kind) continue;
      const help = `write ${keys} on the line itself; to check the instance, give "expect" a line of its own`;
      report('misplaced-key', key.span, { key: key.text, place: `beside "${kind}"`, help });
      paths.push(`/cases/${number}/script/${index}/expect`);
    }
  }
  return paths;
}

function isUnknownKey(error: ErrorObject): boolean {
  return error.keyword === 'additionalProperties';
}

function word(error: ErrorObject, root: YamlNode, report: Report): void {
  const path = error.instancePath.split('/').slice(1);
  const names = path.map((part) => part.replaceAll('~1', '/').replaceAll('~0', '~'));
  const node = names.reduce(childOf, root);
  const { $comment: owner = '', title = '', properties = {} } = error.parentSchema ?? {};
  if (node.kind === 'invalid') return;

  if (isUnknownKey(error) && node.kind === 'map') {
    const key: string = error.params.additionalProperty;
    const span = node.entries.find((entry) => entry.key.text === key)?.key.span ?? node.span;
    const keys = Object.keys(properties);
    const [synonym] = (owner === lineOwner && lineSynonyms.find(([, words]) => words.includes(key))) || [];
    // What an action is given is no expectation, whatever it is called.
    const meant = synonym === 'reply' && fieldOf(node, 'action') ? 'with' : (synonym ?? closest(key, keys));
    report('unknown-key', span, { key, owner, keys, ...(meant && { meant }) });
  } else if (error.keyword === 'required') {
    report('missing-key', node.span, { key: error.params.missingProperty, owner });
  } else {
    const last = names.at(-1) ?? '';
    const subject = /^\d+$/.test(last) ? `an item of ${quote(names.at(-2) ?? '')}` : quote(last);
    const isOfAsk = last === 'refused' && fieldOf(names.slice(0, -1).reduce(childOf, root), 'ask');
    const help = isOfAsk ? 'for an error that the workflow replies or fails with, write "error"' : undefined;
    report('wrong-value', node.span, { subject, expected: title, found: describe(node), help });
  }
}

function childOf(node: YamlNode, name: string): YamlNode {
  return (node.kind === 'list' ? node.items[Number(name)] : fieldOf(node, name)) ?? node;
}

function describe(node: YamlNode): string {
  if (node.kind === 'scalar') return isEmpty(node) ? 'empty' : shorten(node.source);
  const size = node.kind === 'map' ? node.entries.length : node.kind === 'list' ? node.items.length : 0;
  return size === 0 ? 'empty' : `a ${node.kind}`;
}
