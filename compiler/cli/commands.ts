import type { Command } from 'commander';

export interface CommandEntry {
  readonly name: string;
  readonly summary: string;
  /** Only the command that was called is loaded. `define` adds its arguments, options and action. */
  load(): Promise<{ define(command: Command): void }>;
}

/** In the order of `wfc --help`. */
export const commands: readonly CommandEntry[] = [
  // Writing workflows
  { name: 'init', summary: 'set up a project with a small example', load: () => import('./commands/init.js') },
  { name: 'build', summary: 'compile the definitions to TypeScript', load: () => import('./commands/build.js') },
  { name: 'check', summary: 'report the mistakes in the definitions', load: () => import('./commands/check.js') },
  {
    name: 'stubs',
    summary: 'add a stub for each activity that has no function',
    load: () => import('./commands/stubs.js'),
  },
  { name: 'run', summary: 'build, then run one instance to its end', load: () => import('./commands/run.js') },

  // Testing them
  { name: 'test', summary: 'run the scenarios on a virtual clock', load: () => import('./commands/test.js') },

  // Drawing them
  { name: 'graph', summary: 'print a diagram of a workflow', load: () => import('./commands/graph.js') },

  // Releasing them
  {
    name: 'release',
    summary: 'freeze the current version of each workflow',
    load: () => import('./commands/release.js'),
  },
  {
    name: 'versions',
    summary: 'count the unfinished instances of each version',
    load: () => import('./commands/versions.js'),
  },
  {
    name: 'replay',
    summary: 'list the unfinished instances that this build would stall',
    load: () => import('./commands/replay.js'),
  },
  {
    name: 'recover',
    summary: 'restore the definitions that instances need and the project lacks',
    load: () => import('./commands/recover.js'),
  },

  // Serving them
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
