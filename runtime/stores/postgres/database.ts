import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, ClientConfig, Pool, PoolClient } from 'pg';
import { loadDriver } from '../../drivers/load-driver.js';
import { load } from '../../drivers/pg.cjs';
import { DatabaseLost, StoreError, type StoreFailure } from '../store-error.js';
import { explain, isLost, isMissing } from './errors.js';
import { migrate } from './migrate.js';
import { awaitTurn, sharesConnections } from './pooler.js';
import { IdleLimit, Session } from './session.js';

/** How long a call waits for a database that was there before, as through a restart or a failover. */
const patience = 10_000;
const connectTimeout = 10_000;
/** Past this, a connection counts as lost. It is longer than any lock is waited for. */
const answerTimeout = 120_000;
const readers = 4;

/** By type. Its own, so that parsers which the application gave to `pg` change nothing here. */
const parsers = new Map<number, (text: string) => unknown>([
  [16, (text) => text === 't'],
  [20, Number],
  [23, Number],
  [114, JSON.parse],
]);

/** By text, of which there are few, since every value is a parameter. */
const statementNames = new Map<string, string>();

/** The connections to one database: one for transactions, and a few for reads, which so never hold up a commit. */
export class Database {
  /** For messages. It holds no password. */
  readonly place: string;
  readonly newClient: () => Client;
  private readonly writers: Pool;
  private readonly readers: Pool;
  private readonly idleLimit = new IdleLimit();
  private migrated: Promise<void> | undefined;
  private loss: DatabaseLost | undefined;
  private isShared = false;
  private wasReached = false;
  private hadSchema = false;
  private closing: Promise<unknown> | undefined;

  constructor(url: string) {
    const driver = loadDriver('PostgreSQL', 'pg', load);
    const config: ClientConfig = {
      connectionString: url,
      fallback_application_name: 'wfc',
      pipeline: true,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      connectionTimeoutMillis: connectTimeout,
      query_timeout: answerTimeout,
      types: { getTypeParser: (oid: number) => parsers.get(oid) ?? String },
    };
    // A pool would apply `connectionTimeoutMillis` to its queue as well.
    class Connection extends driver.Client {
      constructor() {
        super(config);
        this.on('error', () => {});
      }
    }
    const pool = (max: number): Pool =>
      new driver.Pool({
        Client: Connection,
        max,
        idleTimeoutMillis: 60_000,
        allowExitOnIdle: true,
        onConnect: (client) => awaitTurn(client, this.place),
      }).on('error', () => {});

    const { host, port, database } = new Connection();
    this.place = `PostgreSQL (${host}:${port}/${database})`;
    this.newClient = () => new Connection();
    this.writers = pool(2);
    this.readers = pool(readers);
  }

  /** For the one transaction that a host has open. */
  session(): Promise<Session> {
    return this.persistently(async () => new Session(await this.writers.connect(), this.idleLimit));
  }

  /** Runs a statement that is safe to repeat, in a transaction of its own and one round trip. Each row is an array. */
  query<Row extends unknown[]>(text: string, values: unknown[] = []): Promise<Row[]> {
    const name = statementNames.get(text) ?? `wfc ${createHash('sha256').update(text).digest('base64url')}`;
    statementNames.set(text, name);
    return this.persistently(async () => {
      const [rows] = await new Session(await this.readers.connect(), new IdleLimit()).commit([{ name, text, values }]);
      return rows as Row[];
    });
  }

  /** The same, once, where failing does no harm. */
  async tryQuery(text: string, values: unknown[]): Promise<void> {
    await this.readers.query(text, values).catch(() => {});
  }

  /** Not behind a pooler that would leave a `LISTEN` to its other clients, and pass nothing on. */
  mayListen(): Promise<boolean> {
    return this.persistently(async () => !this.isShared);
  }

  /** From now on every call fails. */
  giveUp(reason: string, cause: unknown): DatabaseLost {
    this.loss ??= new DatabaseLost(this.place, reason, { cause });
    return this.loss;
  }

  /** The error for a statement that failed. A schema that has gone took this process's commits with it. */
  explain(error: unknown, failure?: StoreFailure): StoreError {
    if (this.hadSchema && isMissing(error)) return this.giveUp('its schema wfc, or a table of it, was dropped', error);
    return explain(this.place, error, failure);
  }

  async close(): Promise<void> {
    this.closing ??= Promise.all([this.writers.end(), this.readers.end()]);
    await this.closing;
  }

  private async persistently<Result>(attempt: () => Promise<Result>): Promise<Result> {
    let deadline: number | undefined;
    for (let pause = 5; ; pause = Math.min(pause * 2, 250)) {
      if (this.closing) throw new StoreError('unavailable', `The engine on ${this.place} is closed.`);
      if (this.loss) throw this.loss;
      try {
        this.migrated ??= this.migrate();
        await this.migrated;
        return await attempt();
      } catch (error) {
        deadline ??= performance.now() + patience;
        // A wrong address should fail at once.
        if (!isLost(error) || !this.wasReached || performance.now() > deadline) throw this.explain(error);
        await sleep(pause);
      }
    }
  }

  private async migrate(): Promise<void> {
    let client: PoolClient | undefined;
    try {
      client = await this.writers.connect();
      this.wasReached = true;
      this.isShared = await sharesConnections(client, this.newClient, this.place);
      await migrate(client, this.place);
      this.hadSchema = true;
      client.release();
    } catch (error) {
      client?.release(true);
      this.migrated = undefined;
      throw error;
    }
  }
}
