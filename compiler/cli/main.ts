#!/usr/bin/env node
import { runCommandLine } from '../../runtime/cli/command-line.js';
import { operatingCommands } from '../../runtime/cli/commands.js';
import { provideTools } from '../../runtime/cli/compiler.js';
import { compilerCommands } from './commands.js';

provideTools({ compiler: () => import('./project.js'), loader: () => import('./bundling-loader.js') });
runCommandLine([...compilerCommands, ...operatingCommands]);
