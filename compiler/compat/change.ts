import type { Remedy } from '../diagnostics/codes/compat.js';
import type { Span } from '../model/source.js';

/** One way in which the current definition differs from a released one. */
export interface Change {
  /** A clause in the author's terms: `step "pay" was added`. */
  readonly text: string;
  /** In the current definition. */
  readonly span: Span;
  /** How to get its effect within the released version. */
  readonly remedy: Remedy;
}
