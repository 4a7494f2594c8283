import type { InstanceSummary } from '../client/engine.js';
import { chooseVersion } from '../core/choose-version.js';
import { Stall } from '../core/stall.js';
import { fingerprintOf } from '../core/turns.js';
import { InstanceNotFound } from '../data/errors.js';
import type { Json } from '../data/json.js';
import type { Limits } from '../data/limits.js';
import { isFinal, statuses } from '../data/status.js';
import type { Host } from '../host/host.js';
import type { Program, Workflow } from '../workflow/program.js';
import { resume, type StoredRun } from '../workflow/resume.js';

export interface WouldStall extends Pick<InstanceSummary, 'id' | 'workflow' | 'version'> {
  /** Empty where no step is at fault. */
  readonly step: string;
  readonly reason: string;
}

/** An instance that has not had its first turn has only an input. */
type Stored = StoredRun | { readonly input: Json };

const unfinished = statuses.filter((status) => !isFinal(status));

/** Replays each unfinished instance in memory. It takes no lock, writes nothing and runs no activity. */
export async function findStalls(host: Host, program: Program): Promise<{ replayed: number; stalled: WouldStall[] }> {
  const stalled: WouldStall[] = [];
  let replayed = 0;
  let cursor: string | undefined;
  do {
    const page = await host.list({ status: unfinished }, { cursor, limit: 200 });
    for (const { id, workflow, version } of page.instances) {
      const versions = program.workflows.filter(({ signature }) => signature.name === workflow);
      const stored = await read(host, id);
      if (!stored) continue;
      try {
        replay(stored, versions, host.limits);
      } catch (thrown) {
        // As for a worker, a fault of any other kind is a stall too.
        const { error } = thrown instanceof Stall ? thrown : new Stall('', `The workflow could not be run: ${thrown}`);
        stalled.push({ id, workflow, version, step: error.step, reason: error.message });
      }
      replayed++;
    }
    cursor = page.next;
  } while (cursor !== undefined);
  return { replayed, stalled };
}

/** `undefined` if it was purged since it was listed. */
async function read(host: Host, id: string): Promise<Stored | undefined> {
  try {
    const history = await host.recordedHistory(id);
    const started = history.find((event) => event.type === 'WorkflowStarted');
    if (!started) return { input: (await host.describe({ id })).input as Json };
    const { workflow, version } = started;
    const state = fingerprintOf(history) === undefined ? await host.stateToCheck(id, history.length) : undefined;
    return { workflow, version, history, state };
  } catch (error) {
    if (error instanceof InstanceNotFound) return undefined;
    throw error;
  }
}

function replay(stored: Stored, versions: readonly Workflow[], limits: Limits): void {
  if (versions.length === 0) throw new Stall('', 'This build has no such workflow');
  if ('input' in stored) return void chooseVersion(versions, stored.input);
  resume(versions, stored, limits);
}
