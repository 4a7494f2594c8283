import type { Client, ClientConfig, Pool, PoolClient, PoolConfig } from 'pg';
import type { Driver } from './pipeline.js';

/** By its shape, since it may be of another copy of `pg`. */
export function isPool(value: unknown): value is Pool {
  const { options, totalCount, connect } = Object(value);
  return typeof options === 'object' && typeof totalCount === 'number' && typeof connect === 'function';
}

/** What a pool's options say of the pool, or of the service's own queries, and not of how to reach the database. */
const notForConnections =
  /^(Client|Promise|log|verify|onConnect|types|binary|connectionTimeoutMillis|(statement|query|lock|idle_in_transaction_session)_timeout)$/;

/**
 * How to reach a database: by a URL, or as a service's pool does. No connection is ever taken from that pool. A caller
 * may hold them all while it waits for wfc, and wfc keeps some for good and changes their settings.
 */
export class Address {
  readonly config: ClientConfig;
  readonly Client: typeof Client;
  private readonly pool: Pool | undefined;

  constructor(
    private readonly driver: Driver,
    source: string | Pool,
  ) {
    this.pool = typeof source === 'string' ? undefined : source;
    const own = Object(this.pool).Client;
    this.Client = own?.prototype instanceof driver.Client ? own : driver.Client;
    const options = this.pool ? optionsOf(this.pool) : { connectionString: source };
    this.config = Object.fromEntries(Object.entries(options).filter(([name]) => !notForConnections.test(name)));
  }

  /** How many clients `newPool` lends at once. */
  get poolSize(): number {
    return this.pool?.options.max ?? 10;
  }

  /** Does to a new connection what the pool does to its own, such as `SET ROLE`. */
  async setUp(client: Client): Promise<void> {
    await this.pool?.options.onConnect?.(client);
    this.announce(client);
  }

  /** A pool for users' code, whose clients are as the service's own. It keeps no process alive. */
  newPool(): Pool {
    const { pool } = this;
    const Kind = pool ? Object(pool).Client : this.driver.Client;
    const given = { fallback_application_name: 'wfc', ...(pool ? optionsOf(pool) : this.config), Client: Kind };
    return new this.driver.Pool({ ...given, min: 0, allowExitOnIdle: true })
      .on('connect', (client) => {
        // Its next query fails, which is where that is dealt with.
        client.on('error', () => {});
        this.announce(client);
      })
      .on('error', () => {});
  }

  private announce(client: Client | PoolClient): void {
    for (const listener of this.pool?.listeners('connect') ?? []) listener.call(this.pool, client);
  }
}

/** A pool hides its password from a spread. */
function optionsOf({ options }: Pool): PoolConfig {
  return { ...options, password: options.password };
}
