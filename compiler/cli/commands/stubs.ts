import type { Command } from 'commander';
import { addSettings, jsonOption, resolveSettings, type Settings } from '../../../runtime/cli/settings.js';
import { counted, oneLine, print, printJson } from '../../../runtime/cli/terminal.js';
import { decodeText, readBytes } from '../../../runtime/cli/text-file.js';
import { buildProject } from '../project.js';
import { readFile } from '../sources.js';
import { addStubs } from '../stubs/add-stubs.js';
import { placesOf } from '../stubs/new-file.js';
import { writeFiles } from '../write-files.js';

export function define(command: Command): void {
  addSettings(command, 'definitions', 'out', 'activities').addOption(jsonOption()).action(stubs);
}

async function stubs(flags: Partial<Settings> & { json?: boolean }): Promise<void> {
  const settings = resolveSettings(flags);
  const file = settings.activities;
  // A stub compiles only against an `Activities` interface that has it.
  await buildProject(settings);

  const bytes = readBytes(file) ?? Buffer.alloc(0);
  const { text, added } = addStubs(decodeText(bytes, file), placesOf(settings, readFile));
  const byteOrderMark = bytes.toString('utf8', 0, 3) === '\uFEFF' ? '\uFEFF' : '';
  if (added.length > 0) writeFiles(new Map([[file, byteOrderMark + text]]));

  if (flags.json) printJson({ file, added });
  else if (added.length === 0) print('No activity lacks its function');
  else print(oneLine(`Added ${counted(added.length, 'stub')} to ${file}: ${added.join(', ')}`));
}
