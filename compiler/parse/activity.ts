import { invalidType, invalidValue } from '../model/invalid.js';
import type { ActivityDeclaration, Http, OAuth2 } from '../model/project.js';
import type { Entry, Value } from '../model/value.js';
import { withTextAsTyped } from './http-spelling.js';
import { parseQueueUse } from './queue.js';
import { entriesOf, nameOf, optional, type Reading } from './reading.js';
import { parseRetry } from './retry.js';
import { readShape } from './shape.js';
import { descriptionOf } from './step.js';
import { parseOptionalType } from './type.js';
import { parseEntries, parseText, parseValue } from './value.js';
import { tokenOf, toPlain, type YamlEntry, type YamlNode } from './yaml/node.js';

export function parseActivity({ key, value }: YamlEntry, reading: Reading): ActivityDeclaration {
  const shape = readShape(value, 'activity', reading);
  const unknown = shape.whole ? undefined : invalidType(key.span);
  return {
    name: tokenOf(key),
    ...optional('description', descriptionOf(shape)),
    ...optional('input', parseOptionalType(shape.get('input'), reading) ?? unknown),
    ...optional('output', parseOptionalType(shape.get('output'), reading) ?? unknown),
    ...optional(
      'retry',
      shape.read('retry', (node) => parseRetry(node, reading)),
    ),
    ...optional(
      'attemptTimeout',
      shape.read('attemptTimeout', (node) => parseValue(node, reading)),
    ),
    ...optional('progress', parseOptionalType(shape.get('progress'), reading) ?? unknown),
    ...optional(
      'silenceTimeout',
      shape.read('silenceTimeout', (node) => parseValue(node, reading)),
    ),
    ...optional(
      'queue',
      shape.read('queue', (node) => parseQueueUse(node, reading)),
    ),
    ...optional(
      'transactional',
      shape.read('transactional', (node) => (toPlain(node) === true ? { span: node.span } : undefined)),
    ),
    ...optional(
      'http',
      shape.read('http', (node) => parseHttp(node, reading)),
    ),
  };
}

const responseTypes = ['json', 'text'] as const;

function parseHttp(node: YamlNode, reading: Reading): Http {
  const shape = readShape(withTextAsTyped(node, reading), 'http', reading);
  const value = (given: YamlNode): Value => parseValue(given, reading);
  const entries = (given: YamlNode): Entry[] => parseEntries(given, reading);
  const isUnsure = !shape.whole || shape.get('method')?.kind === 'invalid';
  return {
    method: nameOf(shape.get('method'))?.value.toUpperCase() ?? (isUnsure ? 'POST' : 'GET'),
    url: shape.read('url', value) ?? invalidValue(node.span),
    ...optional(
      'origins',
      shape.read('origins', (given) => parseOrigins(given, reading)),
    ),
    ...optional('query', shape.read('query', entries)),
    ...optional('headers', shape.read('headers', entries)),
    ...optional('body', shape.read('body', value)),
    ...optional(
      'oauth2',
      shape.read('oauth2', (given) => parseOAuth2(given, reading)),
    ),
    ...optional(
      'responseType',
      responseTypes.find((type) => type === nameOf(shape.get('responseType'))?.value),
    ),
    ...optional(
      'responseCharset',
      shape.read('responseCharset', (given) => parseCharset(given, reading)),
    ),
    errors: entriesOf(shape.get('errors'), reading).flatMap(({ key, value: name }) => {
      const error = nameOf(name);
      if (/^[345]\d\d$/.test(key.text)) return error ? [{ status: Number(key.text), error }] : [];
      const expected = 'a status from 300 to 599';
      reading.report('wrong-value', key.span, { subject: 'a key of "errors"', expected, found: key.text });
      return [];
    }),
  };
}

/** One origin, or a list of them. */
function parseOrigins(node: YamlNode, reading: Reading): Value {
  const value = parseValue(node, reading);
  return node.kind === 'scalar' ? { kind: 'list', items: [value], span: node.span } : value;
}

function parseCharset(node: YamlNode, { report }: Reading): string | undefined {
  if (node.kind !== 'scalar') return undefined;
  try {
    return new TextDecoder(node.text).encoding;
  } catch {
    const expected = 'a charset, such as utf-8';
    report('wrong-value', node.span, { subject: '"responseCharset"', expected, found: node.text });
    return undefined;
  }
}

function parseOAuth2(node: YamlNode, reading: Reading): OAuth2 {
  const shape = readShape(node, 'oauth2', reading);
  const text = (given: YamlNode): Value =>
    given.kind === 'list'
      ? { kind: 'list', items: given.items.map(text), span: given.span }
      : parseText(given, reading);
  const required = (key: string): Value => shape.read(key, text) ?? invalidValue(node.span);
  const params = (given: YamlNode): Entry[] =>
    entriesOf(given, reading).map(({ key, value }) => ({ key: tokenOf(key), value: text(value) }));
  return {
    tokenUrl: required('tokenUrl'),
    clientId: required('clientId'),
    clientSecret: required('clientSecret'),
    ...optional('scope', shape.read('scope', text)),
    ...optional('params', shape.read('params', params)),
    clientAuth: nameOf(shape.get('clientAuth'))?.value === 'body' ? 'body' : 'basic',
  };
}
