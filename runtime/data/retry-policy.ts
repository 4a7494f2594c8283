import type { RetryPolicy } from './declarations.js';

/** All that a policy looks at in an error. */
export interface ErrorNames {
  readonly name: string;
  readonly cause?: { readonly name: string } | undefined;
}

export function fitsError({ only, except }: Pick<RetryPolicy, 'only' | 'except'>, error: ErrorNames): boolean {
  const matches = (name: string): boolean => name === error.name || name === error.cause?.name;
  return (only ?? ['ActivityFailed']).some(matches) && !except?.some(matches);
}
