import { ts } from 'ts-morph';
import {
  isCredentialName,
  isPlainKey,
  leadsToCredential,
  nameBefore,
  wordsOf,
} from '../../../runtime/data/credential-name.js';
import { sketch } from '../../check/url-operands.js';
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
    // Deep in a body, or joined to data, a key names a tag or a file.
    const isKey = isPlainKey(key.value) && !isInsideCredential;
    if (isKey && ((!isTop && /^key$/i.test(key.value)) || usageOfValues(value).reads.has('input'))) {
      return inValue(value, false);
    }
    return inValue(value, isCredentialName(key.value, isInsideCredential), isKey);
  });
}

function inValue(value: Value, isCredential: boolean, isKey = false): Read[] {
  if (value.kind === 'literal') return [];
  if (value.kind === 'map') return inEntries(value.entries, isCredential);
  if (value.kind === 'list') return value.items.flatMap((item) => inValue(item, isCredential, isKey));
  const parts = value.kind === 'template' ? value.parts : [value];
  return parts.flatMap((part, index) => {
    if (typeof part === 'string') return [];
    const [before, after] = [sketch(parts.slice(0, index)), sketch(parts.slice(index + 1))];
    // The password of a URL, or a token that stands as its user.
    const isUserinfo = /:\/\/[^/\s@]*$/.test(before) && /^[^/\s:]*@/.test(after);
    return readsIn(part).filter(({ node }) => {
      if (isOnlyTested(node)) return false;
      if (isUserinfo) return true;
      const { start, end } = rangeOf(node);
      const lead = before + part.code.slice(0, start).replace(/(?:encodeURIComponent|JSON\.stringify)\(\s*$/, '');
      const name = nameBefore(lead);
      // As in `${ env.BUCKET }/latest.pdf`.
      const isInFileName =
        /[\w/.-]$/.test(before) || /^[\w/.-]/.test(after) || /^\s*(?:\+\s*['"`]|\})[/.-]/.test(part.code.slice(end));
      if (isInFileName && (name === undefined ? isKey : !isCredential && isPlainKey(name))) return false;
      // A cookie, or a parameter of `Authorization`, has a name of its own.
      return isCredential ? !(name && /="?$/.test(before)) || isCredentialName(name, true) : leadsToCredential(lead);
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
