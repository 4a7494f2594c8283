import { setTimeout } from 'node:timers/promises';
import type { Engine, EngineOptions, InstanceResult, ResultRef } from '../client/engine.js';
import { checkOptions, checkTime } from '../client/options.js';
import { type Duration, optionToMillis } from '../data/duration.js';
import { formatTime } from '../data/time.js';
import { MemoryStore } from '../stores/memory/store.js';
import { skipTime } from './skip-time.js';
import { VirtualClock } from './virtual-clock.js';
import { VirtualHost } from './virtual-host.js';

export interface MemoryOptions extends EngineOptions {
  /** Where the clock starts. `2030-01-01T00:00:00Z` by default. */
  readonly startAt?: Date | string;
}

/**
 * An engine whose clock stands still until `advance` moves it, or until `result()` is awaited: that skips to each
 * timer in turn. With a `timeout` or a `signal`, `result()` lets time pass at its real pace instead.
 */
export interface MemoryEngine extends Engine {
  /** The clock's time, as an ISO string. */
  now(): string;
  /** Moves the clock on. Each timer on the way fires in turn, and all that follows from it runs. */
  advance(duration: Duration): Promise<void>;
  /** Waits until all that can happen at this instant has. It gives up on an activity that takes over a second. */
  settle(): Promise<void>;
  /** For an activity that is to take time: waits on this clock. `signal` is that of the activity's context. */
  sleep(duration: Duration, signal?: AbortSignal): Promise<void>;
}

const patience = 1000;

/** An engine for tests, with no database, on a virtual clock. */
export function memory(options: MemoryOptions = {}): MemoryEngine {
  checkOptions(options, 'memory', ['limits', 'startAt']);
  const start = options.startAt === undefined ? undefined : checkTime(options.startAt, 'startAt');
  return new MemoryHost(new VirtualClock(start), options);
}

class MemoryHost extends VirtualHost implements MemoryEngine {
  private readonly sleepers = new Set<{ readonly signal: AbortSignal | undefined }>();
  /** How many running activities `settle` has given up on. */
  private hanging = 0;
  private readonly waits = new Set<{ readonly skips: boolean }>();
  private stopSkipping: (() => void) | undefined;
  private advances = 0;

  constructor(
    private readonly clock: VirtualClock,
    { limits }: EngineOptions,
  ) {
    super(new MemoryStore(), clock, { limits });
  }

  now(): string {
    return formatTime(this.clock.now());
  }

  async advance(duration: Duration): Promise<void> {
    const { clock } = this;
    const target = clock.now() + Math.ceil(optionToMillis(duration, 'The duration'));
    this.advances++;
    try {
      await this.runUntil(target);
      clock.moveTo(target);
      await this.sweep();
      await this.runUntil(target);
    } finally {
      this.advances--;
    }
  }

  settle(): Promise<void> {
    return this.runUntil(this.clock.now());
  }

  sleep(duration: Duration, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const sleeper = { signal };
      this.clock.at(this.clock.now() + Math.ceil(optionToMillis(duration, 'The duration')), () => {
        this.sleepers.delete(sleeper);
        resolve();
      });
      this.sleepers.add(sleeper);
    });
  }

  override async result(instance: ResultRef, signal?: AbortSignal): Promise<InstanceResult> {
    const result = super.result(instance, signal);
    const wait = { skips: signal === undefined };
    this.waits.add(wait);
    this.stopSkipping ??= skipTime(this, this.clock, { isBusy: () => !this.maySkip });
    try {
      return await result;
    } finally {
      this.waits.delete(wait);
      if (this.waits.size === 0) {
        this.stopSkipping?.();
        this.stopSkipping = undefined;
      }
    }
  }

  private get maySkip(): boolean {
    return this.advances === 0 && this.working <= 0 && [...this.waits].some((wait) => wait.skips);
  }

  /** The activities that are running and not asleep. One that nothing waits for counts as neither. */
  private get working(): number {
    return this.activitiesRunning - [...this.sleepers].filter(({ signal }) => !signal?.aborted).length;
  }

  private async runUntil(time: number): Promise<void> {
    do await this.waitForWork();
    while ((this.clock.nextDue() ?? Number.NaN) <= time && this.clock.fireNext());
  }

  private async waitForWork(): Promise<void> {
    let deadline = performance.now() + patience;
    const stopObserving = this.observe({
      event() {
        deadline = performance.now() + patience;
      },
    });
    await this.idle();
    while (this.working > this.hanging && performance.now() < deadline) {
      await setTimeout(1);
      await this.idle();
    }
    stopObserving();
    this.hanging = Math.max(this.working, 0);
  }
}
