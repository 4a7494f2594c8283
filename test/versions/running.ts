/** Parks an instance under one build, and takes it on under others. */

import { onTestFinished } from 'vitest';
import type { Host } from '../../runtime/host/host.js';
import { MemoryDatabase } from '../../runtime/stores/memory/database.js';
import { MemoryStore } from '../../runtime/stores/memory/store.js';
import { VirtualClock } from '../../runtime/testing/virtual-clock.js';
import { VirtualHost } from '../../runtime/testing/virtual-host.js';
import { build } from '../support/build.js';
import type { Files } from './support.js';

const silence = { debug() {}, info() {}, warn() {}, error() {} };
export const minute = 60_000;

/** The instance "one" of the workflow W, on a virtual clock. Every activity is `work`, which fails on "bad…". */
export class Running {
  readonly calls: unknown[] = [];
  readonly keys: string[] = [];
  host: Host;
  client;
  private readonly clock = new VirtualClock(Date.UTC(2030, 0, 1));
  private readonly database = new MemoryDatabase();
  private runs = 0;

  constructor() {
    onTestFinished(() => this.host?.close());
  }

  get handle() {
    return this.client.W.get('one');
  }

  async deploy(files: Files) {
    const { createClient, createWorker } = await build(files);
    await this.host?.close();
    const { clock } = this;
    this.host = new VirtualHost(new MemoryStore(this.database, () => clock.now()), clock, {
      newRunId: () => `run ${++this.runs}`,
    });
    this.client = createClient(this.host);
    const work = (input, { idempotencyKey }) => {
      this.calls.push(input);
      this.keys.push(idempotencyKey);
      if (String(input).startsWith('bad')) throw new Error('down');
      return String(input).startsWith('slow') ? new Promise(() => {}) : input;
    };
    await createWorker(this.host, { work }, { logger: silence }).start();
    return this.pass(0);
  }

  async start(input = null) {
    await this.client.W.start(input, { id: 'one' });
    return this.pass(minute);
  }

  async raise(name: string, payload = null) {
    await this.handle.raise(name, payload);
    return this.pass(minute);
  }

  async pass(millis: number) {
    const { clock } = this;
    const time = clock.now() + millis;
    do await this.host.idle();
    while (clock.nextDue() <= time && clock.fireNext());
    clock.moveTo(time);
    return this;
  }

  async ending() {
    const { status, output, state, error } = await this.handle.describe();
    return { status, output, state, error: error?.message, calls: this.calls, keys: this.keys };
  }
}
