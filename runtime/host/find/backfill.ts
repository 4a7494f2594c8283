/**
 * Gives a `search` that is new or edited to the instances that no turn comes to. It goes through them in passes, a little
 * at each sweep, and notes its place in a mark. While the workers of a workflow disagree on its `search`, it waits.
 */
import type { Search } from '../../data/search.js';
import { isFinal, type Status, statuses } from '../../data/status.js';
import type { InstanceRow, WorkerRow } from '../../stores/store.js';
import { failureOf } from '../../stores/store-error.js';
import type { Batch } from '../batch/batch.js';
import type { Details } from '../instance/details.js';
import { readRows } from '../reads/row-pages.js';
import type { WorkerContext } from '../worker/context.js';
import { digest, type SearchMark, searchMarkName } from './search-values.js';

/**
 * First those that may still need someone, and then all. The last pass is repeated for ever, for what a
 * caller of another build has started since, and no worker has given a turn.
 */
const passes: readonly (readonly Status[])[] = [
  statuses.filter((status) => !isFinal(status) || status === 'Failed'),
  statuses,
  ['Pending', 'Suspended', 'Stalled', 'Cancelled', 'Terminated'],
];
const lastPass = passes.length - 1;

const pageSize = 100;
const pagesPerSweep = 10;
/** How long it rests after the last pass, and how late a start may be committed. In milliseconds. */
const rest = 60_000;

type Workers = readonly (WorkerRow & { readonly isAlive: boolean })[];

export class Backfill {
  /** By these, in its row, other workers know what it declares. */
  readonly signs: readonly string[];
  private readonly searches: ReadonlyMap<string, Search>;
  private readonly restsUntil = new Map<string, number>();

  constructor(private readonly context: WorkerContext) {
    const { code, environment } = context;
    for (const [workflow, search] of code.searches) environment.searches.set(workflow, search);
    this.searches = new Map([...code.searches].filter(([workflow]) => code.runs(workflow) && !environment.scope));
    this.signs = [...this.searches].map(([workflow, search]) => signOf(workflow, search));
  }

  /** In the commit that registers the worker. */
  async join(batch: Batch, workflow: string): Promise<void> {
    const search = this.searches.get(workflow) as Search;
    const name = searchMarkName(workflow);
    const stored = await batch.transaction.lockMark(name);
    if (parseMark(stored)?.id !== search.id) batch.marks.set(name, JSON.stringify(this.firstMark(search)));
  }

  async run(): Promise<void> {
    const { context } = this;
    const now = context.environment.platform.clock.now();
    let workers: Workers | undefined;
    for (const [workflow, search] of this.searches) {
      if (!context.isRegistered || now < (this.restsUntil.get(workflow) ?? 0)) continue;
      // So a worker whose turn it is not reads once a sweep, however many workflows it has.
      workers ??= await context.environment.store.workers();
      if (!(await this.isItsTurn(workflow, search, workers))) continue;
      if (await this.advance(workflow, search)) this.restsUntil.set(workflow, now + rest);
    }
  }

  private firstMark({ id, kinds }: Search): SearchMark {
    return { by: this.context.id, id, kinds };
  }

  /** Gives whether the last pass has come to its end. */
  private async advance(workflow: string, search: Search): Promise<boolean> {
    const { context } = this;
    const name = searchMarkName(workflow);
    // The mark first: a worker that joins after the look at the others changes it, and then nothing is noted.
    const { stored, now } = await this.readMark(name);
    if (!(await this.isItsTurn(workflow, search, await context.environment.store.workers()))) return false;
    const found = parseMark(stored);
    const mark = found?.id === search.id ? found : this.firstMark(search);
    let { pass = 0, after, since = now, began = now } = mark;
    let isDone = false;
    for (let pages = 0; pages < pagesPerSweep && !isDone && !context.isStopping; pages++) {
      const filter = { workflow, status: passes[pass], createdAfter: pass === lastPass ? since - rest : undefined };
      const { rows, next } = await readRows(context.environment.store, filter, after, pageSize);
      if (!(await this.update(rows, search))) continue;
      after = next && { createdAt: next.createdAt, key: next.key };
      if (next) continue;
      isDone = pass === lastPass;
      if (isDone) since = began;
      else pass++;
    }
    const text = JSON.stringify({
      ...mark,
      pass,
      after,
      since,
      began: isDone ? undefined : began,
    } satisfies SearchMark);
    await context.batcher.submit({
      locks: true,
      async run(batch) {
        if ((await batch.transaction.lockMark(name)) === stored) batch.marks.set(name, text);
      },
    });
    return isDone;
  }

  private async readMark(name: string): Promise<{ stored: string | undefined; now: number }> {
    let read = { stored: undefined as string | undefined, now: 0 };
    await this.context.batcher.submit({
      async run(batch) {
        read = { stored: await batch.transaction.lockMark(name), now: batch.now };
      },
    });
    return read;
  }

  /** Whether all workers of the workflow declare this `search`, and this one is the first of them. */
  private async isItsTurn(workflow: string, search: Search, workers: Workers): Promise<boolean> {
    const { environment, id: own } = this.context;
    const knownBy = ({ definitions }: WorkerRow): string[] => JSON.parse(definitions);
    const agreeing = workers.filter((worker) => knownBy(worker).includes(signOf(workflow, search)));
    if (agreeing.some(({ id, isAlive }) => isAlive && id < own)) return false;
    const others = workers.filter((worker) => !agreeing.includes(worker)).flatMap(knownBy);
    return (
      others.length === 0 || (await environment.store.definitions(others)).every((row) => row.workflow !== workflow)
    );
  }

  /** False if one of them has moved on meanwhile, and still lacks the values. */
  private async update(rows: readonly InstanceRow[], search: Search): Promise<boolean> {
    const updates: { row: InstanceRow; values: Details['search'] }[] = [];
    for (const { id, details } of rows) {
      const update = (JSON.parse(details) as Details).search?.[0] !== search.id && (await this.evaluate(id, search));
      if (update) updates.push(update);
    }
    let isWhole = true;
    if (updates.length === 0) return isWhole;
    await this.context.batcher.submit({
      async run(batch) {
        isWhole = true;
        await batch.read(updates.map(({ row }) => row.id));
        for (const { row, values } of updates) {
          const instance = batch.get(row.id);
          if (instance?.details.search?.[0] === search.id && instance.row.key === row.key) continue;
          const isSame = instance?.row.runId === row.runId && instance.row.historyLength === row.historyLength;
          if (isSame) instance.details.search = values;
          else isWhole = false;
        }
      },
    });
    return isWhole;
  }

  /** Outside any batch, so that it holds up no other work. */
  private async evaluate(
    id: string,
    search: Search,
  ): Promise<{ row: InstanceRow; values: Details['search'] } | undefined> {
    const { store, blobs } = this.context.environment;
    try {
      const stored = await store.read(id);
      if (!stored) return undefined;
      const [input, state] = await blobs.read<unknown[]>(`[${stored.input ?? null},${stored.state ?? null}]`);
      return { row: stored.row, values: search.valuesOf(input, state, digest) };
    } catch (error) {
      if (failureOf(error) === 'unavailable') throw error;
      // One instance that cannot be read must not keep all behind it from being found.
      this.context.logger.warn(
        { instanceId: id },
        'The instance cannot be read, so it does not get the values of search',
      );
      return undefined;
    }
  }
}

function signOf(workflow: string, { id }: Search): string {
  return `${searchMarkName(workflow)} ${id}`;
}

function parseMark(stored: string | undefined): SearchMark | undefined {
  return stored === undefined ? undefined : JSON.parse(stored);
}
