import { dirname, join } from 'node:path';
import type { Settings } from '../../../runtime/cli/settings.js';
import { relativeReference } from '../paths.js';
import type { Style } from './insertion.js';

export type Places = Pick<Settings, 'activities' | 'out'>;

export function isTypeScript(path: string): boolean {
  return /\.[cm]?tsx?$/.test(path);
}

export function importLine(
  { activities, out }: Places,
  { quote, semicolon }: Pick<Style, 'quote' | 'semicolon'>,
): string {
  const path = relativeReference(dirname(activities), join(out, 'activities.js')).replaceAll(quote, `\\${quote}`);
  return `import type { Activities } from ${quote}${path}${quote}${semicolon}`;
}

/** The text of an activities file that holds only `members`. */
export function newFile(places: Places, members = ''): string {
  if (!isTypeScript(places.activities)) return `export default {${members}};\n`;
  return `${importLine(places, { quote: "'", semicolon: ';' })}\n\nexport default {${members}} satisfies Activities;\n`;
}
