import { setTimeout as sleep } from 'node:timers/promises';
import type { Pool as DriverPool, PoolClient } from 'pg';
import { loadDriver } from '../../drivers/load-driver.js';
import { load } from '../../drivers/pg.cjs';
import { KeyGuard } from '../key-guard.js';
import { DatabaseLost, StoreError, type StoreFailure } from '../store-error.js';
import { Address } from './address.js';
import { Connection, type Network } from './connection.js';
import { Availability, type Deadline, patience, timerStep } from './deadline.js';
import { explain, isLost, isMissing, isRace, Silence } from './errors.js';
import { keyMark } from './key-mark.js';
import { migrate } from './migrate.js';
import type { Namespace } from './namespace.js';
import { parserFor, type Rows, type Value } from './pipeline.js';
import { Pool } from './pool.js';
import { sharesConnections } from './pooler.js';
import { Probe } from './probe.js';
import { IdleLimit, Session } from './session.js';

const readers = 3;
/** Once the database has been reached, a connection that hangs as it opens leaves time for a second try. */
const reconnectTimeout = 5000;
/** How long `close` waits for requests that are under way. */
const closeTimeout = 1000;

/** The connections to one database: one for transactions, and a few for reads, which so never hold up a commit. */
export class Database {
  /** For messages. It holds no password. */
  readonly place: string;
  readonly network: Network;
  readonly keyGuard: KeyGuard;
  /** Its `held`, for `keysFit`. */
  readonly heldKeys: string;
  private readonly connections = new Set<Connection>();
  private readonly writer: Pool;
  private readonly readers: Pool;
  private readonly idleLimit = new IdleLimit();
  private migrated: Promise<void> | undefined;
  private loss: DatabaseLost | undefined;
  private isShared = false;
  private wasReached = false;
  private hadSchema = false;
  private closing: Promise<void> | undefined;
  private lent: DriverPool | undefined;

  constructor(
    source: string | DriverPool,
    readonly namespace: Namespace,
    keyIds: readonly string[] = [],
    onShutOut = (): void => {},
  ) {
    const driver = loadDriver('PostgreSQL', 'pg', load);
    const address = new Address(driver, source);
    const availability = new Availability();
    const connect = (): Promise<Connection> => this.connect();
    const probe = new Probe(connect);
    this.network = {
      driver,
      address,
      namespace,
      config: {
        fallback_application_name: 'wfc',
        ...address.config,
        pipeline: true,
        keepAlive: true,
        keepAliveInitialDelayMillis: 10_000,
        types: { getTypeParser: parserFor },
      },
      availability,
      isWorking: (tag) => probe.isWorking(tag),
      onSilence: () => this.dropIdleConnections(),
    };
    const { host, port, database } = new Connection(this.network).client;
    this.place = `PostgreSQL (${host}:${port}/${database})`;
    this.keyGuard = new KeyGuard(this.place, keyIds, onShutOut);
    this.heldKeys = JSON.stringify(keyIds);
    this.writer = new Pool(1, connect, availability);
    this.readers = new Pool(readers, connect, availability);
  }

  /** A connection outside the pools. `close` ends it too. */
  async connect(): Promise<Connection> {
    this.checkOpen();
    const connection = new Connection(this.network);
    this.connections.add(connection);
    connection.client.once('end', () => this.connections.delete(connection));
    connection.isBusy = true;
    await connection.open(this.wasReached ? reconnectTimeout : patience - 2 * timerStep);
    connection.isBusy = false;
    this.wasReached = true;
    this.network.availability.answered();
    return connection;
  }

  /**
   * A plain client for users' code, once the schema is there. It must be released. It has none of wfc's settings, so
   * wfc's own SQL on it needs `namespace.qualify`, and cannot rely on type parsers.
   * It waits while as many are lent out as the service's pool may have, or 10 with a URL.
   */
  borrow(): Promise<PoolClient> {
    return this.persistently(() => {
      this.lent ??= this.network.address.newPool();
      return this.lent.connect();
    });
  }

  /** For the one transaction that a host has open. */
  session(): Promise<Session> {
    return this.persistently(
      async (deadline) => new Session(this.writer, await this.writer.take(deadline), this.idleLimit),
    );
  }

  /** Runs a statement that is safe to repeat, in a transaction of its own and one round trip. Each row is an array. */
  query<Row extends unknown[]>(text: string, values: readonly Value[] = []): Promise<Row[]> {
    return this.persistently((deadline) => this.queryOnce(this.readers, text, values, deadline)) as Promise<Row[]>;
  }

  /** The same on the connection for transactions, which must be free. So it waits behind no other read. */
  queryAsWriter<Row extends unknown[]>(text: string, values: readonly Value[] = []): Promise<Row[]> {
    return this.persistently((deadline) => this.queryOnce(this.writer, text, values, deadline)) as Promise<Row[]>;
  }

  /** Once, where failing does no harm. */
  async tryQuery(text: string, values: readonly Value[] = []): Promise<void> {
    await this.queryOnce(this.readers, text, values, this.network.availability.deadline()).catch(() => {});
  }

  /** The same for a command that cannot run in a transaction. */
  async tryCommand(text: string): Promise<void> {
    const deadline = this.network.availability.deadline();
    const connection = await this.readers.take(deadline).catch(() => undefined);
    if (!connection) return;
    await connection
      .watch(connection.client.query(this.namespace.qualify(text)), deadline)
      .catch(() => connection.end());
    this.readers.give(connection);
  }

  /** Not behind a pooler that would leave a `LISTEN` to its other clients, and pass nothing on. */
  mayListen(): Promise<boolean> {
    return this.persistently(async () => !this.isShared);
  }

  async checkKeys(): Promise<void> {
    this.keyGuard.see((await this.query<[string | null]>(`SELECT ${keyMark}`))[0]?.[0]);
  }

  /** From now on every call fails. */
  giveUp(reason: string, cause: unknown): DatabaseLost {
    this.loss ??= new DatabaseLost(this.place, reason, { cause });
    return this.loss;
  }

  /** The error for a statement that failed. A schema that has gone took this process's commits with it. */
  explain(error: unknown, failure?: StoreFailure): StoreError {
    if (this.hadSchema && isMissing(error)) {
      return this.giveUp(`its schema ${this.namespace.name}, or a table of it, was dropped`, error);
    }
    return explain(this.place, error, failure);
  }

  close(): Promise<void> {
    this.closing ??= this.endConnections();
    return this.closing;
  }

  /** Tries again for as long as the database may be on its way back, as through a restart or a failover. */
  async persistently<Result>(attempt: (deadline: Deadline) => Promise<Result>): Promise<Result> {
    const { availability } = this.network;
    const deadline = availability.deadline();
    let cause: unknown;
    let firstFailure: number | undefined;
    for (let failures = 1; ; failures++) {
      this.checkOpen();
      this.loss ??= this.keyGuard.loss;
      if (this.loss) throw this.loss;
      try {
        if (!this.hadSchema) {
          this.migrated ??= this.migrate(deadline);
          await this.migrated;
        }
        return await attempt(deadline);
      } catch (error) {
        // A migration can deadlock with the transactions of an older wfc.
        if (!this.hadSchema && isRace(error)) continue;
        // A wrong address should fail at once.
        if (!isLost(error) || !this.wasReached) throw this.explain(error);
        availability.failed(deadline.waited);
        if (!(cause && error instanceof Silence)) cause = error;
        firstFailure ??= performance.now();
        const failsEachTime = failures > 3 && performance.now() - firstFailure > patience;
        if (deadline.hasPassed || failsEachTime) throw this.explain(cause);
        const pause = Math.min(2 ** failures * 3, 250);
        deadline.waited += pause;
        await sleep(pause);
      }
    }
  }

  private checkOpen(): void {
    if (this.closing) throw new StoreError('unavailable', `The engine on ${this.place} is closed.`);
  }

  private async queryOnce(pool: Pool, text: string, values: readonly Value[], deadline: Deadline): Promise<Rows> {
    const session = new Session(pool, await pool.take(deadline), new IdleLimit());
    return (await session.commit([{ text, values }], deadline))[0] as Rows;
  }

  /** What silenced one connection has most likely silenced them all, and finding that out takes seconds for each. */
  private dropIdleConnections(): void {
    for (const connection of this.connections) if (!connection.isBusy) connection.destroy(new Silence());
  }

  private async endConnections(): Promise<void> {
    // It ends a client that is still lent out once that is released.
    void this.lent?.end();
    const limit = this.network.availability.isLongDown ? 0 : closeTimeout;
    for (let waited = 0; waited < limit && (this.writer.isInUse || this.readers.isInUse); waited += 10) {
      await sleep(10);
    }
    for (const connection of this.connections) {
      if (connection.isBusy) connection.destroy();
      else connection.end();
    }
  }

  private async migrate(deadline: Deadline): Promise<void> {
    let connection: Connection | undefined;
    try {
      connection = await this.writer.take(deadline);
      this.isShared = await sharesConnections(connection, () => this.connect(), this.place);
      await migrate(connection, this.place, this.namespace);
      const found = connection.client.query(this.namespace.qualify(`SELECT ${keyMark} AS mark`));
      this.keyGuard.see((await connection.watch(found, deadline)).rows[0].mark);
      this.hadSchema = true;
    } catch (error) {
      connection?.end();
      this.migrated = undefined;
      throw error;
    } finally {
      if (connection) this.writer.give(connection);
    }
  }
}
