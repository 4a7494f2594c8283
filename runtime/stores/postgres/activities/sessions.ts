import type { Database } from '../database.js';

/** How the `application_name` of a worker's open transactions begins. A process id would not hold behind a pooler. */
export function sessionPrefix(worker: string): string {
  return `wfc ${worker} `;
}

/** A session keeps its locks while its client stands still, and while its query runs, even if the client has gone. */
export function endSessions(database: Database, prefix: string): Promise<void> {
  return database.tryQuery(
    'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE starts_with(application_name, $1) AND usename = session_user',
    [prefix],
  );
}
