import { randomInt } from 'node:crypto';
import type { Connection } from './connection.js';
import { Deadline, patience } from './deadline.js';
import { unprepared } from './errors.js';

/** On a busy pooler, two clients may keep their connections for a few queries by chance. */
const rounds = 16;

/**
 * Whether a pooler passes the server's connections from client to client. Fails behind one that does not keep their
 * prepared statements apart: a lone worker would work there until a second connection was used, and so start activities
 * whose results it could not record.
 */
export async function sharesConnections(
  connection: Connection,
  connect: () => Promise<Connection>,
  place: string,
): Promise<boolean> {
  if (connection.isDirect) return false;

  // Each prepares its own text under one name. On another's connection that is taken, missing or gives another answer.
  const probeOf = (each: Connection): (() => Promise<number>) => {
    const mark = randomInt(2 ** 31);
    const query = { name: 'wfc probe', text: `SELECT pg_backend_pid() AS id, ${mark} AS mark` };
    return async () => {
      const { rows } = await each.watch(each.client.query(query), new Deadline(patience));
      if (rows[0].mark !== mark) throw unprepared(place);
      return rows[0].id;
    };
  };
  const other = await connect();
  try {
    const [first, second] = [probeOf(connection), probeOf(other)];
    const [one, two] = [await first(), await second()];
    let isShared = one === two;
    for (let round = 0; round < rounds; round++) {
      const [again, later] = [await second(), await first()];
      isShared ||= again !== two || later !== one;
    }
    return isShared;
  } finally {
    other.end();
  }
}
