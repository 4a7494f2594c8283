import type { Http } from '../../model/project.js';
import type { Entry, Expression, Value } from '../../model/value.js';
import { expressionsIn } from '../../model/walk.js';
import type { Environment } from '../expressions/environment.js';
import { referencesIn } from '../expressions/references.js';
import { isCallOf, syntaxOf } from '../expressions/syntax.js';
import { slotCode, templateCode, valueCode } from '../expressions/value-code.js';
import { usageOfValues } from '../flow/usage.js';
import { type Doc, object } from '../printer/doc.js';
import { json, key, properties, stringLiteral } from '../printer/literals.js';

/** The `HttpDeclaration` of an activity. */
export function httpCode(http: Http, environmentFor: (values: readonly Value[]) => Environment): Doc {
  const { method, url, query, headers, body, errors } = http;
  const values = [url, ...[...(query ?? []), ...(headers ?? [])].map((entry) => entry.value), ...(body ? [body] : [])];
  const environment = environmentFor(values);
  const variables = values
    .flatMap(expressionsIn)
    .flatMap(referencesIn)
    .flatMap(({ root, path }) => (root === 'env' && path[0] ? [path[0].name] : []));
  const fields = (entries: readonly Entry[] | undefined, what: string): Doc | undefined =>
    entries &&
    object(
      entries.map((entry) => [
        key(entry.key.value),
        ': ',
        valueCode(entry.value, environment, { role: { kind: 'parameter', what } }),
      ]),
    );

  const input = usageOfValues(...values).reads.has('input') ? 'input' : '';
  const parameters = variables.length > 0 ? `${input || '_input'}, env` : input;
  const request = properties({
    method: stringLiteral(method),
    url:
      url.kind === 'template' ? templateCode(url.parts, environment, encoded) : slotCode(url, environment, 'the url'),
    query: fields(query, 'query parameter'),
    headers: fields(headers, 'header'),
    body: body && valueCode(body, environment),
  });
  return object(
    properties({
      env: json([...new Set(variables)]),
      request: [`(${parameters}) => (`, object(request), ')'],
      errors:
        errors.length > 0 && object(errors.map(({ status, error }) => `${status}: ${stringLiteral(error.value)}`)),
    }),
  );
}

/** What comes from the environment alone is trusted, and what the author has encoded is not encoded twice. */
function encoded(part: Expression, code: Doc): Doc {
  const { reads } = usageOfValues(part);
  const isReady = (reads.has('env') && !reads.has('input')) || isCallOf(syntaxOf(part).root, 'encodeURIComponent');
  return isReady ? code : ['encodeURIComponent(`${', code, '}`)'];
}
