import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { planRecovery } from '../../compiler/cli/recovery/plan.js';
import { readSources } from '../../compiler/cli/sources.js';
import type { Worker } from '../../runtime/client/worker.js';
import { Host } from '../../runtime/host/host.js';
import { SqliteStore } from '../../runtime/stores/sqlite/store.js';
import { build } from '../support/build.js';
import { readTree, temporaryProject, wfc, writeProjectFiles } from '../support/cli.js';
import type { Files } from './support.js';

const silent = { debug() {}, info() {}, warn() {}, error() {} };

/** One database, on which one build after another is deployed. Every activity succeeds unless it is in `failing`. */
export function deployments() {
  const db = join(temporaryProject(), 'wfc.db');
  // Each deploy is later than the one before, however quick the machine.
  let skew = 0;
  const engine = new Host(new SqliteStore(db, { now: () => Date.now() + skew }));
  onTestFinished(() => engine.close());
  const calls: Record<string, string[]> = {};
  const failing = new Set<string>();
  let worker: Worker | undefined;

  async function deploy(files: Files) {
    const built = await build(files);
    const names = built.program.workflows.flatMap(({ activities }) => activities.map(({ name }) => name));
    const activity =
      (name) =>
      (_input, { instanceId }) => {
        if (failing.has(name)) throw new Error('down');
        calls[instanceId] = [...(calls[instanceId] ?? []), name];
      };
    await worker?.stop();
    skew += 10;
    worker = built.createWorker(engine, Object.fromEntries(names.map((name) => [name, activity(name)])), {
      logger: silent,
    });
    await worker.start();
    const fingerprints = built.program.workflows.map(({ fingerprint }) => fingerprint);
    return { client: built.createClient(engine), fingerprint: fingerprints[0] };
  }

  function project(files: Files) {
    const cwd = temporaryProject();
    const folder = join(cwd, 'definitions');
    writeProjectFiles(folder, files);
    return {
      cwd,
      files: () => readTree(folder),
      wfc: (...args: string[]) => wfc(args, { cwd, env: { WFC_DB: db } }),
      /** Gives each new file's reason by its path. */
      async recover(through = engine, names: string[] = []) {
        const { files, ...rest } = await planRecovery(through, readSources(folder), { names, flags: '' });
        writeProjectFiles(folder, Object.fromEntries(files.map(({ path, text }) => [path, text])));
        return { written: Object.fromEntries(files.map(({ path, reason }) => [path, reason])), ...rest };
      },
    };
  }

  const until = (id: string, fields: object) =>
    expect.poll(() => engine.describe({ id }), { interval: 5, timeout: 30_000 }).toMatchObject(fields);

  return { db, engine, calls, failing, deploy, project, until, stop: () => worker.stop() };
}
