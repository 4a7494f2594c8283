import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from './connection.js';
import type { Database } from './database.js';
import { Deadline, patience } from './deadline.js';

/** A busy store tells the others at most this often. */
const pause = 10;
const reconnectDelay = 1000;
/** How long a store believes that others listen, or that none does, before it asks again. */
const askInterval = 5000;
/** A store that wants every change says so this often, and is believed for `askInterval`. */
const wishInterval = 2000;

/** A payload is one of these, and its sender. A question is also a change, and a wish also a reply. */
const kinds = { change: '!', question: '?', reply: '=', wish: '*', detail: '~' };

/**
 * Tells other processes that there is something to look at. It is sent after the commit, since a NOTIFY inside would
 * make every commit of the server wait for this one's fsync. One that is lost costs a second: hosts also poll.
 *
 * A store that listens asks now and then who else does, and while it has heard from nobody it sends nothing more.
 * It tells of a detail, which is a change that only `watch()` waits for, only while another store wishes for those.
 */
export class Notifications {
  private readonly watchers = new Set<() => void>();
  private readonly detailWatchers = new Set<() => void>();
  private wishing: NodeJS.Timeout | undefined;
  private wishedAt = Number.NEGATIVE_INFINITY;
  private hasDetail = false;
  /** Set while it connects, listens or waits to connect again. */
  private hasListener = false;
  private isListening = false;
  private hasHeard = false;
  private askedAt = Number.NEGATIVE_INFINITY;
  private sending: Promise<void> | undefined;
  private isPending = false;
  private owesReply = false;

  constructor(
    private readonly database: Database,
    private readonly sender: string,
  ) {}

  announce(): void {
    this.isPending = true;
    this.flush();
  }

  announceDetail(): void {
    // One that has never listened is a client, which commits seldom and cannot hear a wish.
    if (this.hasListener && !this.isWishedFor) return;
    this.hasDetail = true;
    this.flush();
  }

  /** For a commit that this store's own host does not know of either. */
  announceToAll(): void {
    this.announce();
    this.tell();
  }

  watch(onChange: () => void, wantsDetails = false): () => void {
    const watcher = (): void => onChange();
    this.watchers.add(watcher);
    if (wantsDetails) {
      this.detailWatchers.add(watcher);
      this.wishing ??= setInterval(() => this.wish(), wishInterval).unref();
      this.wish();
    }
    if (!this.hasListener) void this.keepListening();
    return () => {
      this.watchers.delete(watcher);
      if (this.detailWatchers.delete(watcher) && this.detailWatchers.size === 0) this.stopWishing();
    };
  }

  async close(): Promise<void> {
    this.watchers.clear();
    this.stopWishing();
    await this.sending;
  }

  private get isWishedFor(): boolean {
    return performance.now() - this.wishedAt < askInterval;
  }

  private wish(): void {
    if (!this.isListening || !this.wishing) return;
    this.owesReply = true;
    this.flush();
  }

  private stopWishing(): void {
    clearInterval(this.wishing);
    this.wishing = undefined;
  }

  private flush(): void {
    if (!this.sending && this.nextKind()) this.sending = this.send();
  }

  private nextKind(): string | undefined {
    // First, or a store that is never idle would never say it.
    if (this.owesReply && this.wishing) return kinds.wish;
    if (this.isPending) {
      if (this.isListening && performance.now() - this.askedAt > askInterval) return kinds.question;
      if (this.hasHeard || !this.isListening) return kinds.change;
    }
    if (this.hasDetail) return kinds.detail;
    return this.owesReply ? kinds.reply : undefined;
  }

  private async send(): Promise<void> {
    for (let kind = this.nextKind(); kind; kind = this.nextKind()) {
      this.owesReply = false;
      if (kind === kinds.change || kind === kinds.question) this.isPending = false;
      if (kind !== kinds.wish) this.hasDetail = false;
      if (kind === kinds.question) this.asked();
      await this.database.tryQuery('SELECT pg_notify($1, $2)', [this.database.namespace.channel, kind + this.sender]);
      await sleep(pause);
    }
    this.sending = undefined;
  }

  private asked(): void {
    this.askedAt = performance.now();
    this.hasHeard = false;
  }

  private receive(payload = ''): void {
    if (payload.endsWith(this.sender)) return;
    this.hasHeard = true;
    this.owesReply ||= payload.startsWith(kinds.question);
    const [kind] = payload;
    if (kind === kinds.wish) {
      // What was committed while the wish was on its way.
      this.hasDetail ||= !this.isWishedFor;
      this.wishedAt = performance.now();
    }
    this.flush();
    if (kind === kinds.detail) for (const watcher of this.detailWatchers) watcher();
    else if (kind !== kinds.reply && kind !== kinds.wish) this.tell();
  }

  /** The connection outlives its watchers, since each `result()` is one, but it keeps no process alive. */
  private async keepListening(): Promise<void> {
    this.hasListener = true;
    while (this.watchers.size > 0) {
      let connection: Connection | undefined;
      try {
        if (!(await this.database.mayListen())) return;
        connection = await this.database.connect();
        await this.listen(connection);
      } catch {
        connection?.destroy();
      }
      this.isListening = false;
      this.flush();
      await sleep(reconnectDelay, undefined, { ref: false });
    }
    this.hasListener = false;
  }

  /** Until the connection ends. */
  private async listen(connection: Connection): Promise<void> {
    const { client } = connection;
    const { channel } = this.database.namespace;
    const ended = new Promise((resolve) => client.once('end', resolve));
    client.on('notification', ({ payload }) => this.receive(payload));
    this.asked();
    const greeting = `LISTEN ${channel}; NOTIFY ${channel}, '${kinds.question}${this.sender}'`;
    await connection.watch(client.query(greeting), new Deadline(patience));
    this.isListening = true;
    this.wish();
    // Whatever was sent until now was missed.
    this.tell();
    await ended;
  }

  private tell(): void {
    for (const watcher of this.watchers) watcher();
  }
}
