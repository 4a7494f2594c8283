import type { Command } from 'commander';
import { Host } from '../../host/host.js';
import type { Program } from '../../workflow/program.js';
import { compilerFor } from '../compiler.js';
import { withEngine } from '../engine.js';
import { exitCodes, Failure } from '../failure.js';
import { loadProgram } from '../generated.js';
import { findStalls } from '../replay.js';
import { addSettings, jsonOption, resolveSettings, type Settings } from '../settings.js';
import { counted, note, oneLine, print, printJson } from '../terminal.js';

export function define(command: Command): void {
  addSettings(command, 'definitions', 'out', 'db').addOption(jsonOption()).action(replay);
}

async function replay(flags: Partial<Settings> & { json?: boolean }): Promise<void> {
  const { replayed, stalled } = await withEngine(flags, { create: false }, async (engine) => {
    if (!(engine instanceof Host)) throw new Failure('Only SQLite and PostgreSQL keep a history that wfc can replay.');
    return findStalls(engine, await currentProgram(flags));
  });
  if (stalled.length > 0) process.exitCode = exitCodes.failed;
  if (flags.json) return printJson({ replayed, stalled });

  for (const { id, workflow, version, step, reason } of stalled) {
    const place = `${workflow}${version === null ? '' : ` version ${version}`}${step ? `, step ${step}` : ''}`;
    print(oneLine(`${id} (${place}): ${reason}`));
  }
  const summary = `Replayed ${counted(replayed, 'unfinished instance')}: ${stalled.length || 'none'} would stall`;
  (stalled.length > 0 ? note : print)(summary);
}

/** Compiled afresh and apart, so that stale output cannot reassure and nothing is written. A server may have only `out`. */
async function currentProgram(flags: Partial<Settings>): Promise<Program> {
  const settings = resolveSettings(flags);
  const compiler = await compilerFor(settings, flags);
  return (await (compiler ? compiler.withFreshOutput(settings, loadProgram) : loadProgram(settings.out))).program;
}
