import type { Http, OAuth2 } from '../../model/project.js';
import type { Entry, Expression, Value } from '../../model/value.js';
import { valuesOfHttp } from '../../model/walk.js';
import type { Environment } from '../expressions/environment.js';
import { isCallOf, syntaxOf } from '../expressions/syntax.js';
import { slotCode, templateCode, valueCode } from '../expressions/value-code.js';
import { usageOfValues } from '../flow/usage.js';
import { type Doc, object } from '../printer/doc.js';
import { json, key, properties, stringLiteral } from '../printer/literals.js';
import { credentialsOf, variablesOf } from './http-credentials.js';

/** The `HttpDeclaration` of an activity. */
export function httpCode(http: Http, environmentFor: (values: readonly Value[]) => Environment): Doc {
  const { method, url, origins, query, headers, body, oauth2, responseType, errors } = http;
  const values = valuesOfHttp(http);
  const outer = environmentFor(values);
  const environment: Environment = {
    ...outer,
    codeOf: (name) => (name === 'path' ? outer.module.helper('encodePath') : outer.codeOf(name)),
  };
  const request = properties({
    method: stringLiteral(method),
    url: urlCode(url, environment, 'the url', origins !== undefined),
    origins: origins && slotCode(origins, environment, '"origins"'),
    query: fieldsCode(query, environment, 'query parameter'),
    headers: fieldsCode(headers, environment, 'header'),
    body: body && valueCode(body, environment),
    oauth2: oauth2 && oauth2Code(oauth2, environment),
  });
  const credentials = credentialsOf(http);
  return object(
    properties({
      env: json(variablesOf(http)),
      credentials: credentials.length > 0 && json(credentials),
      request: [`(${parametersOf(values)}) => (`, object(request), ')'],
      responseType: responseType && stringLiteral(responseType),
      errors:
        errors.length > 0 && object(errors.map(({ status, error }) => `${status}: ${stringLiteral(error.value)}`)),
    }),
  );
}

function parametersOf(values: readonly Value[]): string {
  const { reads } = usageOfValues(...values);
  const names = ['input', 'env', 'secret'];
  const needed = names.slice(0, names.findLastIndex((name) => reads.has(name)) + 1);
  return needed.map((name) => (reads.has(name) ? name : `_${name}`)).join(', ');
}

function oauth2Code(oauth2: OAuth2, environment: Environment): Doc {
  const { tokenUrl, clientId, clientSecret, scope, params, clientAuth } = oauth2;
  return object(
    properties({
      tokenUrl: urlCode(tokenUrl, environment, 'the tokenUrl', false),
      clientId: slotCode(clientId, environment, 'the clientId'),
      clientSecret: slotCode(clientSecret, environment, 'the clientSecret'),
      scope: scope && slotCode(scope, environment, 'the scope'),
      params: fieldsCode(params, environment, 'parameter'),
      clientAuth: clientAuth === 'body' && stringLiteral(clientAuth),
    }),
  );
}

function fieldsCode(entries: readonly Entry[] | undefined, environment: Environment, what: string): Doc | undefined {
  const place = { role: { kind: 'parameter', what } } as const;
  return (
    entries && object(entries.map((entry) => [key(entry.key.value), ': ', valueCode(entry.value, environment, place)]))
  );
}

/** A URL that `isHeld` to some origins may start with any value. */
function urlCode(url: Value, environment: Environment, subject: string, isHeld: boolean): Doc {
  if (url.kind !== 'template') return slotCode(url, environment, subject);
  return templateCode(url.parts, environment, (part, code) =>
    (isHeld && part === url.parts[0]) || isEncoded(part) ? code : ['encodeURIComponent(`${', code, '}`)'],
  );
}

/** What comes from the environment alone is trusted, and what the author has encoded is not encoded twice. */
function isEncoded(part: Expression): boolean {
  const { reads } = usageOfValues(part);
  const isTrusted = (reads.has('env') || reads.has('secret')) && !reads.has('input');
  return isTrusted || isCallOf(syntaxOf(part).root, 'encodeURIComponent', 'path');
}
