import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { installationStamp } from '../../runtime/cli/installation.js';
import type { Diagnostic } from '../diagnostics/index.js';
import { isGenerated, type Output } from './output-folder.js';
import type { DiskSources } from './sources.js';
import { writeFiles } from './write-files.js';

/** What the last build into a folder read, wrote and said. While all of it holds, the compiler need not be loaded. */
export interface BuildRecord {
  readonly fingerprint: string;
  readonly consulted: readonly string[];
  readonly written: readonly string[];
  readonly warnings: readonly Diagnostic[];
}

const folder = join('.wfc', 'cache');

function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex');
}

function pathOfRecord(out: string): string {
  return join(folder, `build-${digest(resolve(out)).slice(0, 16)}.json`);
}

function fingerprintOf(
  sources: DiskSources,
  output: Output,
  { consulted, warnings }: Omit<BuildRecord, 'fingerprint'>,
): string {
  const generated = [...output].filter(([, text]) => isGenerated(text)).map(digest);
  const read = consulted.map((path) => digest([path, sources.read(path)]));
  return digest([installationStamp(), sources.root, [...sources.files].map(digest), read, generated.sort(), warnings]);
}

/** A record that is missing or damaged costs one full build. */
export function readBuildRecord(out: string): BuildRecord | undefined {
  try {
    const record: BuildRecord = JSON.parse(readFileSync(pathOfRecord(out), 'utf8'));
    return [...record.consulted, ...record.written].every((path) => typeof path === 'string') ? record : undefined;
  } catch {
    return undefined;
  }
}

export function stillHolds(record: BuildRecord, sources: DiskSources, present: Output): boolean {
  try {
    return (
      record.written.every((path) => present.has(path)) &&
      record.fingerprint === fingerprintOf(sources, present, record)
    );
  } catch {
    // A file that can no longer be read may also be no longer needed. The compiler knows.
    return false;
  }
}

export function saveBuildRecord(
  out: string,
  sources: DiskSources,
  output: Output,
  warnings: readonly Diagnostic[],
): void {
  const facts = { consulted: [...sources.consulted.keys()], written: [...output.keys()], warnings };
  const record: BuildRecord = { fingerprint: fingerprintOf(sources, output, facts), ...facts };
  const files = new Map([[pathOfRecord(out), JSON.stringify(record)]]);
  if (!existsSync(folder)) files.set(join(folder, '.gitignore'), '*\n');
  try {
    writeFiles(files);
  } catch {
    // In a folder that is read-only, every build is a full one.
  }
}
