#!/usr/bin/env node
import { runCommandLine } from '../../runtime/cli/command-line.js';
import { operatingCommands } from '../../runtime/cli/commands.js';
import { provideCompiler } from '../../runtime/cli/compiler.js';
import { compilerCommands } from './commands.js';

provideCompiler(() => import('./project.js'));
runCommandLine([...compilerCommands, ...operatingCommands]);
