export const scenarioCodes = {};
