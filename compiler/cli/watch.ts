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
  let consulted: readonly string[] = [];
  while (!signal.aborted) {
    // Taken before the build, so that a save during it starts another.
    const stamp = stampOf(definitions, consulted);
    if (stamp !== built) {
      built = stamp;
      let sources: DiskSources | undefined;
      try {
        sources = readSources(definitions);
        await build(sources);
      } catch (error) {
        printError(explain(error));
      }
      consulted = [...(sources?.consulted.keys() ?? consulted)];
    }
    await setTimeout(pollMillis);
  }
}

function stampOf(definitions: string, consulted: readonly string[]): string {
  try {
    return [...listDefinitions(definitions), ...consulted]
      .map((path) => fileStamp(resolve(definitions, path)))
      .join('\n');
  } catch (error) {
    return explain(error);
  }
}
