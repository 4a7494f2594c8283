/**
 * Reading by terms in SQL. No planner knows which condition is the rare one, so each index is probed for a bounded number
 * of entries, and the bound grows. A query then costs a few times what its best index would.
 */
import { statuses } from '../data/status.js';
import { totalBytes } from './byte-limit.js';
import type { InstanceRow, ListPosition } from './store.js';
import type { Condition, TermFilter } from './terms.js';

export type Bind = (value: string | number) => string;

/** Its parameters are bound in the order of its text. */
export type Sql = (bind: Bind) => string;

/** What differs between databases. The instance's row is called `i`. */
export interface Dialect {
  /** A table under an alias, to be read through that index. */
  table(name: string, alias: string, index?: string): string;
  /** After the entries `t`: the row of each, looked up in that order. */
  readonly joinRow: string;
  idPrefix(prefix: string): Sql;
  version(version: number): Sql;
  notAmong(keys: readonly number[]): Sql;
  /** A value of a term as it is stored. */
  stored(value: string): string;
}

/** A statement for the store to run. With `mostBytes` it gives keys, newest first, and the answer is their rows. */
export interface Question {
  readonly sql: Sql;
  readonly mostBytes?: number;
}

export type Asking<Result> = Generator<Question, Result, unknown[]>;

/** One way to come to the instances. Their entries are `t` if it has a `term`, and else their rows. */
interface Source {
  readonly table: string;
  readonly conditions: readonly Sql[];
  readonly term?: Condition;
}

const growth = 4;
/** A probe costs a round trip, beside which so many entries are nothing. */
const leastProbe = 256;
const oldest: ListPosition = { createdAt: Number.MIN_SAFE_INTEGER, key: 0 };

export function* listByTerms(
  dialect: Dialect,
  filter: TermFilter,
  after: ListPosition | undefined,
  limit: number,
  mostBytes: number,
): Asking<InstanceRow[]> {
  const found = new Map<number, InstanceRow>();
  for (const terms of alternativesOf(filter.terms)) {
    for (const row of yield* new Query(dialect, { ...filter, terms }, after).list(limit, mostBytes))
      found.set(row.key, row);
  }
  return [...found.values()].sort(newestFirst).slice(0, limit);
}

export function* countByTerms(dialect: Dialect, filter: TermFilter): Asking<number> {
  return yield* new Query(dialect, filter, undefined).count();
}

export function newestFirst(one: ListPosition, other: ListPosition): number {
  return other.createdAt - one.createdAt || other.key - one.key;
}

/** The index is in order of time only within one value. */
function alternativesOf([first, ...rest]: readonly Condition[]): Condition[][] {
  if (!first) return [[]];
  const own = 'values' in first ? first.values.map((value) => ({ field: first.field, values: [value] })) : [first];
  return alternativesOf(rest).flatMap((others) => own.map((one) => [one, ...others]));
}

class Query {
  /** What is left to read lies below `top`, and no lower than `bottom`. */
  private top: ListPosition;
  private readonly bottom: ListPosition;

  constructor(
    private readonly dialect: Dialect,
    private readonly filter: TermFilter,
    after: ListPosition | undefined,
  ) {
    const { createdAfter, createdBefore = Number.MAX_SAFE_INTEGER } = filter;
    this.top = after && after.createdAt < createdBefore ? after : { createdAt: createdBefore, key: 0 };
    this.bottom = createdAfter === undefined ? oldest : { createdAt: createdAfter + 1, key: 0 };
  }

  *list(limit: number, mostBytes: number): Asking<InstanceRow[]> {
    const { terms } = this.filter;
    const inOrder = terms.map((term) => this.inOrderOfTime(term));
    const unordered = [...terms.flatMap((term) => ('from' in term ? this.byValue(term) : [])), ...this.rowSources()];
    const [only, ...others] = [...inOrder, ...unordered];
    if (others.length === 0) return yield* this.read(only ?? this.group(), this.bottom, limit, mostBytes);

    const rows: InstanceRow[] = [];
    let bytesLeft = mostBytes;
    for (let entries = Math.max(2 * limit, leastProbe); ; entries *= growth) {
      let source = yield* this.firstWithAtMost(entries, unordered);
      let end = this.bottom;
      if (!source) [source, end] = yield* this.sparsest(inOrder, growth * entries);
      if (!source) continue;
      const more = yield* this.read(source, end, limit - rows.length, bytesLeft);
      for (const row of more) rows.push(row);
      bytesLeft -= totalBytes(more.map(({ details }) => details));
      if (end === this.bottom || rows.length === limit || bytesLeft <= 0) return rows;
      this.top = end;
    }
  }

  *count(): Asking<number> {
    const sources = [...this.filter.terms.map((term) => this.byValue(term)), ...this.rowSources()];
    let source = sources.length < 2 ? (sources[0] ?? this.group()) : undefined;
    for (let entries = leastProbe; !source; entries *= growth) source = yield* this.firstWithAtMost(entries, sources);
    const chosen = source;
    const [[count]] = (yield {
      sql: (bind) => `SELECT count(*) ${this.matching(chosen, this.bottom)(bind)}`,
    }) as [[number]];
    return count;
  }

  private *firstWithAtMost(entries: number, sources: readonly Source[]): Asking<Source | undefined> {
    for (const source of sources) {
      const sql: Sql = (bind) =>
        `SELECT 1 FROM ${source.table} WHERE ${all(source.conditions)(bind)} LIMIT 1 OFFSET ${bind(entries)}`;
      if ((yield { sql }).length === 0) return source;
    }
    return undefined;
  }

  /** The source whose next `entries` reach furthest back, and how far. */
  private *sparsest(sources: readonly Source[], entries: number): Asking<[Source | undefined, ListPosition]> {
    let best: [Source | undefined, ListPosition] = [undefined, this.top];
    for (const source of sources) {
      const sql: Sql = (bind) => `SELECT t.created_at, t.instance FROM ${source.table}
        WHERE ${all([...source.conditions, this.between(source, this.bottom)])(bind)}
        ORDER BY t.created_at DESC, t.instance DESC LIMIT 1 OFFSET ${bind(entries)}`;
      const [last] = (yield { sql }) as [createdAt: number, key: number][];
      if (!last) return [source, this.bottom];
      const end = { createdAt: last[0], key: last[1] };
      if (newestFirst(best[1], end) < 0) best = [source, end];
    }
    return best;
  }

  private *read(source: Source, end: ListPosition, limit: number, mostBytes: number): Asking<InstanceRow[]> {
    const [time, key] = positionIn(source);
    const sql: Sql = (bind) =>
      `SELECT ${key} ${this.matching(source, end)(bind)} ORDER BY ${time} DESC, ${key} DESC LIMIT ${bind(limit)}`;
    return (yield { sql, mostBytes }) as InstanceRow[];
  }

  /** The `FROM` and `WHERE` of all that match, down to `end`. */
  private matching(source: Source, end: ListPosition): Sql {
    const { dialect, filter } = this;
    const { term } = source;
    const others = filter.terms.filter((other) => other !== term);
    const needsRow = !term || filter.except !== undefined || this.rowSources().length > 0;
    const conditions = [
      ...source.conditions,
      ...(term ? [this.hasValue(term, 't')] : []),
      this.between(source, end),
      ...(needsRow ? this.ofRow() : []),
      ...others.map((other) => this.hasTerm(other, positionIn(source)[1])),
    ];
    return (bind) => `FROM ${source.table} ${term && needsRow ? dialect.joinRow : ''} WHERE ${all(conditions)(bind)}`;
  }

  private between(source: Source, end: ListPosition): Sql {
    const { top } = this;
    const position = `(${positionIn(source).join(', ')})`;
    return (bind) => `${position} < (${bind(top.createdAt)}, ${bind(top.key)})
      AND ${position} >= (${bind(end.createdAt)}, ${bind(end.key)})`;
  }

  private inOrderOfTime(term: Condition): Source {
    if ('values' in term) return this.byValue(term);
    // The second condition is that of the partial index.
    const conditions = [this.ofField(term), () => "t.field < '0'"];
    return { table: this.dialect.table('terms', 't', 'terms_by_time'), conditions, term };
  }

  private byValue(term: Condition): Source {
    const conditions = [this.ofField(term), this.hasValue(term, 't')];
    return { table: this.dialect.table('terms', 't', 'terms_by_value'), conditions, term };
  }

  private rowSources(): Source[] {
    const { dialect } = this;
    const { status, version, parentId, idPrefix, isOwned } = this.filter;
    const by = (index: string, condition: Sql): Source => ({
      table: dialect.table('instances', 'i', index),
      conditions: [condition],
    });
    if (isOwned) return [by('instances_owned', () => 'i.owner IS NOT NULL')];
    return [
      ...(parentId === undefined ? [] : [by('instances_children', (bind) => `i.parent_id = ${bind(parentId)}`)]),
      ...(idPrefix ? [by('instances_by_id', dialect.idPrefix(idPrefix))] : []),
      ...(status || version !== undefined ? [this.group()] : []),
    ];
  }

  private group(): Source {
    const { workflow, status = statuses, version } = this.filter;
    const conditions: Sql[] = [(bind) => `i.workflow = ${bind(workflow)}`, among('i.status', status)];
    if (version !== undefined) conditions.push(this.dialect.version(version));
    return { table: this.dialect.table('instances', 'i', 'instances_listed'), conditions };
  }

  /** Joined to a text, a column is in no index, so that the planner keeps to the source. */
  private ofRow(): Sql[] {
    const { workflow, status, version, parentId, idPrefix, isOwned, except } = this.filter;
    const conditions: (Sql | undefined)[] = [
      among("i.workflow || ''", [workflow]),
      status && among("i.status || ''", status),
      version === undefined ? undefined : (bind) => `i.version + 0 = ${bind(version)}`,
      parentId === undefined ? undefined : among("i.parent_id || ''", [parentId]),
      idPrefix ? (bind) => `substr(i.id, 1, length(${bind(idPrefix)})) = ${bind(idPrefix)}` : undefined,
      isOwned && (() => 'i.owner IS NOT NULL'),
      except && this.dialect.notAmong(except),
    ];
    return conditions.filter((condition) => condition !== undefined);
  }

  private ofField({ field }: Condition): Sql {
    return (bind) => `t.workflow = ${bind(this.filter.workflow)} AND t.field = ${bind(field)}`;
  }

  private hasValue(term: Condition, alias: string): Sql {
    const column = `${alias}.value`;
    if ('from' in term) return (bind) => `${column} >= ${bind(term.from)} AND ${column} < ${bind(term.to)}`;
    return among(
      column,
      term.values.map((value) => this.dialect.stored(value)),
    );
  }

  /** Not `EXISTS`, which a planner may turn into a join that begins at the other end. */
  private hasTerm(term: Condition, key: string): Sql {
    return (bind) => `(SELECT 1 FROM ${this.dialect.table('terms', 'x')} WHERE x.instance = ${key}
      AND x.field = ${bind(term.field)} AND ${this.hasValue(term, 'x')(bind)} LIMIT 1) = 1`;
  }
}

function positionIn({ term }: Source): readonly [time: string, key: string] {
  return term ? ['t.created_at', 't.instance'] : ['i.created_at', 'i.key'];
}

function all(conditions: readonly Sql[]): Sql {
  return (bind) => conditions.map((condition) => condition(bind)).join(' AND ');
}

function among(column: string, values: readonly string[]): Sql {
  return (bind) => (values.length > 0 ? `${column} IN (${values.map(bind).join(', ')})` : '1 = 0');
}
