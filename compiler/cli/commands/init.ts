import { existsSync, lstatSync } from 'node:fs';
import { dirname, join, posix, relative, resolve, sep } from 'node:path';
import type { Command } from 'commander';
import { findPackage, wfcFolder } from '../../../runtime/cli/installation.js';
import {
  addSettings,
  jsonOption,
  resolveSettings,
  type Settings,
  settingArguments,
} from '../../../runtime/cli/settings.js';
import { oneLine, print, printJson } from '../../../runtime/cli/terminal.js';
import { moduleFormFor } from '../module-form.js';
import { relativeReference, shellWord } from '../paths.js';
import { listDefinitions, readFile } from '../sources.js';
import * as starter from '../starter.js';
import { newFile, placesOf } from '../stubs/new-file.js';
import { compilerOptionsFor, isWithin, type Read } from '../tsconfig.js';
import { writeFiles } from '../write-files.js';

export function define(command: Command): void {
  addSettings(command, 'definitions', 'out', 'activities').addOption(jsonOption()).action(init);
}

function init(flags: Partial<Settings> & { json?: boolean }): void {
  const settings = resolveSettings(flags);
  const installed = findPackage('wfc', 'package.json');
  const configuration = [
    ['package.json', starter.manifest],
    ['tsconfig.json', starter.tsconfig],
    ['.gitignore', starter.gitignore],
  ] as const;
  const read: Read = (path) => readFile(path) ?? configuration.find(([name]) => resolve(name) === path)?.[1];
  const example = planExample(settings, installed ?? wfcFolder(), read);
  const files = [...(example?.files ?? []), ...configuration];

  const created = new Map(files.filter(([path]) => !lstatSync(path, { throwIfNoEntry: false })));
  const kept = files.map(([path]) => path).filter((path) => !created.has(path));
  writeFiles(created);

  // Where wfc is not installed, npx would fetch another package of that name.
  const program = installed ? ['npx', 'wfc'] : ['wfc'];
  const shared = settingArguments({ ...flags, ...example?.flags });
  const commandLine = (args: readonly string[]): string => [...program, ...args, ...shared].map(shellWord).join(' ');
  const next = commandLine(example ? starter.runArguments : ['build']);
  if (flags.json) {
    printJson({ created: [...created.keys()], kept, next });
    return;
  }

  for (const [path] of files) print(`${created.has(path) ? 'created' : 'kept   '} ${oneLine(path)}`);
  if (!example) print(`\n${oneLine(settings.definitions)} has definitions already, so no example was added.`);
  print(`\nNext:\n  ${oneLine(next)}\n  ${oneLine(commandLine(['test']))}`);
  const root = sourceRoot(read);
  if (root && ![settings.out, settings.activities].every((path) => isWithin(root, path))) {
    const [out, activities] = ['generated', 'activities.ts'].map((name) => posix.join(root, name));
    print(`\ntsc builds from ${oneLine(root)}, so the code belongs there. Move the activities file into it, and run:`);
    print(
      `  npm pkg set ${oneLine(shellWord(`wfc.out=${out}`))} ${oneLine(shellWord(`wfc.activities=${activities}`))}`,
    );
  }
  if (moduleFormFor(dirname(settings.activities), read).refusesModuleSyntax) {
    print('\nWith "verbatimModuleSyntax", tsc takes the export of an activities file only in an ES module:');
    print('  npm pkg set type=module');
  }
}

/** The folder that tsc mirrors in its output. A file outside it is an error, or moves all of that output one level down. */
function sourceRoot(read: Read): string | undefined {
  const options = compilerOptionsFor('.', read).findLast(({ noEmit, outDir }) => outDir && !noEmit);
  if (options?.rootDir) return relative('.', options.rootDir).replaceAll(sep, '/') || undefined;
  return options && existsSync('src') ? 'src' : undefined;
}

interface Example {
  readonly files: readonly (readonly [path: string, text: string])[];
  readonly flags: Partial<Settings>;
}

/** There is none for a project that has workflows: its activities would no longer satisfy their interface. */
function planExample({ definitions, out, activities }: Settings, wfc: string, read: Read): Example | undefined {
  const present = existsSync(definitions) ? listDefinitions(definitions) : [];
  if (present.length > 0 && !present.includes('hello.yaml')) return undefined;

  const aside = join(definitions, 'hello.activities.ts');
  const isTaken = existsSync(aside) || (existsSync(activities) && present.length === 0);
  const file = isTaken ? aside : activities;
  const withSchema = (name: string, text: string): string =>
    `# yaml-language-server: $schema=${encodeURI(relativeReference(definitions, join(wfc, 'schemas', name)))}\n${text}`;
  return {
    files: [
      [join(definitions, 'hello.yaml'), withSchema('workflow.schema.json', starter.workflow)],
      [join(definitions, 'hello.test.yaml'), withSchema('scenario.schema.json', starter.scenarios)],
      [file, newFile(placesOf({ activities: file, out }, read), starter.activities)],
    ],
    flags: isTaken ? { activities: file } : {},
  };
}
