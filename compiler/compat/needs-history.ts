import type { Definition } from './uses.js';

/** The accepted edits that an engine cannot take if its replay evaluates everything again. */
export function editsNeedingHistory(_before: Definition, _after: Definition): string[] {
  return [];
}
