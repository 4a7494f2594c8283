// What generated code imports. It is not public, and holds no `node:` import, since Temporal bundles it.
export { createClient } from '../client/client.js';
export type { Client } from '../client/types.js';
export type {
  ActivityDeclaration,
  Contract,
  ErrorDeclaration,
  EventDeclaration,
  QueueDeclaration,
  RequestDeclaration,
  RetryPolicy,
  Signature,
} from '../data/declarations.js';
export { DatalessError, DeclaredError } from '../data/declared-error.js';
export { encodePath, wholeSegment } from '../data/encode-path.js';
export type { FrozenError } from '../data/frozen-text.js';
export type { Given } from '../data/given.js';
export type { Needed } from '../data/needed.js';
export { requireFormat } from '../data/output-format.js';
export { search } from '../data/search.js';
export type { ErrorRecord } from '../data/status.js';
export { validation } from '../data/validation.js';
export { Validator } from '../data/validator.js';
export { addCalendar, addTime, chunk, millisBetween, range } from '../workflow/built-ins.js';
export type { Context } from '../workflow/context.js';
export { defer } from '../workflow/defer.js';
export type { Program, Steps, Workflow } from '../workflow/program.js';
export { SoFar } from '../workflow/so-far.js';
export { assume, bare, exact, exactly, narrow, reread, widen } from '../workflow/typing.js';
