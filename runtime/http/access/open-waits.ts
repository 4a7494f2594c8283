import type { Access } from './access.js';

const checkMillis = 250;

/** The long polls and streams that are open. Each is ended soon after its caller has lost access. */
export class OpenWaits {
  private readonly waits = new Map<Access, AbortController>();
  private timer: NodeJS.Timeout | undefined;

  /** A signal that also aborts when `access` is lost. `access` is that of one request, and must be released. */
  signalFor(access: Access, ofRequest: () => AbortSignal): AbortSignal {
    const known = this.waits.get(access);
    if (known) return known.signal;
    const wait = new AbortController();
    const request = ofRequest();
    if (request.aborted) wait.abort();
    else request.addEventListener('abort', () => wait.abort(), { once: true });
    this.waits.set(access, wait);
    this.timer ??= setInterval(() => this.check(), checkMillis).unref();
    return wait.signal;
  }

  release(access: Access): void {
    this.waits.delete(access);
  }

  /** `chunks`, up to the first that comes when `access` is lost. */
  guarded(access: Access, chunks: AsyncIterator<string>, stop: AbortController): AsyncIterator<string> {
    if (stop.signal.aborted) this.release(access);
    else stop.signal.addEventListener('abort', () => this.release(access), { once: true });
    const until = performance.now() + access.longestStream;
    return {
      async next() {
        const chunk = await chunks.next();
        return access.isRevoked || performance.now() > until ? { done: true, value: undefined } : chunk;
      },
    };
  }

  private check(): void {
    for (const [access, wait] of this.waits) {
      if (!wait.signal.aborted && access.isRevoked) wait.abort();
    }
    if (this.waits.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }
}
