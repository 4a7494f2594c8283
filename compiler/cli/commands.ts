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
  { name: 'build', summary: 'compile the definitions to TypeScript', load: () => import('./commands/build.js') },
  { name: 'check', summary: 'report the mistakes in the definitions', load: () => import('./commands/check.js') },

  // Testing them

  // Drawing them

  // Releasing them

  // Serving them
  { name: 'serve', summary: 'run a worker, the HTTP API and the console', load: () => import('./commands/serve.js') },

  // Instances
];
