import type { Lease, WorkerRow } from '../store.js';
import type { Database } from './database.js';
import { AdvisoryLease, lockOf } from './lease.js';
import type { Namespace } from './namespace.js';

/**
 * The time that a worker has to take its lock again when only its own connection has dropped, which looks like a kill.
 * It is three of a host's looks, the most that lets a killed worker's tasks be taken up within five seconds.
 */
const shortGrace = 2800;
/** And when the server has restarted, or this store has lost a connection too. */
const longGrace = 10_000;
/** No more than this counts between two looks, since the database may have been away in between. */
const longestStep = 1500;

const findWorkers = (namespace: Namespace): string => `SELECT id, definitions, ${lockOf(namespace, 'id')} = ANY (ARRAY(
    SELECT (classid::bigint << 32) + objid::bigint FROM pg_locks
    WHERE locktype = 'advisory' AND objsubid = 1 AND granted
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))),
    EXISTS (SELECT FROM wfc.leases_seen WHERE server_started = pg_postmaster_start_time())
  FROM wfc.workers`;

const noteLeasesSeen = `WITH old AS (DELETE FROM wfc.leases_seen WHERE server_started <> pg_postmaster_start_time())
  INSERT INTO wfc.leases_seen VALUES (pg_postmaster_start_time()) ON CONFLICT DO NOTHING`;

/** A worker is alive while it holds its advisory lock, and for long enough afterwards to take it again. */
export class Liveness {
  private readonly leases = new Map<AdvisoryLease, string>();
  /** For how long each worker has been seen without its lock. */
  private missing = new Map<string, number>();
  private lookedAt = 0;

  constructor(private readonly database: Database) {}

  async lease(worker: string): Promise<Lease> {
    let lease: AdvisoryLease | undefined;
    const release = async (): Promise<void> => {
      if (!lease) return;
      this.leases.delete(lease);
      await lease.release();
    };
    try {
      await this.database.persistently((deadline) => {
        lease ??= new AdvisoryLease(this.database.network, worker);
        this.leases.set(lease, worker);
        return lease.whenHeld(deadline);
      });
    } catch (error) {
      await release();
      throw error;
    }
    return { release };
  }

  async close(): Promise<void> {
    await Promise.all([...this.leases.keys()].map((lease) => lease.release()));
  }

  async workers(): Promise<(WorkerRow & { readonly isAlive: boolean })[]> {
    const sentAt = performance.now();
    const rows = await this.database.query<[id: string, definitions: string, isHeld: boolean, wereSeen: boolean]>(
      findWorkers(this.database.namespace),
    );
    // From one answer to the next question, so that a slow answer does not count.
    const step = Math.min(Math.max(sentAt - this.lookedAt, 0), longestStep);
    this.lookedAt = performance.now();
    const hasRestarted = rows.some(([, , , wereSeen]) => !wereSeen);
    const isDisturbed = hasRestarted || this.lookedAt - this.database.network.availability.failedAt < longGrace;
    const grace = isDisturbed ? longGrace : shortGrace;

    const own = new Set(this.leases.values());
    const unlocked = rows.filter(([, , isHeld]) => !isHeld).map(([id]) => id);
    this.missing = new Map(
      unlocked.filter((id) => !own.has(id)).map((id) => [id, (this.missing.get(id) ?? -step) + step]),
    );
    if (hasRestarted && unlocked.length === 0) await this.database.tryQuery(noteLeasesSeen);
    return rows.map(([id, definitions]) => ({ id, definitions, isAlive: (this.missing.get(id) ?? 0) < grace }));
  }
}
