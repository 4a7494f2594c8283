import { type Changes, type InstanceWrite, type TaskId, withdrawn } from '../store.js';
import { type Column, expectAll, instance, type Keyed, lookUp, type Operation } from './operation.js';

/** The rows of the index `tasks_queued`. */
const isQueued = 'worker IS NULL AND definition IS NOT NULL AND queue IS NULL';
const queueOrder = 'ORDER BY definition, activity, crashes, position, instance, seq';

/** The first `$4` tasks of the queue `$1`, `$2`, `$3`. */
export const queueStart = `SELECT instance, seq FROM wfc.tasks
  WHERE ${isQueued} AND definition = $1 AND activity = $2 AND crashes = $3 ${queueOrder} LIMIT $4`;

const firstQueued = (condition: string): string => `SELECT definition, activity, crashes, position, instance
  FROM wfc.tasks WHERE ${isQueued} AND ${condition} ${queueOrder} LIMIT 1`;

/** Every `QueueHead`, as JSON. It descends the index once for each queue. */
export const queueHeads = `WITH RECURSIVE heads AS (
    (${firstQueued('true')})
    UNION ALL
    SELECT following.* FROM heads h,
      LATERAL (${firstQueued('(definition, activity, crashes) > (h.definition, h.activity, h.crashes)')}) AS following)
  SELECT coalesce(json_agg(json_build_object('definition', definition, 'activity', activity, 'crashes', crashes,
    'position', position, 'workflow', (SELECT workflow FROM wfc.instances WHERE key = instance))), '[]') FROM heads`;

export const isGivenTask = `${lookUp('t.instance', 'given.instance')} AND t.seq = given.seq`;

const leased: readonly Column<TaskId & { readonly worker: string }>[] = [
  ['instance', 'bigint', (task) => task.instance],
  ['seq', 'bigint', (task) => task.seq],
  ['worker', 'text', (task) => task.worker],
];

export const finishTasks: Operation<Changes['finishedTasks'][number]> = {
  columns: leased,
  sql: (given, count) =>
    expectAll(
      'A task',
      count,
      `DELETE FROM wfc.tasks t USING ${given} WHERE ${isGivenTask} AND t.worker = given.worker RETURNING 1`,
    ),
};

export const releaseTasks: Operation<Changes['releasedTasks'][number]> = {
  columns: [...leased, ['crashes', 'bigint', (task) => task.crashes]],
  sql: (given) => `UPDATE wfc.tasks t SET worker = NULL, was_leased = true, deadline = NULL, crashes = given.crashes
    FROM ${given} WHERE ${isGivenTask} AND t.worker = given.worker`,
};

export const removeTasks: Operation<Keyed<number>> = {
  columns: [instance, ['seq', 'bigint', ([, seq]) => seq]],
  sql: (given) => `DELETE FROM wfc.tasks t USING ${given} WHERE ${isGivenTask}`,
};

export const checkUncommitted: Operation<Keyed<number>> = {
  columns: removeTasks.columns,
  sql: (given, count) =>
    expectAll(
      'A task',
      count,
      `SELECT FROM ${given}, LATERAL (SELECT FROM wfc.tasks t WHERE ${isGivenTask} AND t.outcome IS NULL FOR UPDATE) t`,
    ),
};

export const withdrawTasks: Operation<Keyed<number>> = {
  columns: removeTasks.columns,
  sql: (given) => `UPDATE wfc.tasks t SET queue = NULL, loan = NULL, position = 0, activity = '${withdrawn}'
    FROM ${given} WHERE ${isGivenTask} AND t.queue IS NOT NULL AND t.worker IS NULL AND t.was_leased IS NULL`,
};

export const setTaskDefinitions: Operation<Keyed<string | null>> = {
  columns: [instance, ['definition', 'text', ([, definition]) => definition]],
  sql: (given) => `UPDATE wfc.tasks t SET definition = given.definition
    FROM ${given} WHERE ${lookUp('t.instance', 'given.instance')} AND t.definition IS DISTINCT FROM given.definition`,
};

export const addTasks: Operation<Keyed<InstanceWrite['tasks'][number]>> = {
  columns: [
    instance,
    ['seq', 'bigint', ([, task]) => task.seq],
    ['crashes', 'bigint', ([, task]) => task.crashes],
    ['position', 'bigint', ([, task]) => task.position],
    ['definition', 'text', ([, task]) => task.definition],
    ['activity', 'text', ([, task]) => task.activity],
    ['worker', 'text', ([, task]) => task.worker],
    ['body', 'text', ([, task]) => task.body],
  ],
  sql: (given) => `INSERT INTO wfc.tasks
    SELECT instance, seq, crashes, position, definition, activity, worker, body FROM ${given}`,
};
