export const fileLimits = { bytes: 5 * 1024 * 1024, depth: 100, aliasedNodes: 10_000 } as const;

export const tooLarge = 'it may hold 5 MiB';
export const tooDeep = 'it may nest 100 deep';
export const tooManyAliases = 'aliases may repeat 10,000 nodes';
