import { dirname, join } from 'node:path';
import type { Settings } from '../../../runtime/cli/settings.js';
import { moduleFormFor } from '../module-form.js';
import { relativeReference } from '../paths.js';
import type { Read } from '../tsconfig.js';
import type { Style } from './insertion.js';

export interface Places extends Pick<Settings, 'activities' | 'out'> {
  /** What ends the path in the activities file's import of the generated code. */
  readonly extension: string;
}

export function placesOf({ activities, out }: Pick<Settings, 'activities' | 'out'>, read: Read): Places {
  const { extension } = moduleFormFor(dirname(activities), read);
  return { activities, out, extension: extension || (activities.endsWith('.mts') ? '.js' : '') };
}

export function isTypeScript(path: string): boolean {
  return /\.[cm]?tsx?$/.test(path);
}

export function importLine(
  { activities, out, extension }: Places,
  { quote, semicolon }: Pick<Style, 'quote' | 'semicolon'>,
): string {
  const path = relativeReference(dirname(activities), join(out, `activities${extension}`)).replaceAll(
    quote,
    `\\${quote}`,
  );
  return `import type { Activities } from ${quote}${path}${quote}${semicolon}`;
}

/** The text of an activities file that holds only `members`. */
export function newFile(places: Places, members = ''): string {
  if (!isTypeScript(places.activities)) return `export default {${members}};\n`;
  return `${importLine(places, { quote: "'", semicolon: ';' })}\n\nexport default {${members}} satisfies Activities;\n`;
}
