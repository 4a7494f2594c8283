/** Lists and counts by what the index holds. It is loaded on first use. */
import type { ListFilter } from '../../client/engine.js';
import { quote } from '../../client/options.js';
import { pageBytes } from '../../data/batch.js';
import { InvalidData } from '../../data/errors.js';
import type { SearchKinds } from '../../data/search.js';
import { takeBytes } from '../../stores/byte-limit.js';
import type { InstanceRow, ListPosition, Store } from '../../stores/store.js';
import { newestFirst } from '../../stores/term-query.js';
import { type Condition, fits, type RowFilter, type TermFilter } from '../../stores/terms.js';
import type { Batch, Job } from '../batch/batch.js';
import type { Details } from '../instance/details.js';
import type { Instance } from '../instance/instance.js';
import { changingFields, valuesOf } from '../instance/terms.js';
import { type SearchMark, searchMarkName } from './search-values.js';
import { comparisonsOf, conditionsOf } from './where.js';

const ownedPerRead = 2000;

export type Submit = (job: Job) => Promise<void>;

/** A filter with its `where` worked out for each workflow that it may be about. */
export class Finding {
  private constructor(
    private readonly store: Store,
    private readonly filter: ListFilter,
    private readonly byWorkflow: ReadonlyMap<string, readonly Condition[]>,
  ) {}

  static async of(store: Store, submit: Submit, filter: ListFilter): Promise<Finding> {
    const { workflow, where, contracts = [] } = filter;
    const names = new Set(workflow === undefined ? (await store.count()).map((group) => group.workflow) : [workflow]);
    const comparisons = where ? comparisonsOf(where) : [];
    if (comparisons.length === 0) return new Finding(store, filter, new Map([...names].map((name) => [name, []])));

    const declared = new Map<string, SearchKinds>();
    for (const [{ name, search }] of contracts)
      if (name === (workflow ?? name)) declared.set(name, search?.kinds ?? {});
    const others = [...names].filter((name) => !declared.has(name));
    for (const [name, kinds] of await deployedKinds(submit, others)) declared.set(name, kinds);
    const wanted = [...new Set(comparisons.map(({ name }) => name))];
    const fitting = [...declared].filter(([, kinds]) => wanted.every((name) => Object.hasOwn(kinds, name)));
    if (fitting.length === 0) throw unknown(workflow, wanted, [...declared.values()].flatMap(Object.keys));
    return new Finding(
      store,
      filter,
      new Map(fitting.map(([name, kinds]) => [name, conditionsOf(comparisons, kinds)])),
    );
  }

  /** As `Store.list`. */
  async list(_: unknown, after: ListPosition | undefined, limit: number, mostBytes?: number): Promise<InstanceRow[]> {
    const found = new Map<number, InstanceRow>();
    for (const filter of this.termFilters()) {
      const busy = await this.busy(filter, after);
      const asked = filter.terms.length > 0 ? filter : { ...filter, terms: undefined };
      for (const row of [...busy, ...(await this.store.list(asked, after, limit, mostBytes))]) found.set(row.key, row);
    }
    return takeBytes([...found.values()].sort(newestFirst).slice(0, limit), ({ details }) => details, mostBytes);
  }

  async count(): Promise<number> {
    let count = 0;
    for (const filter of this.termFilters()) {
      const except = (await this.busy(filter, undefined)).map(({ key }) => key);
      count += except.length + (await this.store.countOf(except.length > 0 ? { ...filter, except } : filter));
    }
    return count;
  }

  /** Whether an instance has the `where`, the stage, the step and the error. */
  fits(workflow: string, details: Details): boolean {
    const search = new Map(details.search?.[1]);
    const holds = (term: Condition): boolean => {
      const { field } = term;
      const values = field[0] === '.' ? [search.get(field.slice(1)) ?? []].flat() : valuesOf(field as 'step', details);
      return values.some((value) => fits(term, value));
    };
    return this.byWorkflow.has(workflow) && this.termsOf(workflow).every(holds);
  }

  private termFilters(): TermFilter[] {
    const { where: _where, stage: _stage, step: _step, error: _error, contracts: _contracts, ...rest } = this.filter;
    return [...this.byWorkflow.keys()].map((workflow) => ({ ...rest, workflow, terms: this.termsOf(workflow) }));
  }

  private termsOf(workflow: string): Condition[] {
    const texts = (['error', 'step', 'stage'] as const).flatMap((field) => {
      const text = this.filter[field];
      return text === undefined ? [] : { field, values: [JSON.stringify(text)] };
    });
    return [...(this.byWorkflow.get(workflow) ?? []), ...texts];
  }

  /** The matches among those that workers have, whose stage and steps may be in no index. They must be read first. */
  private async busy(filter: TermFilter, from: ListPosition | undefined): Promise<InstanceRow[]> {
    if (!filter.terms.some(({ field }) => field in changingFields)) return [];
    const owned: TermFilter = { ...filter, terms: [], isOwned: true };
    const matches: InstanceRow[] = [];
    for (let after = from; ; ) {
      const rows = await this.store.list(owned, after, ownedPerRead, pageBytes);
      for (const row of rows) if (this.fits(row.workflow, JSON.parse(row.details))) matches.push(row);
      if (rows.length === 0) return matches;
      after = rows.at(-1);
    }
  }
}

export async function countOf(store: Store, submit: Submit, filter: ListFilter): Promise<number> {
  const { workflow, status, version, contracts: _, ...others } = filter;
  if (Object.values(others).some((value) => value !== undefined))
    return (await Finding.of(store, submit, filter)).count();
  return (await store.count()).reduce(
    (sum, group) => sum + (isIn(group, { workflow, status, version }) ? group.count : 0),
    0,
  );
}

/** By filter and workflow, since all the calls of a group share their filter. */
const findings = new WeakMap<ListFilter, Map<string, Finding>>();

/** Whether the instance, as the batch has it, still fits the part of the filter that is about its terms. */
export async function hasTerms(batch: Batch, { row, details }: Instance, filter: ListFilter): Promise<boolean> {
  const { workflow } = row;
  const known = findings.get(filter) ?? new Map<string, Finding>();
  const finding =
    known.get(workflow) ??
    (await Finding.of(batch.environment.store, (job) => job.run(batch), { ...filter, workflow }));
  findings.set(filter, known.set(workflow, finding));
  return finding.fits(workflow, details);
}

function isIn(group: Pick<InstanceRow, 'workflow' | 'status' | 'version'>, filter: RowFilter): boolean {
  const { workflow = group.workflow, version = group.version, status } = filter;
  return workflow === group.workflow && version === group.version && status?.includes(group.status) !== false;
}

/** For a caller with no build: what the workers have declared. */
async function deployedKinds(submit: Submit, workflows: readonly string[]): Promise<Map<string, SearchKinds>> {
  const kinds = new Map<string, SearchKinds>();
  if (workflows.length === 0) return kinds;
  await submit({
    async run({ transaction }) {
      for (const workflow of workflows.toSorted()) {
        const mark: Partial<SearchMark> = JSON.parse((await transaction.lockMark(searchMarkName(workflow))) ?? '{}');
        kinds.set(workflow, mark.kinds ?? {});
      }
    },
  });
  return kinds;
}

function unknown(workflow: string | undefined, wanted: readonly string[], known: readonly string[]): Error {
  const missing = wanted.filter((name) => !known.includes(name));
  const names = (missing.length > 0 ? missing : wanted).map(quote).join(' and ');
  const subject = workflow === undefined ? 'no workflow has' : `the workflow ${quote(workflow)} does not have`;
  const rest = known.length > 0 ? `. The names are ${[...new Set(known)].join(', ')}` : '';
  return new InvalidData(`where: ${subject} ${names} in its search${rest}`);
}
