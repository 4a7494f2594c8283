import type { InstanceCount, InstancePage, InstanceSummary, ListFilter } from '../../client/engine.js';
import { fitsFilter } from '../../client/list-filter.js';
import { firstBatch, pageBytes } from '../../data/batch.js';
import { sizeOf } from '../../data/json.js';
import { isFinal } from '../../data/status.js';

/** Gives at least the instances that the filter asks for, in any order. */
type Scan = (filter: ListFilter) => AsyncIterable<InstanceSummary>;

const mostOpenListings = 8;
/** A larger error is not kept with the listing, and is read again for its page. */
const mostErrorBytes = 4000;
const errorsReadAtOnce = 8;

/** These engines cannot sort by creation, so a listing reads every match once, and keeps the rest for its next page. */
export class Listing {
  private readonly open = new Map<string, readonly InstanceSummary[]>();

  constructor(
    private readonly scan: Scan,
    private readonly errorOf: (ended: InstanceSummary) => Promise<InstanceSummary['error']>,
  ) {}

  async page(filter: ListFilter, { cursor, limit }: { cursor?: string; limit: number }): Promise<InstancePage> {
    const name = JSON.stringify([filter, cursor]);
    const rest = this.open.get(name) ?? (await this.read(filter, cursor));
    this.open.delete(name);
    const instances = await this.fill(rest.slice(0, limit));
    const last = instances.at(-1);
    if (!last || rest.length === instances.length) return { instances };

    const next = placeOf(last);
    this.open.set(JSON.stringify([filter, next]), rest.slice(instances.length));
    for (const stale of [...this.open.keys()].slice(0, -mostOpenListings)) this.open.delete(stale);
    return { instances, next };
  }

  async countOf(filter: ListFilter): Promise<number> {
    return (await this.read(filter, undefined)).length;
  }

  async count(): Promise<InstanceCount[]> {
    const counts = new Map<string, InstanceCount>();
    for await (const { workflow, version, status } of this.scan({})) {
      const group = JSON.stringify([workflow, version, status]);
      counts.set(group, { workflow, version, status, count: (counts.get(group)?.count ?? 0) + 1 });
    }
    return [...counts.values()];
  }

  /** As many as a page holds, with the errors that the scan did not give. */
  private async fill(candidates: readonly InstanceSummary[]): Promise<InstanceSummary[]> {
    const filled: InstanceSummary[] = [];
    for (let bytes = 0; bytes < pageBytes && filled.length < candidates.length; ) {
      const some = await Promise.all(
        candidates
          .slice(filled.length, filled.length + errorsReadAtOnce)
          .map(async (each) => (endedBadly(each) && !each.error ? { ...each, error: await this.errorOf(each) } : each)),
      );
      filled.push(...some);
      bytes += sizeOf(some);
    }
    return firstBatch(filled, pageBytes);
  }

  private async read(filter: ListFilter, cursor: string | undefined): Promise<InstanceSummary[]> {
    const found: InstanceSummary[] = [];
    for await (const instance of this.scan(filter)) {
      const fits = fitsFilter({ ...instance, createdAt: Date.parse(instance.createdAt) }, filter);
      if (!fits || (cursor !== undefined && placeOf(instance) >= cursor)) continue;
      const isLarge = endedBadly(instance) && sizeOf(instance.error) > mostErrorBytes;
      found.push(isLarge ? { ...instance, error: null } : instance);
    }
    return found.sort((one, other) => (placeOf(one) < placeOf(other) ? 1 : -1));
  }
}

function endedBadly({ status }: InstanceSummary): boolean {
  return isFinal(status) && status !== 'Completed';
}

function placeOf({ createdAt, id }: InstanceSummary): string {
  return `${createdAt} ${id}`;
}
