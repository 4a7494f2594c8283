import type { Call, Values } from '../../client/calls/call.js';
import { busySeconds } from '../../client/calls/protocol.js';
import { Batcher } from './batcher.js';
import { encode } from './encoding.js';
import { BusyError, isOutage, RemoteError, wasNeverSent } from './errors.js';
import type { Transport } from './transport.js';

export interface SendOptions {
  readonly signal?: AbortSignal | undefined;
  /** It is repeated through an outage of any length. */
  readonly isPatient?: boolean;
  /** It shares its request with no other call. */
  readonly isAlone?: boolean;
  /** The server has had it, so it need not keep its place among the changes of its instance. */
  readonly isRepeat?: boolean;
  /** The values that depend on when it is sent. */
  atEachAttempt?(): Values;
}

/** Begins some work, and gives the function that calls it off. */
type Work = (resolve: (value?: unknown) => void, reject: (error: unknown) => void) => () => void;

const attempts = 4;
const attemptsWhileBusy = 20;
const firstDelay = 100;
const longestDelay = 2000;

/** Sends calls to one server, and repeats those that are safe to repeat. */
export class Connection {
  private readonly batcher: Batcher;
  private readonly running = new Set<(reason: unknown) => void>();
  /** By the error, so that the calls of a failed batch come back together and in their order. */
  private readonly jitters = new WeakMap<object, number>();
  private isClosed = false;

  constructor(transport: Transport) {
    this.batcher = new Batcher(transport);
  }

  /** The body of the answer. */
  async send(name: string, row: Call, request: Values, options: SendOptions): Promise<unknown> {
    const { signal, isPatient, isAlone, isRepeat, atEachAttempt } = options;
    const id = typeof request.id === 'string' && !isRepeat ? request.id : undefined;
    const pace = isAlone ? 'slow' : row.pace?.(request);
    let outages = 0;
    let refusals = 0;
    while (true) {
      const call = encode(name, row, atEachAttempt ? { ...request, ...atEachAttempt() } : request);
      try {
        return await this.run(signal, (resolve, reject) => this.batcher.add({ call, id, pace, resolve, reject }));
      } catch (error) {
        signal?.throwIfAborted();
        if (this.isClosed || !isOutage(error)) throw error;
        let delay: number;
        if (error instanceof BusyError) {
          if (++refusals >= attemptsWhileBusy) throw error;
          delay = 2000 * busySeconds;
        } else {
          const isSafe = call.body === undefined || row.isIdempotent?.(request) || wasNeverSent(error);
          if (!isSafe || (++outages >= attempts && !isPatient)) throw error;
          delay = delayAfter(outages);
        }
        await this.pause(delay, error, signal);
      }
    }
  }

  /** Waits before the next attempt, the longer the more have failed. */
  backOff(failures: number, signal: AbortSignal): Promise<unknown> {
    return this.pause(delayAfter(failures), {}, signal);
  }

  /** Calls that are still under way reject. */
  close(): void {
    this.isClosed = true;
    for (const stop of this.running) stop(closed());
  }

  private pause(longest: number, error: object, signal: AbortSignal | undefined): Promise<unknown> {
    // At random, so that the callers of a restarted server do not all come back at once.
    const jitter = this.jitters.get(error) ?? 0.5 + Math.random() / 2;
    this.jitters.set(error, jitter);
    return this.run(signal, (resolve) => {
      const timer = setTimeout(resolve, longest * jitter);
      return () => clearTimeout(timer);
    });
  }

  /** Until the signal aborts or the connection closes. An `AbortController` would cost more than a batched call. */
  run(signal: AbortSignal | undefined, work: Work): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.isClosed) throw closed();
      signal?.throwIfAborted();
      const leaveBy = (settle: (outcome: unknown) => void) => (outcome: unknown) => {
        this.running.delete(stop);
        signal?.removeEventListener('abort', abort);
        settle(outcome);
      };
      const fail = leaveBy(reject);
      const callOff = work(leaveBy(resolve), fail);
      const stop = (reason: unknown): void => {
        callOff();
        fail(reason);
      };
      const abort = (): void => stop(signal?.reason);
      this.running.add(stop);
      signal?.addEventListener('abort', abort);
    });
  }
}

function delayAfter(failures: number): number {
  return Math.min(firstDelay * 2 ** (failures - 1), longestDelay);
}

function closed(): RemoteError {
  return new RemoteError('The engine is closed');
}
