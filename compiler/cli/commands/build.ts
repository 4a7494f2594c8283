import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { exitCodes } from '../../../runtime/cli/failure.js';
import { addSettings, jsonOption, resolveSettings, type Settings } from '../../../runtime/cli/settings.js';
import { stopRequested } from '../../../runtime/cli/signals.js';
import { counted, note, oneLine, print, printError, printJson } from '../../../runtime/cli/terminal.js';
import { planBuild } from '../project.js';
import { type DiskSources, listDefinitions, readSources } from '../sources.js';
import { watchSources } from '../watch.js';
import type { FileChanges } from '../write-files.js';

interface Flags extends Partial<Settings> {
  readonly check?: boolean;
  readonly watch?: boolean;
  readonly json?: boolean;
}

export function define(command: Command): void {
  addSettings(command, 'definitions', 'out')
    .option('--check', 'write nothing, and fail if the output is stale')
    .addOption(new Option('--watch', 'build again after each change').conflicts('check'))
    .addOption(jsonOption())
    .action(async (flags: Flags) => {
      const settings = resolveSettings(flags);
      if (flags.watch) await watch(settings, flags);
      else await (flags.check ? check : build)(settings, readSources(settings.definitions), flags);
    });
}

async function build(settings: Settings, sources: DiskSources, { json }: Flags): Promise<void> {
  const { changes, apply } = await planBuild(settings, sources);
  apply();
  const { written, removed } = split(changes);
  if (json) return printJson({ written, removed });
  if (changes.size === 0) return print(`${oneLine(settings.out)} is up to date`);
  const removals = removed.length > 0 ? `, ${removed.length} removed` : '';
  print(`Built ${oneLine(settings.out)}: ${counted(written.length, 'file')} written${removals}`);
}

async function check(settings: Settings, sources: DiskSources, { json }: Flags): Promise<void> {
  const { changes } = await planBuild(settings, sources);
  const { written, removed } = split(changes);
  if (json) printJson({ stale: [...changes.keys()] });
  else if (changes.size === 0) print(`${oneLine(settings.out)} is up to date`);
  else {
    for (const path of written) print(`${oneLine(path)} is ${existsSync(path) ? 'stale' : 'missing'}`);
    for (const path of removed) print(`${oneLine(path)} is left over`);
  }
  if (changes.size === 0) return;
  printError(`${counted(changes.size, 'file is', 'files are')} out of date. Run "wfc build".`);
  process.exitCode = exitCodes.failed;
}

async function watch(settings: Settings, flags: Flags): Promise<void> {
  // A folder that is missing from the start is a wrong path, and waiting would not help.
  listDefinitions(settings.definitions);
  const stop = new AbortController();
  void stopRequested().then(() => stop.abort());
  note(`Watching ${oneLine(settings.definitions)}. Ctrl-C stops.`);
  await watchSources(settings.definitions, stop.signal, (sources) => build(settings, sources, flags));
}

function split(changes: FileChanges): { written: string[]; removed: string[] } {
  const paths = [...changes.keys()];
  return {
    written: paths.filter((path) => changes.get(path) !== undefined),
    removed: paths.filter((path) => changes.get(path) === undefined),
  };
}
