import { createHash } from 'node:crypto';
import type { SearchKinds } from '../../data/search.js';

/** What the workers of a workflow last declared, and how far its instances have got it. This shape is stored. */
export interface SearchMark {
  /** The worker that began it. */
  readonly by: string;
  /** Both absent where that worker's workflow has no `search`. */
  readonly id?: string;
  readonly kinds?: SearchKinds;
  /** The pass of `backfill.ts` that is under way, and the last row that it has done. */
  readonly pass?: number;
  readonly after?: { readonly createdAt: number; readonly key: number } | undefined;
  /** Once the first passes are over, all that were created before this have the values. */
  readonly since?: number;
  /** What `since` becomes at the end of the last pass. */
  readonly began?: number | undefined;
}

export function searchMarkName(workflow: string): string {
  return `search ${workflow}`;
}

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('base64url');
}
