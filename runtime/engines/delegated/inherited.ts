import type { Lineage } from '../../core/history.js';
import { lineageFrom } from '../../core/lineage.js';
import type { Limits } from '../../data/limits.js';
import type { Launch } from './protocol.js';

/** For the run that `cause` starts. */
export function inheritedFrom(cause: Lineage, { depth, emptyRuns }: Limits): Launch['inherited'] {
  const lineage = lineageFrom(cause);
  // JSON has no Infinity.
  const stored = (limit: number): number => Math.min(limit, Number.MAX_SAFE_INTEGER);
  return lineage && { lineage, limits: { depth: stored(depth), emptyRuns: stored(emptyRuns) } };
}
