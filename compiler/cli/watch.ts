import { resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { explain } from '../../runtime/cli/failure.js';
import { fileStamp } from '../../runtime/cli/installation.js';
import { printError } from '../../runtime/cli/terminal.js';
import { type DiskSources, listDefinitions, readSources } from './sources.js';

// Polling sees what file events miss: an editor's save by renaming, a replaced folder, a mounted volume.
const pollMillis = 200;

/** Calls `build` now and after each change to what it read, until the signal. A failed build does not end the watch. */
export async function watchSources(
  definitions: string,
  signal: AbortSignal,
  build: (sources: DiskSources) => Promise<void>,
): Promise<void> {
  let built: string | undefined;
  let compared: string | undefined;
  let consulted: DiskSources['consulted'] = new Map();
  while (!signal.aborted) {
    // Taken before the build, so that a save during it starts another.
    const own = attempt(() => stampOf(definitions, listDefinitions(definitions)));
    const others = stampOf(definitions, [...consulted.keys()]);
    // A build learns of other files only as it reads them, so it is their text that tells whether it is stale.
    if (own !== built || (others !== compared && hasChanged(definitions, consulted))) {
      built = own;
      try {
        const sources = readSources(definitions);
        consulted = sources.consulted;
        await build(sources);
      } catch (error) {
        printError(explain(error));
      }
    }
    compared = others;
    await setTimeout(pollMillis);
  }
}

function stampOf(definitions: string, paths: readonly string[]): string {
  return paths.map((path) => attempt(() => fileStamp(resolve(definitions, path)))).join('\n');
}

function attempt(stamp: () => string): string {
  try {
    return stamp();
  } catch (error) {
    return explain(error);
  }
}

function hasChanged(definitions: string, consulted: DiskSources['consulted']): boolean {
  try {
    const { read } = readSources(definitions);
    return [...consulted].some(([path, text]) => read(path) !== text);
  } catch {
    return true;
  }
}
