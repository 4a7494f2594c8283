import { join } from 'node:path';
import { Command } from 'commander';
import { vi } from 'vitest';
import { operatingCommands } from '../../runtime/cli/commands.js';
import { temporaryProject } from '../support/cli.js';

/** Runs a command in this process, and gives what it printed. */
export async function command(name: string, ...words: string[]) {
  const program = new Command(name).exitOverride();
  (await operatingCommands.find((entry) => entry.name === name).load()).define(program);
  const spies = [process.stdout, process.stderr].map((stream) => vi.spyOn(stream, 'write').mockReturnValue(true));
  try {
    await program.parseAsync(words, { from: 'user' });
    const [stdout, stderr] = spies.map(({ mock }) => mock.calls.map(([text]) => text).join(''));
    return { stdout, stderr };
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
}

/** A tokens file that does not exist yet, and `wfc token` on it. */
export function tokensAt(tokensFile = join(temporaryProject(), 'private', 'tokens.json')) {
  const run = (...words) => command('token', ...words, '--tokens-file', tokensFile);
  const add = async (name, role, ...flags) => (await run('add', name, '--role', role, ...flags)).stdout.trim();
  return { tokensFile, run, add };
}

export const bearer = (token) => ({ authorization: `Bearer ${token}` });
