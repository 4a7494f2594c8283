import type { Command } from 'commander';

export interface CommandEntry {
  readonly name: string;
  readonly summary: string;
  /** Only the command that was called is loaded. `define` adds its arguments, options and action. */
  load(): Promise<{ define(command: Command): void }>;
}

/** The commands that need no compiler, in the order of `wfc --help`. */
export const operatingCommands: readonly CommandEntry[] = [
  {
    name: 'replay',
    summary: 'list the unfinished instances that this build would stall',
    load: () => import('./commands/replay.js'),
  },
  { name: 'serve', summary: 'run a worker, the HTTP API and the console', load: () => import('./commands/serve.js') },

  // Instances
  { name: 'start', summary: 'start an instance, for a worker to run', load: () => import('./commands/start.js') },
  { name: 'raise', summary: 'raise an event on an instance', load: () => import('./commands/raise.js') },
  {
    name: 'describe',
    summary: 'show where an instance is and what it waits for',
    load: () => import('./commands/describe.js'),
  },
  { name: 'history', summary: 'show what happened in an instance', load: () => import('./commands/history.js') },
  { name: 'list', summary: 'list instances, newest first', load: () => import('./commands/list.js') },
  { name: 'suspend', summary: 'pause an instance', load: () => import('./commands/control.js') },
  { name: 'resume', summary: 'let a suspended instance go on', load: () => import('./commands/control.js') },
  { name: 'cancel', summary: 'end an instance, with its undos', load: () => import('./commands/control.js') },
  {
    name: 'terminate',
    summary: 'end an instance at once, undoing nothing',
    load: () => import('./commands/control.js'),
  },
  {
    name: 'retry',
    summary: 'take a failed instance on from the step that failed',
    load: () => import('./commands/control.js'),
  },
  { name: 'purge', summary: 'delete a finished instance', load: () => import('./commands/control.js') },
];
