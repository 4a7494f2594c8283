// What generated code imports. It is not public, and holds no `node:` import, since Temporal bundles it.
export { createClient } from '../client/client.js';
export type { Client } from '../client/types.js';
export { DatalessError, DeclaredError } from '../data/declared-error.js';
export { requireFormat } from '../data/output-format.js';
export { Validator, validation } from '../data/validator.js';
export { assume, bare, narrow, reread, unreachable, widen } from '../workflow/typing.js';
