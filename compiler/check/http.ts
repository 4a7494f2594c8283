import { isInvalid } from '../model/invalid.js';
import type { Http, OAuth2 } from '../model/project.js';
import { valuesOfHttp } from '../model/walk.js';
import { type Checking, findDeclaredError } from './declarations.js';
import { checkBodyType, checkHeaders, checkSendable } from './http-headers.js';
import { checkEncodable, checkOrigins, checkPaths, checkWrittenStart, reads, startOf } from './http-url.js';
import type { Scope } from './scope.js';
import { checkValue } from './values.js';

/** A frozen file is not held to the rules that came after it may have been written. */
export function checkHttp(http: Http, scope: Scope, checking: Checking, isFrozen: boolean): void {
  const { report } = checking;
  for (const value of valuesOfHttp(http)) {
    checkValue(value, scope, checking);
    checkPaths(value, value === http.url || value === http.oauth2?.tokenUrl, checking);
  }
  checkWrittenStart(http.url, checking);
  if (http.origins) checkOrigins(http.origins, checking);
  else if (!reads(http.url, 'path') || http.url.kind === 'template') checkUnheld(http, checking, isFrozen);

  if (http.body && (http.method === 'GET' || http.method === 'HEAD')) {
    const help = 'write "method: POST", or move the values to "query"';
    report('invalid-http', http.body.span, { message: `a ${http.method} request has no "body"`, help });
  }
  checkHeaders(http, checking);
  if (!isFrozen) {
    checkSendable(http, checking);
    checkBodyType(http, checking);
    for (const url of [http.url, http.oauth2?.tokenUrl]) if (url) checkEncodable(url, checking);
  }
  if (http.oauth2) checkOAuth2(http.oauth2, http, checking);
  for (const entry of http.errors) if (!findDeclaredError(entry.error, checking)) checking.repairs.remove(entry);
}

function checkUnheld({ url }: Http, { report }: Checking, isFrozen: boolean): void {
  const start = startOf(url);
  const [first] = url.kind === 'template' ? url.parts : [];
  if (start === 'fixed') return;
  if (typeof first !== 'object') {
    if (start === 'input' || !isFrozen) report('missing-origins', url.span, undefined);
  } else if (!reads(first, 'path') && (start === 'input' || !isFrozen)) {
    report('invalid-http', first.span, {
      message: 'a "url" cannot start with a value from "input", which is percent-encoded',
      help: 'start with a base such as ${ env.API_URL }, or list where it may lead: origins: [https://api.example.com]',
    });
  }
}

function checkOAuth2({ tokenUrl, clientSecret }: OAuth2, { headers = [] }: Http, checking: Checking): void {
  const { report } = checking;
  checkWrittenStart(tokenUrl, checking);
  if (startOf(tokenUrl) !== 'fixed') {
    report('invalid-oauth', tokenUrl.span, {
      message: 'a "tokenUrl" cannot start with a value from "input", since the secret is sent there',
      help: 'write the scheme and the host, or take them from a base such as ${ env.LOGIN_URL }',
    });
  }
  const isStored =
    clientSecret.kind === 'literal' || (reads(clientSecret, 'input') && !reads(clientSecret, 'env', 'secret'));
  if (isStored && !isInvalid(clientSecret)) {
    report('invalid-oauth', clientSecret.span, {
      message: 'this "clientSecret" would be stored, as definitions and inputs are',
      help: 'read it from the environment: ${ secret.CLIENT_SECRET }',
    });
  }
  for (const { key } of headers.filter((header) => header.key.value.toLowerCase() === 'authorization')) {
    report('invalid-oauth', key.span, {
      message: '"oauth2" sets the header "Authorization"',
      help: 'remove one of the two',
    });
  }
}
