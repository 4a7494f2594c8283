import { setTimeout } from 'node:timers/promises';
import type { AskRequest, Engine, EngineOptions, InstanceResult, RequestAnswer, ResultRef } from '../client/engine.js';
import { checkOptions, checkTime } from '../client/options.js';
import type { Contract } from '../data/declarations.js';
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
 * An engine whose clock stands still until `advance` moves it, or until `result()` or `ask()` is awaited: that skips to
 * each timer in turn. With a `timeout` or a `signal`, `result()` lets time pass at its real pace instead.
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

/** A call for whose sake time passes. */
interface Wait {
  readonly skips: boolean;
  /** For a request: when it times out on the clock, and the real time before which the clock does not skip to that. */
  readonly timeout?: { readonly at: number; readonly heldUntil: number };
}

/** An engine for tests, with no database, on a virtual clock. */
export function memory(options: MemoryOptions = {}): MemoryEngine {
  checkOptions(options, 'memory', ['limits', 'logger', 'startAt']);
  const start = options.startAt === undefined ? undefined : checkTime(options.startAt, 'startAt');
  return new MemoryHost(new VirtualClock(start), options);
}

class MemoryHost extends VirtualHost implements MemoryEngine {
  private readonly sleepers = new Set<{ readonly signal: AbortSignal | undefined }>();
  /** How many running activities `settle` has given up on. */
  private hanging = 0;
  private readonly waits = new Set<Wait>();
  private stopSkipping: (() => void) | undefined;
  private advances = 0;

  constructor(
    private readonly clock: VirtualClock,
    { limits, logger }: EngineOptions,
  ) {
    super(new MemoryStore(), clock, { limits, logger, name: 'memory()' });
  }

  now(): string {
    return formatTime(this.clock.now());
  }

  async advance(duration: Duration): Promise<void> {
    const { clock } = this;
    const target = clock.now() + Math.ceil(optionToMillis(duration, 'The duration'));
    await this.withoutSkipping(async () => {
      await this.runUntil(target);
      clock.moveTo(target);
      await this.sweep();
      await this.runUntil(target);
    });
  }

  settle(): Promise<void> {
    return this.withoutSkipping(() => this.runUntil(this.clock.now()));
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

  override result(instance: ResultRef, signal?: AbortSignal): Promise<InstanceResult> {
    return this.passTimeUntil(super.result(instance, signal), { skips: signal === undefined });
  }

  override ask(contract: Contract, request: AskRequest, signal?: AbortSignal): Promise<RequestAnswer> {
    // A test often asks first, and then does what the reply depends on.
    const timeout = { at: this.clock.now() + request.timeout, heldUntil: performance.now() + patience };
    return this.passTimeUntil(super.ask(contract, request, signal), { skips: signal === undefined, timeout });
  }

  private async passTimeUntil<Result>(result: Promise<Result>, wait: Wait): Promise<Result> {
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

  private async withoutSkipping(work: () => Promise<void>): Promise<void> {
    this.advances++;
    try {
      await work();
    } finally {
      this.advances--;
    }
  }

  private get maySkip(): boolean {
    const waits = [...this.waits];
    const due = this.clock.nextDue() ?? Number.POSITIVE_INFINITY;
    const isHeld = waits.some(({ timeout }) => timeout && timeout.at <= due && performance.now() < timeout.heldUntil);
    return this.advances === 0 && this.working <= 0 && !isHeld && waits.some((wait) => wait.skips);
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
