import type {
  LaneQuery,
  LaneRow,
  LeasedTask,
  Loan,
  Place,
  QueueCount,
  QueuedTask,
  QueueRecord,
  QueueStatus,
  QueueStep,
  QueuesNow,
  QueueTables,
  QueueWrite,
  TaskKind,
  WaitingTask,
} from '../queue-tables.js';
import type { TaskId } from '../store.js';
import { bigints, texts } from './arrays.js';
import type { Database } from './database.js';
import { type Column, type Operation, Statements } from './operation.js';
import type { Rows, Statement, Value } from './pipeline.js';
import { clock } from './schema.js';
import { isGivenTask } from './tasks.js';

const isWaiting = 'worker IS NULL AND definition IS NOT NULL AND queue IS NOT NULL';
const ofGivenKind = 'definition = given.definition AND activity = given.activity AND crashes = given.crashes';

/** Each row of the query as an object, in one JSON array. */
const asJson = (query: string): string => `(SELECT coalesce(json_agg(found), '[]') FROM (${query}) AS found)`;

const placesOf = (
  condition: string,
): string => `SELECT t.* FROM unnest($1::bigint[], $2::bigint[]) AS given (instance, seq),
  LATERAL (SELECT * FROM wfc.tasks WHERE instance = given.instance AND ${condition} OFFSET 0) AS t`;
const selectPlaces = `SELECT ${asJson(`SELECT queue, queue_key AS key, loan, -min(rank) AS priority, definition, activity,
    crashes, (SELECT workflow FROM wfc.instances WHERE key = t.instance) AS workflow
  FROM (${placesOf('given.seq IS NULL')} UNION ALL ${placesOf('seq = given.seq')}) AS t
  WHERE ${isWaiting} GROUP BY instance, queue, queue_key, loan, definition, activity, crashes`)}`;

// It locks each row that is there without writing it.
const lockQueues = `INSERT INTO wfc.queues SELECT unnest($1::text[]), NULL
  ON CONFLICT (name) DO UPDATE SET name = excluded.name WHERE false`;

const firstLanes = (condition: string, limit: string): string =>
  `SELECT workflow, definition, activity, crashes, record, -rank AS priority, turn FROM wfc.lanes
  WHERE ${condition} ORDER BY queue, definition, activity, crashes, rank, turn LIMIT ${limit}`;

const heads = `WITH RECURSIVE heads AS ((${firstLanes('queue = q.name', '1')})
    UNION ALL SELECT following.* FROM heads h, LATERAL (${firstLanes(
      'queue = q.name AND (definition, activity, crashes) > (h.definition, h.activity, h.crashes)',
      '1',
    )}) AS following)
  SELECT * FROM heads`;
const wakeAt = (order: string): string =>
  `(SELECT wake_at FROM wfc.queue_records WHERE queue = q.name AND wake_at IS NOT NULL ORDER BY wake_at ${order} LIMIT 1)`;
const selectStatus = (condition: string): string =>
  `SELECT ${clock}, ${asJson(`SELECT name, state, ${asJson(heads)} AS heads, ${wakeAt('ASC')} AS "firstWake",
    ${wakeAt('DESC')} AS "lastWake" FROM wfc.queues q WHERE state IS NOT NULL AND ${condition}`)}`;
const statusOfAll = selectStatus('true');
const statusOfSome = selectStatus('name = ANY ($1::text[])');

const selectRecords = `SELECT r.state, r.wake_at FROM unnest($2::text[]) AS given (id)
  LEFT JOIN LATERAL (SELECT * FROM wfc.queue_records WHERE queue = $1 AND id = given.id OFFSET 0) AS r ON true`;

const dueRecords = (condition: string): string =>
  `(SELECT id FROM wfc.queue_records WHERE queue = $1 AND ${condition} ORDER BY wake_at LIMIT $4)`;
const selectDue = `${dueRecords('wake_at <= $2')} UNION ALL ${dueRecords('wake_at > $3')} LIMIT $4`;

const selectLanes = `SELECT ${asJson(firstLanes(`queue = $1 AND ${ofGivenKind}`, '$5'))}
  FROM unnest($2::text[], $3::text[], $4::bigint[]) AS given (definition, activity, crashes)`;

const firstWaiting = (column: string): string =>
  asJson(`SELECT instance, seq, queue_key AS key, -rank AS priority, position, deadline FROM wfc.tasks
    WHERE queue = $1 AND ${ofGivenKind} AND ${column} = given.record AND ${isWaiting}
    ORDER BY rank, position LIMIT given.most`);
const selectWaiting = `SELECT CASE WHEN is_loan = 1 THEN ${firstWaiting('loan')} ELSE ${firstWaiting('queue_key')} END
  FROM unnest($2::text[], $3::text[], $4::bigint[], $5::text[], $6::bigint[], $7::bigint[])
    AS given (definition, activity, crashes, record, is_loan, most)`;

// The check stands outside the lock's query, so that only the primary key can serve that.
const leaseTasks = `WITH given AS MATERIALIZED (
    SELECT t.* FROM unnest($2::bigint[], $3::bigint[]) WITH ORDINALITY AS wanted (instance, seq, n), LATERAL (
      SELECT instance, seq, n, ${isWaiting} AS waits FROM wfc.tasks
      WHERE instance = wanted.instance AND seq = wanted.seq FOR NO KEY UPDATE SKIP LOCKED) AS t)
  UPDATE wfc.tasks t SET worker = $1 FROM given WHERE ${isGivenTask} AND given.waits RETURNING given.n, t.body, coalesce(t.was_leased::int, 0)`;

type InQueue<Thing> = readonly [queue: string, thing: Thing];

const queue: Column<InQueue<unknown>> = ['queue', 'text', ([name]) => name];

/** The `rank` is the negative of the priority, so that one rising index gives the order. It travels as text. */
const rank = ({ priority }: { readonly priority: number }): string => `${-priority}`;

const putQueues: Operation<InQueue<string | null>> = {
  columns: [queue, ['state', 'text', ([, state]) => state]],
  sql: (given) => `WITH deleted AS (DELETE FROM wfc.queues q USING ${given} WHERE given.state IS NULL AND name = queue)
    UPDATE wfc.queues q SET state = given.state FROM ${given} WHERE given.state IS NOT NULL AND name = queue`,
};

const recordId: Column<InQueue<QueueRecord>> = ['id', 'text', ([, { id }]) => id];

const putRecords: Operation<InQueue<QueueRecord>> = {
  columns: [queue, recordId, ['wake_at', 'bigint', ([, r]) => r.wakeAt], ['state', 'text', ([, r]) => r.state]],
  sql: (given) => `INSERT INTO wfc.queue_records SELECT queue, id, wake_at, state FROM ${given}
    ON CONFLICT (queue, id) DO UPDATE SET wake_at = excluded.wake_at, state = excluded.state`,
};

const deleteRecords: Operation<InQueue<QueueRecord>> = {
  columns: [queue, recordId],
  sql: (given) => `DELETE FROM wfc.queue_records WHERE ctid = ANY (ARRAY(SELECT found.ctid FROM ${given}, LATERAL (
    SELECT ctid FROM wfc.queue_records WHERE queue = given.queue AND id = given.id OFFSET 0) AS found))`,
};

const laneKey: readonly Column<InQueue<LaneRow>>[] = [
  queue,
  ['definition', 'text', ([, lane]) => lane.definition],
  ['activity', 'text', ([, lane]) => lane.activity],
  ['crashes', 'bigint', ([, lane]) => lane.crashes],
  ['rank', 'text', ([, lane]) => rank(lane)],
  ['turn', 'bigint', ([, lane]) => lane.turn],
];

const deleteLanes: Operation<InQueue<LaneRow>> = {
  columns: laneKey,
  sql: (given) => `DELETE FROM wfc.lanes WHERE ctid = ANY (ARRAY(SELECT found.ctid FROM ${given}, LATERAL (
    SELECT ctid FROM wfc.lanes WHERE queue = given.queue AND ${ofGivenKind}
      AND rank = given.rank::float8 AND turn = given.turn OFFSET 0) AS found))`,
};

const addLanes: Operation<InQueue<LaneRow>> = {
  columns: [...laneKey, ['record', 'text', ([, lane]) => lane.record], ['workflow', 'text', ([, l]) => l.workflow]],
  sql: (given) => `INSERT INTO wfc.lanes
    SELECT queue, definition, activity, crashes, rank::float8, turn, record, workflow FROM ${given}`,
};

const addTasks: Operation<QueuedTask> = {
  columns: [
    ['instance', 'bigint', (task) => task.instance],
    ['seq', 'bigint', (task) => task.seq],
    ['crashes', 'bigint', (task) => task.crashes],
    ['position', 'bigint', (task) => task.position],
    ['definition', 'text', (task) => task.definition],
    ['activity', 'text', (task) => task.activity],
    ['worker', 'text', (task) => task.worker],
    ['body', 'text', (task) => task.body],
    ['queue', 'text', (task) => task.queue],
    ['queue_key', 'text', (task) => task.key],
    ['loan', 'text', (task) => task.loan],
    ['rank', 'text', rank],
    ['since', 'bigint', (task) => task.since],
    ['was_leased', 'bigint', (task) => Number(task.wasLeased)],
    ['deadline', 'bigint', (task) => task.deadline],
  ],
  sql: (given) => `INSERT INTO wfc.tasks SELECT instance, seq, crashes, position, definition, activity, worker, body,
    queue, queue_key, loan, rank::float8, since, nullif(was_leased = 1, false), deadline FROM ${given}`,
};

export async function allQueues(database: Database): Promise<QueuesNow> {
  return queuesNow(await database.query(statusOfAll));
}

export async function queueCounts(database: Database): Promise<QueueCount[]> {
  const counts = `SELECT queue, count(*) AS waiting, min(since) AS since FROM wfc.tasks WHERE ${isWaiting} GROUP BY queue`;
  return (await database.query<[QueueCount[]]>(`SELECT ${asJson(counts)}`)).flat(2);
}

export async function waitingOfKind(
  database: Database,
  name: string,
  kind: TaskKind,
  limit: number,
): Promise<string[]> {
  const text = `SELECT (SELECT id FROM wfc.instances WHERE key = instance) FROM wfc.tasks
    WHERE queue = $1 AND definition = $2 AND activity = $3 AND crashes = $4 AND ${isWaiting} LIMIT $5`;
  const values = [name, kind.definition, kind.activity, kind.crashes, limit];
  return [...new Set((await database.query<[string]>(text, values)).flat())];
}

function queuesNow(rows: Rows): QueuesNow {
  const [now, queues] = rows[0] as [number, QueueStatus[]];
  return { now, queues };
}

/** Each read is a round trip, and takes the statements with it that have gathered since the last. */
export class PostgresQueueTables implements QueueTables {
  private readonly dead = { tasks: 0, lanes: 0, records: 0 };
  private locked: readonly string[] = [];
  private readonly expected: InQueue<readonly string[]>[] = [];
  /** By queue and id, those that were read with the lock. */
  private readonly known = new Map<string, Map<string, QueueRecord | undefined>>();

  constructor(
    private readonly send: (statements: readonly Statement[]) => Promise<Rows[]>,
    private unsent: Statement[],
  ) {}

  /** The most entries that it has left dead in any one index. */
  get deadEntries(): number {
    return Math.max(...Object.values(this.dead));
  }

  /** Gives the statements that are left to send. The last reads the queues that the step has locked. */
  async run(step: QueueStep): Promise<Statement[]> {
    const steps = step(this);
    for (let next = steps.next(); !next.done; ) next = steps.next(await next.value);
    return [...this.unsent, { text: statusOfSome, values: [texts(this.locked)] }];
  }

  /** Takes the rows of that last statement. */
  statusIn(rows: Rows): readonly QueueStatus[] {
    return queuesNow(rows).queues;
  }

  setLoan(instance: number, { queue, key, loan }: Loan): void {
    const text =
      'UPDATE wfc.tasks SET loan = $1 WHERE instance = $2 AND queue = $3 AND queue_key = coalesce($4, queue_key)';
    this.unsent.push({ text, values: [loan, instance, queue, key] });
  }

  async places(instances: readonly number[], tasks: readonly TaskId[]): Promise<(Place & TaskKind)[]> {
    const keys = bigints([...instances, ...tasks.map(({ instance }) => instance)]);
    const seqs = bigints([...instances.map(() => null), ...tasks.map(({ seq }) => seq)]);
    return (await this.read<[(Place & TaskKind)[]]>(selectPlaces, keys, seqs)).flat(2);
  }

  expectRecords(name: string, ids: readonly string[]): void {
    if (ids.length > 0) this.expected.push([name, ids]);
  }

  async lock(names: readonly string[]): Promise<QueuesNow> {
    this.locked = names;
    const results = await this.sendWithUnsent([
      { text: lockQueues, values: [texts(names)] },
      { text: statusOfSome, values: [texts(names)] },
      ...this.expected.map(([name, ids]) => ({ text: selectRecords, values: [name, texts(ids)] })),
    ]);
    const [, status = [], ...records] = results;
    for (const [index, [name, ids]] of this.expected.entries()) this.known.set(name, byId(ids, records[index] ?? []));
    return queuesNow(status);
  }

  async records(name: string, ids: readonly string[]): Promise<(QueueRecord | undefined)[]> {
    const known = this.known.get(name);
    const unread = ids.filter((id) => !known?.has(id));
    const found = byId(unread, unread.length > 0 ? await this.read(selectRecords, name, texts(unread)) : []);
    return ids.map((id) => known?.get(id) ?? found.get(id));
  }

  async dueRecords(name: string, by: number, beyond: number, limit: number): Promise<string[]> {
    return (await this.read<[string]>(selectDue, name, by, beyond, limit)).flat();
  }

  wakeRecords(name: string): void {
    this.known.delete(name);
    this.unsent.push({ text: 'UPDATE wfc.queue_records SET wake_at = 0 WHERE queue = $1', values: [name] });
  }

  async lanes(name: string, kinds: readonly TaskKind[], limit: number): Promise<LaneRow[][]> {
    return (await this.read<[LaneRow[]]>(selectLanes, name, ...columnsOf(kinds), limit)).flat();
  }

  async waiting(name: string, lanes: readonly LaneQuery[]): Promise<WaitingTask[][]> {
    const rows = await this.read<[WaitingTask[]]>(
      selectWaiting,
      name,
      ...columnsOf(lanes.map(({ kind }) => kind)),
      texts(lanes.map(({ record }) => record)),
      bigints(lanes.map(({ isLoan }) => Number(isLoan))),
      bigints(lanes.map(({ limit }) => limit)),
    );
    return rows.flat();
  }

  async lease(worker: string, tasks: readonly TaskId[]): Promise<(LeasedTask | undefined)[]> {
    const ids = [bigints(tasks.map(({ instance }) => instance)), bigints(tasks.map(({ seq }) => seq))];
    const rows = await this.read<[number, string, number]>(leaseTasks, worker, ...ids);
    const leased = new Map(rows.map(([n, body, wasLeased]) => [n, { body, wasLeased: wasLeased === 1 }]));
    this.dead.tasks += leased.size;
    return tasks.map((_, index) => leased.get(index + 1));
  }

  write({ name, state, records, removedLanes, addedLanes, tasks }: QueueWrite): void {
    const inQueue = <Thing>(things: readonly Thing[]): InQueue<Thing>[] => things.map((thing) => [name, thing]);
    const statements = new Statements()
      .add(putQueues, inQueue(state === undefined ? [] : [state]))
      .add(deleteRecords, inQueue(records.filter((record) => record.state === null)))
      .add(putRecords, inQueue(records.filter((record) => record.state !== null)))
      .add(deleteLanes, inQueue(removedLanes))
      .add(addLanes, inQueue(addedLanes))
      .add(addTasks, tasks);
    this.unsent.push(...statements.all);
    this.dead.lanes += removedLanes.length;
    // Any other is updated in place.
    this.dead.records += records.filter((record) => record.state === null || record.wakeAt !== null).length;
  }

  private async read<Row extends unknown[]>(text: string, ...values: Value[]): Promise<Row[]> {
    return (await this.sendWithUnsent([{ text, values }]))[0] as Row[];
  }

  /** Gives the rows of these statements alone. */
  private async sendWithUnsent(statements: readonly Statement[]): Promise<Rows[]> {
    const all = [...this.unsent, ...statements];
    this.unsent = [];
    return (await this.send(all)).slice(-statements.length);
  }
}

/** Takes the rows of `selectRecords`. */
function byId(ids: readonly string[], rows: Rows): Map<string, QueueRecord | undefined> {
  return new Map(
    ids.map((id, index) => {
      const [state, wakeAt] = rows[index] as [string | null, number | null];
      return [id, state === null ? undefined : { id, state, wakeAt }];
    }),
  );
}

function columnsOf(kinds: readonly TaskKind[]): Value[] {
  return [
    texts(kinds.map(({ definition }) => definition)),
    texts(kinds.map(({ activity }) => activity)),
    bigints(kinds.map(({ crashes }) => crashes)),
  ];
}
