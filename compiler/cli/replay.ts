import type { InstanceSummary } from '../../runtime/client/engine.js';
import { chooseVersion, Execution, Stall } from '../../runtime/core/execution.js';
import { InstanceNotFound } from '../../runtime/data/errors.js';
import type { Json } from '../../runtime/data/json.js';
import { isFinal, statuses } from '../../runtime/data/status.js';
import type { Host } from '../../runtime/host/host.js';
import type { Program, Workflow } from '../../runtime/workflow/program.js';

export interface WouldStall extends Pick<InstanceSummary, 'id' | 'workflow' | 'version'> {
  /** Empty where no step is at fault. */
  readonly step: string;
  readonly reason: string;
}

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
      try {
        await replay(host, id, versions);
      } catch (error) {
        // It was purged since it was listed.
        if (error instanceof InstanceNotFound) continue;
        if (!(error instanceof Stall)) throw error;
        stalled.push({ id, workflow, version, step: error.error.step, reason: error.message });
      }
      replayed++;
    }
    cursor = page.next;
  } while (cursor !== undefined);
  return { replayed, stalled };
}

async function replay(host: Host, id: string, versions: readonly Workflow[]): Promise<void> {
  if (versions.length === 0) throw new Stall('', 'This build has no such workflow');
  const history = await host.recordedHistory(id);
  const started = history.find((event) => event.type === 'WorkflowStarted');
  if (!started) {
    chooseVersion(versions, (await host.describe({ id })).input as Json);
    return;
  }
  const workflow = versions.find(({ signature }) => signature.version === started.version);
  if (!workflow) throw new Stall('', `This build has no version ${started.version} of ${started.workflow}`);
  Execution.replay(workflow, history, host.limits);
}
