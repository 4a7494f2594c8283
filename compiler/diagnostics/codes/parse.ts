import { error } from '../rule.js';

export const parseCodes = {
  'yaml-syntax': error((d: { message: string; help?: string }) => d),
};
