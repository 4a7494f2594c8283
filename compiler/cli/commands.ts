import type { CommandEntry } from '../../runtime/cli/commands.js';

/** In the order of `wfc --help`. */
export const compilerCommands: readonly CommandEntry[] = [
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
    name: 'recover',
    summary: 'restore the definitions that instances need and the project lacks',
    load: () => import('./commands/recover.js'),
  },
];
