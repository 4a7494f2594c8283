import { join } from 'node:path';
import type { Command } from 'commander';
import { addUrlOption, type EngineFlags, withEngine } from '../../../runtime/cli/engine.js';
import { exitCodes } from '../../../runtime/cli/failure.js';
import { addSettings, jsonOption, resolveSettings } from '../../../runtime/cli/settings.js';
import { oneLine, print, printJson } from '../../../runtime/cli/terminal.js';
import { shellWord } from '../paths.js';
import type { RecoveredFile } from '../recovery/files.js';
import { instancesOf } from '../recovery/next-steps.js';
import { planRecovery } from '../recovery/plan.js';
import { readSources } from '../sources.js';
import { writeFiles } from '../write-files.js';

export function define(command: Command): void {
  addUrlOption(addSettings(command, 'definitions', 'db'))
    .argument('[names...]', 'the workflows whose instances to look at (default: all)')
    .addOption(jsonOption())
    .action(recover);
}

async function recover(names: string[], given: EngineFlags & { json?: boolean }): Promise<void> {
  const { definitions } = resolveSettings(given);
  const sources = readSources(definitions);
  const flags = given.definitions ? ` --definitions ${shellWord(given.definitions)}` : '';
  const { files, lost, next } = await withEngine(given, { create: false }, (engine) =>
    planRecovery(engine, sources, { names, flags }),
  );
  writeFiles(new Map(files.map(({ path, text }) => [join(definitions, path), text])));

  if (lost.some(({ unfinished }) => unfinished > 0)) process.exitCode = exitCodes.failed;
  if (given.json) {
    const recovered = files.map(({ use, reason, path }) => ({ ...use, reason, file: join(definitions, path) }));
    return printJson({ recovered, lost, next });
  }
  for (const file of files) {
    const { workflow, version } = file.use;
    print(oneLine(`Recovered ${workflow} version ${version}, ${purposeOf(file)}: ${join(definitions, file.path)}`));
  }
  if (files.length === 0) print('Nothing to recover: the project has every saved definition that an instance needs');
  if (next.length > 0) print('\nNext:');
  for (const [index, step] of next.entries()) print(oneLine(`  ${index + 1}. ${step}`));
}

function purposeOf({ use, reason }: RecoveredFile): string {
  if (reason === 'child') return 'which a recovered definition runs or sends to';
  if (reason === 'candidate') return 'which instances with no fingerprint may need';
  if (reason === 'current') return 'the current definition, so that raising its version loses nothing';
  return `for ${instancesOf(use)}`;
}
