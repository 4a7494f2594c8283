/** Each may do all that those before it may. */
export const roles = ['reader', 'caller', 'operator'] as const;

export type Role = (typeof roles)[number];
