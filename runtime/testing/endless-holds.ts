import { InvalidStatus } from '../data/errors.js';
import type { Host } from '../host/host.js';
import { describeHold, findHeld } from './held.js';

/** Long enough for a test to rescue the instance, and shorter than the 5 s that test runners allow. */
const patience = 3000;
const pollInterval = 100;

/** Ends the wait for the result of a held instance once nothing has happened for a while, so that a test says why it is stuck. */
export class EndlessHolds {
  private readonly waits = new Set<{ readonly id: string; reject(error: unknown): void }>();
  private quietSince = 0;
  private stop: (() => void) | undefined;

  constructor(
    private readonly host: Host,
    /** Whether an activity is at work, or anything is due. */
    private readonly isBusy: () => boolean,
  ) {}

  guard<Result>(id: string, result: Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const wait = { id, reject };
      const end = (): void => {
        this.waits.delete(wait);
        if (this.waits.size > 0) return;
        this.stop?.();
        this.stop = undefined;
      };
      this.waits.add(wait);
      this.stir();
      this.stop ??= this.start();
      result.then(resolve, reject).then(end);
    });
  }

  private readonly stir = (): void => {
    this.quietSince = performance.now();
  };

  private start(): () => void {
    const stopObserving = this.host.observe({ event: this.stir });
    const timer = setInterval(() => this.look(), pollInterval).unref();
    return () => {
      stopObserving();
      clearInterval(timer);
    };
  }

  private look(): void {
    if (this.isBusy()) this.stir();
    if (performance.now() - this.quietSince < patience) return;
    this.stir();
    for (const { id, reject } of this.waits) this.refuseIfHeld(id).catch(reject);
  }

  private async refuseIfHeld(id: string): Promise<void> {
    const held = await findHeld(this.host, id);
    if (!held) return;
    throw new InvalidStatus(
      `Instance ${JSON.stringify(held.id)} is Held ${describeHold(held)}, and nothing more is due on memory(). ` +
        'Call retry(), supply() or giveUp() before awaiting result(), or give result() a timeout to go on waiting',
    );
  }
}
