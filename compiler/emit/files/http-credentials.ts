import { ts } from 'ts-morph';
import { isCredentialName, leadsToCredential, wordsOf } from '../../../runtime/data/credential-name.js';
import type { Http } from '../../model/project.js';
import type { Entry, Expression, Value } from '../../model/value.js';
import { expressionsIn, valuesOfHttp } from '../../model/walk.js';
import { rangeOf } from '../../parse/expression.js';
import { referenceAt } from '../expressions/references.js';
import { syntaxOf } from '../expressions/syntax.js';
import { usageOfValues } from '../flow/usage.js';

interface Read {
  readonly root: string;
  readonly name: string;
  readonly node: ts.Node;
}

/** The environment variables that a request reads, as `env.NAME` or `secret.NAME`. */
export function variablesOf(http: Http): string[] {
  const reads = valuesOfHttp(http).flatMap(expressionsIn).flatMap(readsIn);
  return [...new Set(reads.map(({ name }) => name))];
}

/** The `env.NAME`s that are named like a credential, or stand where one goes. */
export function credentialsOf(http: Http): string[] {
  const { url, query = [], headers = [], body, oauth2 } = http;
  const reads = valuesOfHttp(http).flatMap(expressionsIn).flatMap(readsIn);
  // Whoever has the URL of a webhook may post to it.
  const hooks = url.kind === 'expression' ? readsIn(url).filter(({ name }) => wordsOf(name).some(isHook)) : [];
  const found = [
    ...reads.filter(({ root, name }) => root === 'secret' || isCredentialName(name)),
    ...hooks,
    ...inValue(url, false),
    ...inEntries([...query, ...headers, ...(oauth2?.params ?? [])], false, true),
    ...(body?.kind === 'map' ? inEntries(body.entries, false, true) : body ? inValue(body, false) : []),
    ...(oauth2 ? [...inValue(oauth2.tokenUrl, false), ...inValue(oauth2.clientSecret, true)] : []),
  ];
  const names = new Set(found.map(({ name }) => name));
  return [...new Set(reads.flatMap(({ root, name }) => (root === 'env' && names.has(name) ? name : [])))];
}

function isHook(word: string): boolean {
  return word === 'webhook' || word === 'hook';
}

function inEntries(entries: readonly Entry[], isInsideCredential: boolean, isTop = false): Read[] {
  return entries.flatMap(({ key, value }) => {
    // Deep in a body, or joined to data, "key" names a tag or a file.
    const isLabel = /^key$/i.test(key.value) && (!isTop || usageOfValues(value).reads.has('input'));
    return inValue(value, isLabel ? isInsideCredential : isCredentialName(key.value, isInsideCredential));
  });
}

function inValue(value: Value, isCredential: boolean): Read[] {
  if (value.kind === 'literal') return [];
  if (value.kind === 'map') return inEntries(value.entries, isCredential);
  if (value.kind === 'list') return value.items.flatMap((item) => inValue(item, isCredential));
  const parts = value.kind === 'template' ? value.parts : [value];
  const texts = parts.map((part) => (typeof part === 'string' ? part : 'x'));
  return parts.flatMap((part, index) => {
    if (typeof part === 'string') return [];
    const [before, after] = [texts.slice(0, index).join(''), texts.slice(index + 1).join('')];
    // The password of a URL, or a token that stands as its user.
    const isUserinfo = /:\/\/[^/\s@]*$/.test(before) && /^[^/\s:]*@/.test(after);
    return readsIn(part).filter(({ node }) => {
      const code = part.code.slice(0, rangeOf(node).start).replace(/(?:encodeURIComponent|JSON\.stringify)\(\s*$/, '');
      return !isOnlyTested(node) && (isCredential || isUserinfo || leadsToCredential(before + code));
    });
  });
}

/** As `env.MODE` is in `env.MODE === 'live' ? env.A : env.B`. */
function isOnlyTested(node: ts.Node): boolean {
  return !!ts.findAncestor(
    node,
    (inner) => inner.parent && ts.isConditionalExpression(inner.parent) && inner.parent.condition === inner,
  );
}

function readsIn(expression: Expression): Read[] {
  const syntax = syntaxOf(expression);
  return syntax.nodes.flatMap((node) => {
    const { root = '', path: [first, second] = [] } = referenceAt(node, syntax) ?? {};
    return (root === 'env' || root === 'secret') && first && !second ? [{ root, name: first.name, node }] : [];
  });
}
