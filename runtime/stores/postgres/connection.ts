import { randomInt } from 'node:crypto';
import type { Client, ClientConfig } from 'pg';
import type { Address } from './address.js';
import { type Availability, type Deadline, whileWaiting } from './deadline.js';
import { isFromServer, keptWaiting, Silence } from './errors.js';
import type { Namespace } from './namespace.js';
import { type Driver, Pipeline, parsers } from './pipeline.js';
import { leastIdleMillis, sessionSettings } from './settings.js';

/** After this long with no traffic, the server is asked what has become of a request. */
const quietLimit = 1500;
/** A large request may sit in the network's buffers for longer. */
const uploadTime = (bytes: number): number => Math.min(bytes / 250, 5000);
/** An answer may still be on its way when the server says that it has nothing to do. */
const answerTime = 500;

/** What the connections of one store share. */
export interface Network {
  readonly driver: Driver;
  readonly address: Address;
  readonly namespace: Namespace;
  readonly config: ClientConfig;
  readonly availability: Availability;
  /** Whether the server is at work for the connection with this tag, or `undefined` if it cannot be asked. */
  isWorking(tag: number): Promise<boolean | undefined>;
  onSilence(): void;
}

/** One connection, which tells a request that takes long from one that will never be answered. It keeps no process alive. */
export class Connection {
  readonly client: Client;
  readonly pipeline: Pipeline;
  /** The server holds an advisory lock of this number while it works for this connection. */
  readonly tag = randomInt(2 ** 31);
  /** With no pooler in between, so that its settings last. */
  isDirect = false;
  isBusy = false;
  isClosed = false;
  /** The first error on it, such as what the server said as it hung up between two statements. */
  failure: unknown;

  constructor(private readonly network: Network) {
    this.client = new network.address.Client(network.config);
    this.pipeline = new Pipeline(network.driver, this.client, network.namespace);
    this.client.on('error', (error) => {
      if (!this.isClosed) network.availability.failed();
      this.destroy(error);
    });
  }

  async open(limit: number): Promise<this> {
    const { client } = this;
    let waited = 0;
    let isAdmitted = false;
    const timer = whileWaiting((millis) => {
      waited += millis;
      if (waited >= limit) this.destroy(isAdmitted ? keptWaiting() : new Silence());
    }).unref();
    try {
      await client.connect();
      isAdmitted = true;
      await this.network.address.setUp(client);
      // That may have set others.
      for (const [type, parser] of parsers) client.setTypeParser(type, parser);
      // A pooler makes up the process id that a client is told, and holds back its first query while the pool is used up.
      const { rows } = await client.query('SELECT pg_backend_pid() AS id');
      this.isDirect = rows[0].id === Object(client).processID;
      if (this.isDirect) await client.query(sessionSettings, [leastIdleMillis, this.tag]);
      (client as Client & { unref(): void }).unref();
      return this;
    } catch (error) {
      this.destroy(error);
      throw this.failure;
    } finally {
      clearInterval(timer);
    }
  }

  /** Waits for the answer to a request of so many bytes. If none will come, it ends the connection, and so the request. */
  async watch<Answer>(answer: Promise<Answer>, deadline: Deadline, bytes = 0): Promise<Answer> {
    const { network } = this;
    let traffic = this.traffic();
    let quiet = 0;
    let isAsking = false;
    let giveUpAt = Number.POSITIVE_INFINITY;
    const progress = (): void => {
      quiet = 0;
      giveUpAt = Number.POSITIVE_INFINITY;
      deadline.renew();
      network.availability.answered();
    };
    const ask = async (): Promise<void> => {
      isAsking = true;
      const before = traffic;
      const isWorking = await network.isWorking(this.tag);
      isAsking = false;
      if (isWorking) progress();
      else if (isWorking === false && traffic === before) giveUpAt = Math.min(giveUpAt, quiet + answerTime);
    };
    const timer = whileWaiting((millis) => {
      const before = traffic;
      traffic = this.traffic();
      if (traffic !== before) return progress();
      quiet += millis;
      deadline.waited += millis;
      if (quiet >= giveUpAt || deadline.hasPassed) {
        network.availability.failed(quiet);
        this.destroy(new Silence());
        network.onSilence();
      } else if (quiet >= quietLimit + uploadTime(bytes) && !isAsking && giveUpAt === Number.POSITIVE_INFINITY) {
        void ask();
      }
    });
    this.isBusy = true;
    try {
      const result = await answer;
      network.availability.answered();
      return result;
    } catch (error) {
      throw isFromServer(error) ? error : (this.failure ?? error);
    } finally {
      this.isBusy = false;
      clearInterval(timer);
    }
  }

  /** Says goodbye, and waits for no answer. */
  end(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    void this.client.end();
    setTimeout(() => this.client.connection.stream.destroy(), 1000).unref();
  }

  destroy(reason: unknown = new Error('the connection was closed')): void {
    this.failure ??= reason;
    this.isClosed = true;
    this.client.connection.stream.destroy();
  }

  /** Rises while bytes come or go. `bytesWritten` would count those that are only queued. */
  private traffic(): number {
    const { bytesRead, _handle } = Object(this.client.connection.stream);
    return bytesRead - (_handle?.writeQueueSize ?? 0);
  }
}
