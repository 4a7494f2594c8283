import { randomInt } from 'node:crypto';
import type { Client, ClientBase } from 'pg';
import { keptWaiting, unprepared } from './errors.js';

/** On a busy pooler, two clients may keep their connections for a few queries by chance. */
const rounds = 16;
const turnTimeout = 10_000;

/** A pooler lets a client in at once, and holds back its first query for as long as the pool is used up. */
export async function awaitTurn(client: ClientBase, place: string): Promise<void> {
  const giveUp = (): void => void (client as Client).connection.stream.destroy(keptWaiting(place, turnTimeout));
  const timer = setTimeout(giveUp, turnTimeout);
  await client.query('SELECT 1').finally(() => clearTimeout(timer));
}

/**
 * Whether a pooler passes the server's connections from client to client. Fails behind one that does not keep their
 * prepared statements apart: a lone worker would work there until a second connection was used, and so start activities
 * whose results it could not record.
 */
export async function sharesConnections(client: ClientBase, newClient: () => Client, place: string): Promise<boolean> {
  // A pooler makes up the process id that a client is told as it connects.
  if ((await client.query('SELECT pg_backend_pid() AS id')).rows[0].id === Object(client).processID) return false;

  // Each prepares its own text under one name. On another's connection that is taken, missing or gives another answer.
  const probeOf = (each: ClientBase): (() => Promise<number>) => {
    const mark = randomInt(2 ** 31);
    return async () => {
      const { rows } = await each.query({ name: 'wfc probe', text: `SELECT pg_backend_pid() AS id, ${mark} AS mark` });
      if (rows[0].mark !== mark) throw unprepared(place);
      return rows[0].id;
    };
  };
  const other = newClient();
  try {
    await other.connect();
    await awaitTurn(other, place);
    const [first, second] = [probeOf(client), probeOf(other)];
    const [one, two] = [await first(), await second()];
    let isShared = one === two;
    for (let round = 0; round < rounds; round++) {
      const [again, later] = [await second(), await first()];
      isShared ||= again !== two || later !== one;
    }
    return isShared;
  } finally {
    await other.end();
  }
}
