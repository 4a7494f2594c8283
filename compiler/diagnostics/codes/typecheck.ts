export const typecheckCodes = {};
