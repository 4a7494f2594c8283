import type { Details } from './details.js';

/** In `Details.rescued`. No step has it as its id or key. */
export const everyHold = '#';

/** Whether a call has been accepted for the held steps with this id or key, and the run has yet to hear of it. */
export function isRescued({ rescued }: Details, name: string): boolean {
  return rescued !== undefined && (rescued.includes(name) || rescued.includes(everyHold));
}
