import type { Connection } from './connection.js';
import { Deadline, patience } from './deadline.js';
import { hasState, tooManyConnections } from './errors.js';
import { lockClasses } from './settings.js';

/** A request is believed to be at work for this long while the server is too full to be asked. */
const longestDoubt = 120_000;

/**
 * For each tag of `$1` that a server process holds, whether that is at work. One that has long been waiting for this
 * client is ended, since it may have half of a commit, and would keep its locks.
 */
const findWork = `SELECT objid::bigint AS tag, wait_event_type IS DISTINCT FROM 'Client' AS working,
    CASE WHEN wait_event_type = 'Client' AND state <> 'idle' AND state_change < clock_timestamp() - interval '1 s'
      THEN pg_terminate_backend(pid) END
  FROM pg_locks JOIN pg_stat_activity USING (pid)
  WHERE locktype = 'advisory' AND objsubid = 2 AND classid = ${lockClasses.connection} AND objid::bigint = ANY ($1)
    AND datname = current_database()`;

/** Asks the server about connections that have gone quiet, on one new connection at a time. */
export class Probe {
  private readonly questions = new Map<number, ((isWorking: boolean | undefined) => void)[]>();
  private isAsking = false;
  private fullSince: number | undefined;

  constructor(private readonly connect: () => Promise<Connection>) {}

  isWorking(tag: number): Promise<boolean | undefined> {
    return new Promise((resolve) => {
      this.questions.set(tag, [...(this.questions.get(tag) ?? []), resolve]);
      if (!this.isAsking) void this.askAll();
    });
  }

  private async askAll(): Promise<void> {
    this.isAsking = true;
    while (this.questions.size > 0) {
      const asked = [...this.questions];
      this.questions.clear();
      const isWorking = await this.ask(asked.map(([tag]) => tag));
      for (const [tag, waiters] of asked) for (const resolve of waiters) resolve(isWorking(tag));
    }
    this.isAsking = false;
  }

  private async ask(tags: number[]): Promise<(tag: number) => boolean | undefined> {
    let connection: Connection | undefined;
    try {
      connection = await this.connect();
      const { rows } = await connection.watch(connection.client.query(findWork, [tags]), new Deadline(patience / 3));
      this.fullSince = undefined;
      return (tag) => rows.some((row) => row.tag === tag && row.working);
    } catch (error) {
      if (!hasState(error, tooManyConnections)) return () => undefined;
      this.fullSince ??= performance.now();
      const isBelieved = performance.now() - this.fullSince < longestDoubt;
      if (!isBelieved) this.fullSince = undefined;
      return () => isBelieved;
    } finally {
      connection?.end();
    }
  }
}
