import type { Command } from 'commander';
import type { ModuleCommand } from '../client/calls/call.js';
import { type CallName, rows } from '../client/calls/table.js';
import type { CommandModule, CommandRequest } from './instances/call-command.js';

export interface CommandEntry {
  readonly name: string;
  /** Also accepted, and not shown. */
  readonly alias?: string;
  readonly summary: string;
  /** Only the command that was called is loaded. `define` adds its arguments, options and action. */
  load(): Promise<{ define(command: Command): void }>;
}

type Modules = { [Name in CallName<{ command: ModuleCommand }>]: () => Promise<CommandModule<CommandRequest<Name>>> };

const modules: Partial<Record<CallName, () => Promise<CommandModule>>> = {
  start: () => import('./commands/start.js'),
  ask: () => import('./commands/ask.js'),
  describe: () => import('./commands/describe.js'),
  history: () => import('./commands/history.js'),
  restart: () => import('./commands/restart.js'),
  list: () => import('./commands/list.js'),
} satisfies Modules;

function callEntry(name: CallName, summary: string): CommandEntry {
  return {
    name: name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`),
    alias: name,
    summary,
    async load() {
      const [{ defineCall }, module] = await Promise.all([import('./instances/call-command.js'), modules[name]?.()]);
      return { define: (command) => defineCall(command, name, module) };
    },
  };
}

/** The commands that need no compiler, in the order of `wfc --help`. */
export const operatingCommands: readonly CommandEntry[] = [
  {
    name: 'replay',
    summary: 'list the unfinished instances that this build would stall',
    load: () => import('./commands/replay.js'),
  },
  { name: 'serve', summary: 'run a worker, the HTTP API and the console', load: () => import('./commands/serve.js') },
  ...rows.flatMap(([name, { command }]) => (command ? [callEntry(name, command.summary)] : [])),
  { name: 'queues', summary: 'list the queues, or pause or resume one', load: () => import('./commands/queues.js') },
  {
    name: 'rekey',
    summary: 'encrypt all stored data with the first key of $WFC_KEYS',
    load: () => import('./commands/rekey.js'),
  },
  { name: 'token', summary: "add, remove or list a server's tokens", load: () => import('./commands/token.js') },
];
