import { isMultipleOf } from './decimal.js';
import { equal, lastRepeat } from './equality.js';
import { judgesAsFormat1 } from './format-1.js';
import { schemaFormats } from './schema-formats.js';
import { remembered } from './verdicts.js';

/** What ajv's standalone code calls, in place of what it would `require`. */
export const validation = {
  formats: schemaFormats,
  ucs2length: (text: string): number => (/[\ud800-\udbff]/.test(text) ? [...text].length : text.length),
  equal,
  lastRepeat,
  remembered,
  judgesAsFormat1,
  isMultipleOf(value: number, unit: number): boolean {
    // Format 1 divided in binary.
    return judgesAsFormat1() ? value / unit === Number.parseInt(String(value / unit), 10) : isMultipleOf(value, unit);
  },
};
