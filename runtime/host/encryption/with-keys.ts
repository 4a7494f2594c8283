import type { GuardedStore } from '../../stores/key-guard.js';
import { type Outbox, outboxOf } from '../../stores/outbox.js';
import type { Store } from '../../stores/store.js';
import type { Key } from './keys.js';
import type { Layer } from './layer.js';

type Calls = Record<string | symbol, ((...values: unknown[]) => unknown) | undefined>;

/** Opens a store for these keys. If there are any, calls go through the layer that encrypts, once its code is loaded. */
export function withKeys(keys: readonly Key[], open: (keyIds: string[]) => GuardedStore): Store {
  const store = open(keys.map(({ id }) => id));
  if (keys.length === 0) return store;
  const loading = import('./layer.js').then(({ Layer }) => new Layer(store, keys));
  loading.catch(() => {});
  const inner = outboxOf(store);
  const outbox: Outbox | undefined = inner && {
    get isInUse() {
      return inner.isInUse;
    },
    open: async () => (await loading).tables(await inner.open()),
    join: (client, work) => inner.join(client, async (transaction) => work((await loading).joined(transaction))),
  };
  return through(store, loading, outbox);
}

function through(store: Store, loading: Promise<Layer>, outbox: Outbox | undefined): Store {
  const plain = store as unknown as Calls;
  const own = loading.then((layer) => layer.over(store) as unknown as Calls);
  own.catch(() => {});
  const known = {
    outbox,
    isEncrypted: true,
    watch: store.watch.bind(store),
    close: store.close.bind(store),
    readingThrough: (apply: never) => through(store.readingThrough?.(apply) ?? store, loading, outbox),
  };
  return new Proxy(known as unknown as Calls, {
    get: (calls, name) =>
      name in calls
        ? calls[name]
        : plain[name] && (async (...values: unknown[]) => ((await own)[name] ?? plain[name])?.apply(store, values)),
  }) as unknown as Store;
}
