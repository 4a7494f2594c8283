import type { Report } from '../store.js';
import { instance, type Keyed, lookUp, type Operation } from './operation.js';

// The lock keeps the task's removal, and that of its report, behind this commit.
export const putReports: Operation<Report> = {
  columns: [
    ['instance', 'bigint', (report) => report.instance],
    ['seq', 'bigint', (report) => report.seq],
    ['worker', 'text', (report) => report.worker],
    ['call', 'text', (report) => report.call],
    ['content', 'text', (report) => report.json],
  ],
  sql: (
    given,
  ) => `INSERT INTO wfc.reports SELECT instance, call, content FROM ${given}, LATERAL (SELECT FROM wfc.tasks t
      WHERE t.instance = given.instance AND t.seq = given.seq AND t.worker = given.worker FOR KEY SHARE SKIP LOCKED) AS held
    ON CONFLICT (instance, call) DO UPDATE SET content = excluded.content`,
};

export const removeReports: Operation<Keyed<string>> = {
  columns: [instance, ['call', 'text', ([, call]) => call]],
  sql: (given) =>
    `DELETE FROM wfc.reports r USING ${given} WHERE ${lookUp('r.instance', 'given.instance')} AND r.call = given.call`,
};

export const selectCalls = `SELECT
    (SELECT CASE WHEN worker IS NULL THEN queue END FROM wfc.tasks WHERE instance = given.key AND seq = given.seq),
    (SELECT content FROM wfc.reports WHERE instance = given.key AND call = given.call)
  FROM unnest($1::bigint[], $2::bigint[], $3::text[]) AS given (key, seq, call)`;
