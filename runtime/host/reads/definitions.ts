/** The definitions that workers save, so that one whose release was forgotten can be had back. */
import type { DefinitionUse } from '../../client/engine.js';
import { isFingerprint } from '../../data/fingerprint.js';
import { isFinal, type Status, statuses } from '../../data/status.js';
import { formatTime } from '../../data/time.js';
import type { InstanceRow, ListPosition, NewDefinition, Store } from '../../stores/store.js';
import type { Workflow } from '../../workflow/program.js';
import { type Details, isRetryable } from '../instance/details.js';
import type { Platform } from '../platform.js';
import { readRows } from './row-pages.js';

const pageSize = 500;
const mayGoOn: readonly Status[] = statuses.filter((status) => !isFinal(status) || status === 'Failed');

type Tally = { -readonly [Field in keyof DefinitionUse]: DefinitionUse[Field] };

/** Renders only the texts that the store lacks. */
export async function unsavedDefinitions(store: Store, workflows: readonly Workflow[]): Promise<NewDefinition[]> {
  const rows = await store.definitions(workflows.map(({ fingerprint }) => fingerprint));
  const saved = new Set(rows.map(({ fingerprint }) => fingerprint));
  return workflows
    .filter(({ fingerprint }) => !saved.has(fingerprint))
    .map((workflow) => ({
      fingerprint: workflow.fingerprint,
      workflow: workflow.signature.name,
      version: workflow.signature.version,
      content: JSON.stringify(workflow.definition()),
    }));
}

export async function definitionText(store: Store, fingerprint: string): Promise<string | undefined> {
  const content = isFingerprint(fingerprint) ? await store.definitionContent(fingerprint) : undefined;
  return content === undefined ? undefined : JSON.parse(content);
}

export async function definitionUses(store: Store, platform: Platform, signal?: AbortSignal): Promise<DefinitionUse[]> {
  const tallies = new Map<string, Tally>();
  const tallyOf = (workflow: string, version: number | null, fingerprint: string | null): Tally => {
    const key = `${workflow} ${version} ${fingerprint}`;
    const tally = tallies.get(key) ?? {
      workflow,
      version,
      fingerprint,
      savedAt: null,
      unfinished: 0,
      stalled: 0,
      retryable: 0,
    };
    tallies.set(key, tally);
    return tally;
  };

  for await (const rows of pagesThatMayGoOn(store, platform)) {
    signal?.throwIfAborted();
    for (const { workflow, version, status, details } of rows) {
      const parsed: Details = JSON.parse(details);
      const { fingerprint } = parsed;
      if (status === 'Failed' && !isRetryable({ status }, parsed)) continue;
      const tally = tallyOf(workflow, version, version === null ? null : (fingerprint ?? null));
      if (status === 'Failed') tally.retryable++;
      else tally.unfinished++;
      if (status === 'Stalled') tally.stalled++;
    }
  }
  // Read last: a definition is saved before any row names it.
  for (const { workflow, version, fingerprint, savedAt } of await store.definitions()) {
    tallyOf(workflow, version, fingerprint).savedAt = formatTime(savedAt);
  }
  return [...tallies.values()].sort(
    (a, b) =>
      compare(a.workflow, b.workflow) ||
      (a.version ?? 0) - (b.version ?? 0) ||
      compare(`${a.savedAt ?? ''}${a.fingerprint ?? ''}`, `${b.savedAt ?? ''}${b.fingerprint ?? ''}`),
  );
}

/** A workflow's statuses are read together, so that a row whose status changes meanwhile is met exactly once. */
async function* pagesThatMayGoOn(store: Store, platform: Platform): AsyncGenerator<InstanceRow[]> {
  const counts = (await store.count()).filter(({ status }) => mayGoOn.includes(status));
  for (const workflow of new Set(counts.map((count) => count.workflow))) {
    let after: ListPosition | undefined;
    do {
      const { rows, next } = await readRows(store, { workflow, status: mayGoOn }, after, pageSize);
      yield rows;
      after = next;
      // SQLite answers without a turn of the event loop, which a worker in this process needs.
      await new Promise<void>((resolve) => platform.defer(resolve));
    } while (after);
  }
}

function compare(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
