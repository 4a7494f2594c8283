import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { Failure } from '../../../runtime/cli/failure.js';
import { unknownName } from '../../../runtime/cli/names.js';
import { addSettings, jsonOption, resolveSettings, type Settings } from '../../../runtime/cli/settings.js';
import { oneLine, print, printJson } from '../../../runtime/cli/terminal.js';
import { type Frozen, freezeUnreleased } from '../../compat/index.js';
import { locate, renderDiagnostics } from '../../diagnostics/index.js';
import { type Sources, textsOf } from '../../model/sources.js';
import { parseProject } from '../../parse/index.js';
import { compileProject } from '../project.js';
import { writeFiles } from '../write-files.js';

export function define(command: Command): void {
  addSettings(command, 'definitions')
    .argument('[names...]', 'the workflows to release (default: all)')
    .addOption(jsonOption())
    .action(release);
}

async function release(names: string[], flags: Partial<Settings> & { json?: boolean }): Promise<void> {
  const { definitions } = resolveSettings(flags);
  const { sources, project, refrozen } = await compileProject({ definitions });
  const known = project.current.workflows.map((workflow) => workflow.name.value);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw unknownName('workflow', unknown, known);

  const frozen = freezeUnreleased(project).filter(({ workflow }) => names.length === 0 || names.includes(workflow));
  requireReadable(frozen, sources);
  const released = frozen.map(({ workflow, version, path }) => ({ workflow, version, file: join(definitions, path) }));
  const taken = released.find(({ file }) => existsSync(file));
  if (taken) {
    throw new Failure(`${taken.file} exists, but is not version ${taken.version} of ${taken.workflow}. Rename it.`);
  }

  const texts = [...refrozen, ...frozen.map(({ path, text }) => [path, text] as const)];
  writeFiles(new Map(texts.map(([path, text]) => [join(definitions, path), text])));

  const updated = [...refrozen.keys()].map((path) => join(definitions, path));
  if (flags.json) return printJson({ released, updated });
  for (const { workflow, version, file } of released)
    print(oneLine(`Released ${workflow} version ${version}: ${file}`));
  for (const file of updated) print(`Wrote the accepted edits into ${oneLine(file)}`);
  if (texts.length === 0) print('Nothing to release: every current version is frozen already');
}

/** With its schema files and anchors written out, a definition can pass a limit that its source kept. */
function requireReadable(frozen: readonly Frozen[], { root }: Sources): void {
  const sources = { root, files: new Map(frozen.map(({ path, text }) => [path, text])), read: () => undefined };
  const errors = parseProject(sources).problems.filter(({ severity }) => severity === 'error');
  if (errors.length === 0) return;
  const diagnostics = renderDiagnostics(locate(errors, textsOf(sources)), { colour: false });
  throw new Failure(`Nothing was released, since a frozen file could not be read back:\n${diagnostics}`);
}
