import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import type { InstanceCount } from '../../../runtime/client/engine.js';
import { isFinal } from '../../../runtime/data/status.js';
import type { Project } from '../../model/project.js';
import { parseProject } from '../../parse/index.js';
import { addUrlOption, type EngineFlags, withEngine } from '../engine.js';
import { addSettings, jsonOption, resolveSettings } from '../settings.js';
import { readSources } from '../sources.js';
import { print, printJson, table } from '../terminal.js';

interface VersionUse {
  readonly workflow: string;
  /** `null` for the instances that no worker has given a version yet. */
  readonly version: number | null;
  unfinished: number;
  /** These have ended, but `retry()` needs their version. */
  failed: number;
  /** `null` where there is no version, or no definitions folder to look in. */
  definition: 'current' | 'frozen' | 'missing' | null;
  /** The frozen file. */
  file: string | null;
}

export function define(command: Command): void {
  addUrlOption(addSettings(command, 'definitions', 'db'))
    .addOption(jsonOption())
    .action(versions);
}

async function versions(flags: EngineFlags & { json?: boolean }): Promise<void> {
  const { definitions } = resolveSettings(flags);
  // Parsing is enough, so this still answers while the definitions have a mistake.
  const project =
    flags.definitions || existsSync(definitions) ? parseProject(readSources(definitions)).project : undefined;
  const uses = usesOf(await withEngine(flags, { create: false }, (engine) => engine.count()), project);
  if (flags.json) return printJson(uses);

  const unpinned = new Set(uses.filter((use) => use.version === null).map((use) => use.workflow));
  const rows = uses.map((use) => [
    use.workflow,
    String(use.version ?? '-'),
    String(use.unfinished),
    String(use.failed),
    verdict(use, unpinned.has(use.workflow)),
  ]);
  for (const line of table([['WORKFLOW', 'VERSION', 'UNFINISHED', 'FAILED', 'DEFINITION'], ...rows])) print(line);
}

function usesOf(counts: readonly InstanceCount[], project: Project | undefined): VersionUse[] {
  const uses = new Map<string, VersionUse>();
  const useOf = (workflow: string, version: number | null): VersionUse => {
    const key = `${workflow} ${version}`;
    const definition = project && version !== null ? 'missing' : null;
    const use = uses.get(key) ?? { workflow, version, unfinished: 0, failed: 0, definition, file: null };
    uses.set(key, use);
    return use;
  };
  for (const { workflow, file } of project?.released ?? []) {
    Object.assign(useOf(workflow.name.value, workflow.version), { definition: 'frozen', file });
  }
  for (const { name, version } of project?.current.workflows ?? []) useOf(name.value, version).definition = 'current';
  for (const { workflow, version, status, count } of counts) {
    if (!isFinal(status)) useOf(workflow, version).unfinished += count;
    else if (status === 'Failed' && version !== null) useOf(workflow, version).failed += count;
  }
  return [...uses.values()].sort((a, b) =>
    a.workflow === b.workflow ? (a.version ?? 0) - (b.version ?? 0) : a.workflow < b.workflow ? -1 : 1,
  );
}

function verdict({ version, unfinished, failed, definition, file }: VersionUse, hasUnpinned: boolean): string {
  if (version === null) return 'not chosen until their first turn';
  if (definition === null) return '';
  if (definition === 'current') return file ? 'current' : 'current, not released';
  if (definition === 'missing')
    return unfinished > 0 ? 'missing: these stall until its frozen file is back' : 'deleted';
  if (unfinished > 0) return `${file} is needed`;
  if (hasUnpinned) return `${file} may be needed by those with no version yet`;
  return `${file} can be deleted${failed > 0 ? ', unless the failed ones are to be retried' : ''}`;
}
