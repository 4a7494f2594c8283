import { Ajv, type ErrorObject } from 'ajv';
import { closest, quote, shorten } from '../../runtime/data/words.js';
import schema from '../../schemas/scenario.schema.json' with { type: 'json' };
import type { Report } from '../diagnostics/catalogue.js';
import { fieldOf, isEmpty, toPlain, type YamlNode } from '../parse/yaml/node.js';

const validate = new Ajv({ allErrors: true, verbose: true, strict: false }).compile(schema);

/** Holds a scenario against its schema, and gives whether it fits. */
export function checkShape(root: YamlNode, report: Report): boolean {
  if (validate(toPlain(root))) return true;
  const errors = (validate.errors ?? []).filter(({ keyword }) => keyword !== 'if');
  const misspelt = new Set(errors.filter(isUnknownKey).map((error) => error.instancePath));
  for (const error of errors) {
    // A key that is missing beside an unknown one is most likely that one.
    if (error.keyword !== 'required' || !misspelt.has(error.instancePath)) word(error, root, report);
  }
  return false;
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
    const meant = closest(key, keys);
    report('unknown-key', span, { key, owner, keys, ...(meant && { meant }) });
  } else if (error.keyword === 'required') {
    report('missing-key', node.span, { key: error.params.missingProperty, owner });
  } else {
    const last = names.at(-1) ?? '';
    const subject = /^\d+$/.test(last) ? `an item of ${quote(names.at(-2) ?? '')}` : quote(last);
    report('wrong-value', node.span, { subject, expected: title, found: describe(node) });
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
