import type { ts } from 'ts-morph';
import { startOf } from '../../check/http-url.js';
import { carriesInput, isMixed, operandsOf, sketch } from '../../check/url-operands.js';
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
  const { method, url, origins, query, headers, body, oauth2, responseType, responseCharset, errors } = http;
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
      responseCharset: responseCharset && stringLiteral(responseCharset),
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
function urlCode(url: Value, outer: Environment, subject: string, isHeld: boolean): Doc {
  const parts = url.kind === 'template' ? url.parts : url.kind === 'expression' ? [url] : [];
  const [first] = parts;
  const isBase = url.kind === 'expression' || isHeld || startOf(url) === 'fixed';
  const base = typeof first === 'object' && isBase ? first : undefined;
  const environment = base ? { ...outer, callsAround: encodersIn(base, sketch(parts.slice(1)), outer) } : outer;
  if (url.kind !== 'template') return slotCode(url, environment, subject);
  return templateCode(parts, environment, (part, code) => {
    if (part === base || isTrusted(part)) return code;
    // What the author has encoded is not encoded twice.
    const isEncoded = isCallOf(syntaxOf(part).root, 'encodeURIComponent', 'path');
    const encoded = isEncoded ? code : ['encodeURIComponent(`${', code, '}`)'];
    const index = parts.indexOf(part);
    const isWhole = isSegment(sketch(parts.slice(0, index)), sketch(parts.slice(index + 1)));
    return isWhole ? [outer.module.helper('wholeSegment'), '(', encoded, ')'] : encoded;
  });
}

/** For the values that the URL's first expression joins to its start. Only a frozen file has mixed ones. */
function encodersIn(base: Expression, rest: string, { module }: Environment): Map<ts.Node, string[]> {
  const operands = operandsOf(syntaxOf(base).root, '', rest).filter(
    (operand) => operand.before !== '' && !isMixed(operand),
  );
  return new Map(
    operands.map(({ node, before, after }) => {
      const encoders = carriesInput(node) ? ['encodeURIComponent', 'String'] : [];
      const isData = encoders.length > 0 || isCallOf(node, 'encodeURIComponent');
      return [node, isData && isSegment(before, after) ? [module.helper('wholeSegment'), ...encoders] : encoders];
    }),
  );
}

function isSegment(before: string, after: string): boolean {
  return /^[^?#]*\/$/.test(before) && /^(?:[/?#]|$)/.test(after);
}

/** It comes from the environment alone. */
function isTrusted(part: Expression): boolean {
  const { reads } = usageOfValues(part);
  return (reads.has('env') || reads.has('secret')) && !reads.has('input');
}
