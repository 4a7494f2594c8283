import { aroundCommits, Cluster } from './support.js';

/** A cluster that behaves the same on every database. */
export class Connected extends Cluster {
  private readonly watchers = new Set();
  private readonly underWay = new Set();

  /** Whatever the database, the time is the test's, others hear of a commit at once, and `idle` waits for reads too. */
  open({ wrap = (store) => store, ...options } = {}) {
    const { clock, watchers, underWay } = this;
    const timers = { clock, now: () => clock.now() + this.skew, isDue: (_, { until }, now) => now > until };
    const announcing = aroundCommits(async (changes, commit) => {
      const claimed = await commit(changes);
      for (const watcher of watchers) watcher();
      return claimed;
    });
    const connect = (store) => {
      store.watch = (watcher) => watchers.add(watcher) && (() => watchers.delete(watcher));
      for (const name of ['workers', 'owned', 'holdsTasks', 'list', 'waitingOfKind', 'records']) {
        const read = store[name].bind(store);
        store[name] = (...given) => {
          const reading = read(...given).finally(() => underWay.delete(reading));
          underWay.add(reading);
          return reading;
        };
      }
      return wrap(announcing(store));
    };
    return super.open({ ...options, wrap: connect, timers });
  }

  async idle() {
    do {
      await Promise.allSettled(this.underWay);
      await super.idle();
    } while (this.underWay.size > 0);
  }
}
