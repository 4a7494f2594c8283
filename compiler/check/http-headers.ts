import { objectionToFields } from '../../runtime/data/content-type.js';
import { quote } from '../../runtime/data/words.js';
import type { Http } from '../model/project.js';
import type { Entry } from '../model/value.js';
import type { Checking } from './declarations.js';

const headerName = /^[\w!#$%&'*+.^`|~-]+$/;

const ofConnection = 'fetch manages the connection; remove it';

/** The headers that `fetch` drops, overwrites or throws at. */
const unsendable = new Map([
  ['host', 'the host is that of the "url"; write it there, and remove the header'],
  ['content-length', 'it is worked out from the body; remove it'],
  ['sec-fetch-mode', 'fetch sends its own; remove it'],
  ['__proto__', 'fetch drops it; choose another name'],
  ...['connection', 'expect', 'keep-alive', 'transfer-encoding', 'upgrade'].map(
    (name) => [name, ofConnection] as const,
  ),
]);

export function checkHeaders({ headers = [] }: Http, { report }: Checking): void {
  const seen = new Set<string>();
  for (const { key, value } of headers) {
    const { value: name, span } = key;
    if (!headerName.test(name)) {
      report('invalid-http', span, {
        message: `${quote(name)} is not the name of a header`,
        help: 'use letters, digits and "-"',
      });
    } else if (seen.has(name.toLowerCase())) {
      report('invalid-http', span, {
        message: `the header ${quote(name)} is given twice`,
        help: 'its case does not matter',
      });
    } else if (value.kind === 'literal' && /[^\t\x20-\x7E\x80-\xFF]/.test(String(value.value).trim())) {
      report('invalid-http', value.span, {
        message: `the header ${quote(name)} holds a character that cannot be sent`,
        help: 'a header is one line of Latin-1 text',
      });
    }
    seen.add(name.toLowerCase());
  }
}

export function checkSendable(http: Http, { report }: Checking): void {
  for (const header of http.headers ?? []) {
    const { value: name, span } = header.key;
    const help = unsendable.get(name.toLowerCase());
    if (help && !isSentAsWritten(header, http)) report('unsendable-header', span, { name, help });
  }
}

export function checkBodyType({ headers = [], body }: Http, { report }: Checking): void {
  const type = headers.find(({ key }) => key.value.toLowerCase() === 'content-type')?.value;
  if (type?.kind !== 'literal' || typeof type.value !== 'string') return;
  if (body?.kind !== 'map' && body?.kind !== 'list') return;
  const message = objectionToFields(type.value.trim());
  const help = 'write the body as text, which is sent as it is: ${ JSON.stringify(input) }';
  if (message) report('invalid-http', body.span, { message, help });
}

function isSentAsWritten({ key, value }: Entry, { method, body }: Http): boolean {
  const line = value.kind === 'literal' ? `${key.value}: ${value.value}`.toLowerCase() : '';
  if (line === 'content-length: 0') return !body && /^(?:POST|PUT|PATCH)$/.test(method);
  return line === 'connection: close' || line === 'connection: keep-alive';
}
