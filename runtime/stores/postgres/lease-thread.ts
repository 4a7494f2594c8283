import { Worker } from 'node:worker_threads';
import type { ClientConfig } from 'pg';
import { resolveDriver } from '../../drivers/require-driver.js';
import { holdLock } from './hold-lock.js';

/** A thread with no lock is kept for this long, since the next worker's start would otherwise wait for a new one. */
const idleLifetime = 10_000;

const source = (): string => `
  const { parentPort, workerData } = require('node:worker_threads');
  const pg = require(workerData);
  const stops = new Map();
  parentPort.on('message', async ({ id, request }) => {
    if (!request) return stops.get(id)?.abort();
    const stop = new AbortController();
    stops.set(id, stop);
    Object.assign(pg.defaults, JSON.parse(request.defaults));
    const onHeld = () => parentPort.postMessage({ id, isHeld: true });
    await (${holdLock})(pg.Client, request.config, request.statements, stop.signal, onHeld);
    stops.delete(id);
    parentPort.postMessage({ id, isHeld: false });
  });`;

export interface LockRequest {
  /** JSON: the `defaults` of the main thread's `pg`. */
  readonly defaults: string;
  readonly config: ClientConfig;
  readonly statements: string;
}

interface Holder {
  onHeld(): void;
  resolve(): void;
  reject(error: unknown): void;
}

/** The one thread that runs `holdLock` for every worker of this process. It keeps no process alive. */
export class LeaseThread {
  private static current: LeaseThread | undefined;
  private readonly worker: Worker;
  private readonly holders = new Map<number, Holder>();
  private lastId = 0;
  private expiry: NodeJS.Timeout | undefined;

  /** Resolves once the lock is released. Fails if no thread can be started, or it cannot load `pg`. */
  static async hold(request: LockRequest, signal: AbortSignal, onHeld: () => void): Promise<void> {
    LeaseThread.current ??= new LeaseThread();
    await LeaseThread.current.hold(request, signal, onHeld);
  }

  private constructor() {
    this.worker = new Worker(source(), { eval: true, execArgv: [], workerData: resolveDriver('pg') });
    this.worker.on('message', ({ id, isHeld }) => (isHeld ? this.holders.get(id)?.onHeld() : this.released(id)));
    this.worker.on('error', (error) => this.end(error)).on('exit', () => this.end(new Error('the thread has ended')));
    this.worker.unref();
  }

  private hold(request: LockRequest, signal: AbortSignal, onHeld: () => void): Promise<void> {
    const id = ++this.lastId;
    clearTimeout(this.expiry);
    this.worker.postMessage({ id, request });
    signal.addEventListener('abort', () => this.worker.postMessage({ id }));
    return new Promise((resolve, reject) => this.holders.set(id, { onHeld, resolve, reject }));
  }

  private released(id: number): void {
    this.holders.get(id)?.resolve();
    this.holders.delete(id);
    if (this.holders.size === 0) this.expiry = setTimeout(() => this.end(undefined), idleLifetime).unref();
  }

  private end(reason: unknown): void {
    if (LeaseThread.current === this) LeaseThread.current = undefined;
    for (const { reject } of this.holders.values()) reject(reason);
    this.holders.clear();
    void this.worker.terminate();
  }
}
