import type { Clock } from '../activities/clock.js';
import { Host, type HostOptions } from '../host/host.js';
import type { Store } from '../stores/store.js';
import { VirtualTimers } from './virtual-timers.js';

/** The engine over any store, with its workflows on a virtual clock in place of the store's. */
export class VirtualHost extends Host {
  private readonly timers: VirtualTimers;

  constructor(store: Store, clock: Clock, options: Omit<HostOptions, 'timers'> = {}) {
    const timers = new VirtualTimers(clock, (id) => this.visit(id));
    super(onClock(store, clock), { ...options, timers });
    this.timers = timers;
    this.observe(timers);
  }

  override async close(): Promise<void> {
    await super.close();
    this.timers.clearAll();
  }
}

function onClock(store: Store, clock: Clock): Store {
  return overriding(store, {
    begin: async (mode) => overriding(await store.begin(mode), { now: clock.now() }),
    poll: async (worker, workflows) => ({ ...(await store.poll(worker, workflows)), now: clock.now() }),
  });
}

function overriding<Target extends object>(target: Target, overrides: Partial<Target>): Target {
  return new Proxy(target, {
    get(_, name) {
      const value = Reflect.get(name in overrides ? overrides : target, name);
      return typeof value === 'function' ? value.bind(target) : value;
    },
  });
}
