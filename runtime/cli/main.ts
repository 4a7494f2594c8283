#!/usr/bin/env node
// The command of the runtime package.
import { runCommandLine } from './command-line.js';
import { operatingCommands } from './commands.js';
import { provideTools } from './compiler.js';
import { findFullCommand } from './full-package.js';

const limit =
  'This is the runtime package, which uses the generated folder as it stands. ' +
  'The commands that read definitions, such as build, check and test, are in the full package.';

// Both packages name a command `wfc`, and a package manager may link either.
const full = findFullCommand();
if (full) {
  void import(full);
} else {
  provideTools({ loader: async () => (await import('./jiti-loader.js')).jitiLoader });
  runCommandLine(operatingCommands, limit);
}
