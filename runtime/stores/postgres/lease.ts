import type { Lease } from '../store.js';
import type { Network } from './connection.js';
import { type Deadline, timerStep, whileWaiting } from './deadline.js';
import { holdLock } from './hold-lock.js';
import { LeaseThread } from './lease-thread.js';
import type { Namespace } from './namespace.js';

/** After this long with no ping, or no answer to a keepalive, the server ends the connection, and with it the lock. */
const silenceLimit = 10_000;

/** The number of a worker's advisory lock, as SQL. */
export const lockOf = ({ name }: Namespace, id: string): string =>
  `('x' || left(encode(sha256(convert_to('${name} worker ' || ${id}, 'UTF8')), 'hex'), 15))::bit(60)::bigint`;

/**
 * A lock of the transaction, and not of the session, so that it holds behind a pooler. A transaction that has written
 * nothing holds back no vacuum between its statements. The lock is shared, since a silent connection may still have it.
 */
function lockStatements({ driver, namespace }: Network, worker: string, idleLimit: number): string {
  return `BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = ${idleLimit}; SET LOCAL tcp_user_timeout = ${silenceLimit};
    SET LOCAL tcp_keepalives_idle = 4; SET LOCAL tcp_keepalives_interval = 2; SET LOCAL tcp_keepalives_count = 3;
    SELECT set_config('transaction_timeout', '0', true) WHERE current_setting('transaction_timeout', true) <> '0';
    SELECT pg_advisory_xact_lock_shared(${lockOf(namespace, driver.escapeLiteral(worker))})`;
}

/**
 * A worker's advisory lock, on a connection of its own. A thread holds it, so that a blocked event loop keeps it and a
 * frozen process loses it. Where a thread cannot load `pg`, as in a bundle, or be given the way to connect, as
 * when the password is a function, the main thread does, with no idle limit.
 */
export class AdvisoryLease implements Lease {
  private readonly stop = new AbortController();
  private readonly held: Promise<void>;
  private ended: Promise<void> | undefined;

  constructor(
    private readonly network: Network,
    private readonly worker: string,
  ) {
    this.held = new Promise((onHeld) => {
      this.ended = this.holdInThread(onHeld).catch(() => this.holdHere(onHeld));
    });
  }

  /** Fails if the lock has not been taken by then. */
  async whenHeld(deadline: Deadline): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = whileWaiting((millis) => {
        deadline.waited += millis;
        if (deadline.hasPassed || this.stop.signal.aborted)
          reject(new Error("it gave no connection for a worker's lease"));
      });
    });
    await Promise.race([this.held, late]).finally(() => clearInterval(timer));
  }

  async release(): Promise<void> {
    const keepRunning = setInterval(() => {}, timerStep);
    this.stop.abort();
    await this.ended?.catch(() => {});
    clearInterval(keepRunning);
  }

  private async holdInThread(onHeld: () => void): Promise<void> {
    const { driver, config, address } = this.network;
    if (address.Client !== driver.Client) throw new Error('a class cannot be given to a thread');
    // `pg` hides the key from a copy.
    const ssl = config.ssl && typeof config.ssl === 'object' ? { ...config.ssl, key: config.ssl.key } : config.ssl;
    const request = {
      defaults: JSON.stringify(driver.defaults),
      config: structuredClone({ ...config, ssl, types: undefined }),
      statements: lockStatements(this.network, this.worker, silenceLimit),
    };
    await LeaseThread.hold(request, this.stop.signal, onHeld);
  }

  private holdHere(onHeld: () => void): Promise<void> {
    const { address, config } = this.network;
    const statements = lockStatements(this.network, this.worker, 0);
    return holdLock(address.Client, config, statements, this.stop.signal, onHeld);
  }
}
