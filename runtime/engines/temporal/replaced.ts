/** Temporal keeps a failed run after another has taken its id. Clients know it as `ID~RUN`, by Temporal's run id. */
import type { Cluster, RunInfo } from './cluster.js';
import { memoOf } from './wire.js';

/** What the suffix leaves of an id's 256 characters. */
const longestPrefix = 219;

export function isRunId(text: string): boolean {
  return /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(text);
}

export function replacedIdOf({ workflowId, runId }: RunInfo): string {
  return `${[...workflowId].slice(0, longestPrefix).join('')}~${runId}`;
}

export async function findReplaced(cluster: Cluster, id: string): Promise<RunInfo | undefined> {
  const tilde = id.lastIndexOf('~');
  const [prefix, runId] = [id.slice(0, tilde), id.slice(tilde + 1)];
  if (tilde < 1 || !isRunId(runId)) return undefined;
  let workflowId = prefix;
  if ([...prefix].length === longestPrefix) {
    for await (const indexed of cluster.search([`RunId = "${runId}"`])) workflowId = indexed.workflowId;
  }
  const run = await cluster.describe(workflowId, runId);
  return run?.status.name === 'FAILED' && replacedIdOf(run) === id ? run : undefined;
}

/** Of the closed runs of an id, those that go when `run` is purged: all up to it, but for other instances that failed. */
export function purgedWith(run: RunInfo, ofId: readonly RunInfo[]): RunInfo[] {
  const failed = ofId.filter((other) => other.status.name === 'FAILED' && other.runId !== run.runId);
  const kept = new Set(failed.map(createdAtOf));
  return ofId.filter((other) => other.startTime <= run.startTime && !kept.has(createdAtOf(other)));
}

/** The runs of one instance share it. */
function createdAtOf(run: RunInfo): number {
  return memoOf(run).wfc?.createdAt ?? run.startTime.getTime();
}
