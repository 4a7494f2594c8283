/** The first halves of wfc's advisory locks: "wfc1" and so on, in ASCII. */
export const lockClasses = { migration: 0x77666331, connection: 0x77666332 };

/** The shortest time for which the server lets a transaction sit idle. */
export const leastIdleMillis = 4000;

/** A plan that is kept must not be chosen for tables that are still nearly empty. */
export const planner = {
  plan_cache_mode: 'force_generic_plan',
  jit: 'off',
  enable_seqscan: 'off',
  enable_sort: 'off',
  enable_bitmapscan: 'off',
  enable_hashjoin: 'off',
  enable_mergejoin: 'off',
};

export const lockTimeout = '60s';

function setAll(isLocal: boolean, more: Record<string, string>): string {
  const fixed = Object.entries({ ...planner, lock_timeout: lockTimeout, ...more });
  return [
    ...fixed.map(([name, value]) => `set_config('${name}', '${value}', ${isLocal})`),
    `set_config('idle_in_transaction_session_timeout', $1, ${isLocal})`,
    `set_config('tcp_user_timeout', $1, ${isLocal})`,
    `pg_advisory_${isLocal ? 'xact_' : ''}lock_shared(${lockClasses.connection}, $2)`,
  ].join(', ');
}

/** `$1` is the idle limit, and `$2` the connection's tag. All ends with the transaction, so a pooler passes none on. */
export const transactionSettings = `SELECT ${setAll(true, {})}`;

/** The same, once, for a connection that goes straight to the server. */
export const sessionSettings = `SELECT ${setAll(false, {
  default_transaction_isolation: 'read committed',
  tcp_keepalives_idle: '10',
  tcp_keepalives_interval: '2',
})}`;

/**
 * An expression for every transaction that writes. The levels are `off`, `local`, `remote_write`, `on` and
 * `remote_apply`, of which only the last is stricter than `on`.
 */
export const commitDurably = `CASE WHEN current_setting('synchronous_commit') NOT IN ('on', 'remote_apply')
  THEN set_config('synchronous_commit', 'on', true) END`;
