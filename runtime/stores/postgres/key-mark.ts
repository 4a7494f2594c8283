/** For `KeyGuard.see`. */
export const keyMark = `(SELECT content FROM wfc.marks WHERE name = 'keys')`;

/** Whether a process may write. `held` is the ids of its keys as JSON, and `writing` that of the one which it has used. */
export function keysFit(held: string, writing: string): string {
  return `coalesce((SELECT content::jsonb->'needed' <@ ${held}::text::jsonb AND NOT content::jsonb->'retired' ? ${writing}::text
    FROM wfc.marks WHERE name = 'keys'), true)`;
}

/** Fails the transaction with a conflict unless `keysFit`. */
export function checkKeys(held: string, writing: string): string {
  return `CASE WHEN NOT ${keysFit(held, writing)} THEN wfc.conflict('A key') END`;
}
