import type { Clock } from '../activities/clock.js';
import { Host, type HostOptions } from '../host/host.js';
import type { Store } from '../stores/store.js';
import { VirtualTimers } from './virtual-timers.js';

/** The engine over any store, with its workflows on a virtual clock in place of the store's. */
export class VirtualHost extends Host {
  private readonly timers: VirtualTimers;

  constructor(store: Store, clock: Clock, options: Omit<HostOptions, 'timers'> = {}) {
    const timers = new VirtualTimers(clock, (id) => this.visit(id));
    super(store, { ...options, timers });
    this.timers = timers;
    this.observe(timers);
  }

  override async close(): Promise<void> {
    await super.close();
    this.timers.clearAll();
  }
}
