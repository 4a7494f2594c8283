import { quote } from '../diagnostics/words.js';
import type { ActivityDeclaration, Http } from '../model/project.js';
import type { Value } from '../model/value.js';
import { type Checking, findDeclaredError } from './declarations.js';
import { namesIn } from './expression-syntax.js';
import { Scope } from './scope.js';
import { checkType } from './types.js';
import { checkDuration, checkRetry, checkValue } from './values.js';

export function checkActivity(activity: ActivityDeclaration, checking: Checking): void {
  checkType(activity.input, checking);
  checkType(activity.output, checking);
  checkRetry(activity.retry, Scope.root(), checking);
  checkDuration(activity.attemptTimeout, Scope.root(), checking);
  if (activity.http)
    checkHttp(activity.http, activity.input ? Scope.root('env', 'input') : Scope.root('env'), checking);
}

const headerName = /^[\w!#$%&'*+.^`|~-]+$/;

function checkHttp(http: Http, scope: Scope, checking: Checking): void {
  const { report } = checking;
  const entries = [...(http.query ?? []), ...(http.headers ?? [])];
  for (const value of [http.url, http.body, ...entries.map((entry) => entry.value)]) checkValue(value, scope, checking);
  checkUrl(http.url, checking);

  if (http.body && (http.method === 'GET' || http.method === 'HEAD')) {
    const help = 'write "method: POST", or move the values to "query"';
    report('invalid-http', http.body.span, { message: `a ${http.method} request has no "body"`, help });
  }
  const headers = new Set<string>();
  for (const { key, value } of http.headers ?? []) {
    const { value: name, span } = key;
    if (!headerName.test(name)) {
      report('invalid-http', span, {
        message: `${quote(name)} is not the name of a header`,
        help: 'use letters, digits and "-"',
      });
    } else if (headers.has(name.toLowerCase())) {
      report('invalid-http', span, {
        message: `the header ${quote(name)} is given twice`,
        help: 'its case does not matter',
      });
    } else if (value.kind === 'literal' && /[^\t\x20-\x7E\x80-\xFF]/.test(String(value.value).trim())) {
      const help = 'a header is one line of Latin-1 text';
      report('invalid-http', value.span, {
        message: `the header ${quote(name)} holds a character that cannot be sent`,
        help,
      });
    }
    headers.add(name.toLowerCase());
  }
  for (const entry of http.errors) if (!findDeclaredError(entry.error, checking)) checking.repairs.remove(entry);
}

function checkUrl(url: Value, { report }: Checking): void {
  const parts = url.kind === 'template' ? url.parts : [url.kind === 'literal' ? String(url.value) : url];
  const [first] = parts;
  if (typeof first === 'string') {
    const isSound = /^\s*https?:\/\//i.test(first) && (parts.length > 1 || URL.canParse(first));
    const help = 'it starts with https:// or http://, or with a base such as ${ env.API_URL }';
    if (!isSound) report('invalid-http', url.span, { message: `${quote(first)} is not the start of a URL`, help });
  } else if (first?.kind === 'expression') {
    const names = namesIn(first).map(({ name }) => name);
    if (names.includes('env') || !names.includes('input')) return;
    report('invalid-http', first.span, {
      message: 'a "url" cannot start with a value from "input", which is percent-encoded',
      help: 'write the scheme and the host, or take them from a base such as ${ env.API_URL }',
    });
  }
}
