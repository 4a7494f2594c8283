export const compatCodes = {};
