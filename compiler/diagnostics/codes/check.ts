export const checkCodes = {};
