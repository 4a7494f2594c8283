export interface Token {
  readonly value: string;
  /** When it is no longer handed out, by `performance.now()`. */
  readonly staleAt: number;
}

interface Entry {
  readonly pending: Promise<Token>;
  readonly controller: AbortController;
  waiters: number;
  token?: Token;
}

const mostEntries = 1000;

/** Access tokens, in memory alone. Calls that need the same one at the same time share one request for it. */
export class TokenCache {
  private readonly entries = new Map<string, Entry>();

  async get(key: string, request: (signal: AbortSignal) => Promise<Token>, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted();
    const known = this.entries.get(key);
    if (known?.token && performance.now() < known.token.staleAt) return known.token.value;
    const entry = known && !known.token ? known : this.start(key, request);
    let leave = (): void => {};
    entry.waiters++;
    try {
      entry.token = await new Promise<Token>((resolve, reject) => {
        leave = () => reject(signal.reason);
        signal.addEventListener('abort', leave);
        entry.pending.then(resolve, reject);
      });
      return entry.token.value;
    } catch (error) {
      // Later calls do not join a request that has failed, or may hang. Those that wait for it go on waiting.
      if (this.entries.get(key) === entry) this.entries.delete(key);
      if (entry.waiters === 1) entry.controller.abort();
      throw error;
    } finally {
      entry.waiters--;
      signal.removeEventListener('abort', leave);
    }
  }

  /** Forgets a token that a server has refused, unless another call has already replaced it. */
  drop(key: string, value: string): void {
    if (this.entries.get(key)?.token?.value === value) this.entries.delete(key);
  }

  private start(key: string, request: (signal: AbortSignal) => Promise<Token>): Entry {
    this.entries.delete(key);
    const [oldest = ''] = this.entries.keys();
    if (this.entries.size >= mostEntries) this.entries.delete(oldest);
    const controller = new AbortController();
    const entry = { pending: request(controller.signal), controller, waiters: 0 };
    this.entries.set(key, entry);
    return entry;
  }
}
