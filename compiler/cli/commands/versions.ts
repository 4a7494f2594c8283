import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { addUrlOption, type EngineFlags, withEngine } from '../../../runtime/cli/engine.js';
import { addSettings, jsonOption, resolveSettings } from '../../../runtime/cli/settings.js';
import { printJson } from '../../../runtime/cli/terminal.js';
import type { DefinitionUse, Engine } from '../../../runtime/client/engine.js';
import { NotSupported } from '../../../runtime/client/not-supported.js';
import { parseProject } from '../../parse/index.js';
import { ProjectDefinitions } from '../recovery/project-definitions.js';
import { definitionUses } from '../recovery/saved-definitions.js';
import { readSources } from '../sources.js';
import { countDistinct, deployedOf } from '../versions/deployed.js';
import { needOfRecovered, parentsByFile } from '../versions/needs.js';
import { printVersions, type VersionReport } from '../versions/print.js';
import { type VersionRow, versionRows } from '../versions/rows.js';

export function define(command: Command): void {
  addUrlOption(addSettings(command, 'definitions', 'db'))
    .addOption(jsonOption())
    .action(versions);
}

async function versions(flags: EngineFlags & { json?: boolean }): Promise<void> {
  const { definitions } = resolveSettings(flags);
  const hasProject = flags.definitions || existsSync(definitions);
  const project = hasProject ? new ProjectDefinitions(parseProject(readSources(definitions)).project) : undefined;
  const [counts, uses] = await withEngine(
    flags,
    { create: false },
    async (engine) => [await engine.count(), await usesIfKept(engine)] as const,
  );

  const parents = project ? parentsByFile(project) : new Map<string, string>();
  const reports = versionRows(counts, project).map((row) => reportOf(row, uses, project, parents));
  if (flags.json) printJson(reports.map(toJson));
  else printVersions(reports);
}

async function usesIfKept(engine: Engine): Promise<DefinitionUse[] | undefined> {
  try {
    return await definitionUses(engine);
  } catch (error) {
    if (error instanceof NotSupported) return undefined;
    throw error;
  }
}

function reportOf(
  row: VersionRow,
  uses: readonly DefinitionUse[] | undefined,
  project: ProjectDefinitions | undefined,
  parents: ReadonlyMap<string | null, string>,
): VersionReport {
  const ofWorkflow = uses?.filter(({ workflow }) => workflow === row.workflow) ?? [];
  const ofVersion = ofWorkflow.filter(({ version }) => version === row.version);
  const recovered =
    project && uses
      ? project
          .of(row.workflow, row.version)
          .filter(({ kind }) => kind === 'recovered')
          .map((each) => ({
            file: each.file,
            fingerprint: each.fingerprint,
            ...needOfRecovered(each, ofWorkflow, project, parents.get(each.file)),
          }))
      : [];
  const distinct = countDistinct(ofVersion, project);
  return { row, deployed: deployedOf(ofVersion, project), distinct, recovered, parent: parents.get(row.file) };
}

function toJson({ row, deployed, recovered, parent }: VersionReport): object {
  const files = recovered.map(({ file, fingerprint, needed }) => ({ file, fingerprint, needed }));
  return { ...row, neededBy: parent, deployed, recovered: files.length > 0 ? files : undefined };
}
