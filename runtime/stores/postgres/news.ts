import type { Client } from 'pg';
import type { Database } from './database.js';

const channel = 'wfc';
/** A busy store tells the others at most this often. */
const pause = 10;
const reconnectDelay = 1000;

/**
 * Tells other processes that there is something to look at. It is sent after the commit, since a NOTIFY inside would
 * make every commit of the server wait for this one's fsync. One that is lost costs a second: hosts also poll.
 */
export class News {
  private readonly watchers = new Set<() => void>();
  private listener: Client | undefined;
  private reconnect: NodeJS.Timeout | undefined;
  private sending: Promise<void> | undefined;
  private isPending = false;

  constructor(
    private readonly database: Database,
    private readonly sender: string,
  ) {}

  announce(): void {
    this.isPending = true;
    this.sending ??= this.send();
  }

  watch(onChange: () => void): () => void {
    const watcher = (): void => onChange();
    this.watchers.add(watcher);
    if (!this.listener && !this.reconnect) void this.listen();
    return () => {
      this.watchers.delete(watcher);
    };
  }

  async close(): Promise<void> {
    this.watchers.clear();
    clearTimeout(this.reconnect);
    this.listener?.connection.stream.destroy();
    await this.sending;
  }

  private async send(): Promise<void> {
    while (this.isPending) {
      this.isPending = false;
      await this.database.tryQuery('SELECT pg_notify($1, $2)', [channel, this.sender]);
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
    this.sending = undefined;
  }

  /** The connection outlives its watchers, since each `result()` is one, but it keeps no process alive. */
  private async listen(): Promise<void> {
    const client = this.database.newClient();
    this.listener = client;
    this.reconnect = undefined;
    client.on('notification', ({ payload }) => payload !== this.sender && this.tell());
    client.once('end', () => {
      this.listener = undefined;
      if (this.watchers.size > 0) this.reconnect = setTimeout(() => this.listen(), reconnectDelay).unref();
    });
    try {
      await client.connect();
      if (await this.database.mayListen()) await client.query(`LISTEN ${channel}`);
      (client as Client & { unref(): void }).unref();
      // Whatever was sent until now was missed.
      this.tell();
    } catch {
      client.connection.stream.destroy();
    }
  }

  private tell(): void {
    for (const watcher of this.watchers) watcher();
  }
}
