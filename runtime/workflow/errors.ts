import type { ErrorRecord } from '../data/status.js';

type Plain<Name extends string> = Name extends unknown ? ErrorRecord<Name, null> : never;

/** It is apart from the others, since a project with no `ask` may declare an error of this name. */
export type AskError = ErrorRecord<'RequestFailed', { readonly error: ErrorRecord; readonly taken: boolean }>;

/** The errors that any step may raise, as a `catch` sees them. */
export type BuiltInError =
  | Plain<
      | 'ActivityFailed'
      | 'Timeout'
      | 'Failed'
      | 'InvalidData'
      | 'ExpressionFailed'
      | 'ChildStopped'
      | 'InstanceExists'
      | 'InstanceNotFound'
      | 'LimitExceeded'
    >
  | ErrorRecord<'CompensationFailed', { readonly error: ErrorRecord; readonly undos: readonly ErrorRecord[] }>;
