export function load(explain: (error: unknown) => unknown): typeof import('pg');
