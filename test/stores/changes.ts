/** Builds what a host hands to a store. */

export const nothing = {
  workers: [],
  unchanged: [],
  finishedTasks: [],
  releasedTasks: [],
  removed: [],
  clearEventIds: [],
  clearPastResults: [],
  writes: [],
  pastResults: [],
  register: [],
  dismiss: [],
  marks: [],
  definitions: [],
  instanceClaims: [],
  taskClaims: [],
};
export const noAdditions = {
  clearHistory: false,
  history: [],
  clearInbox: false,
  inbox: [],
  payloads: [],
  eventIds: [],
  clearTasks: false,
  removedTasks: [],
  taskDefinition: undefined,
  tasks: [],
};

/** JSON, as the host writes it, of text that databases tend to refuse. */
export const awkward = JSON.stringify('nul \u0000, half \ud800, 漢字 😀 \\ \' "');

export function rowOf(id, fields = {}) {
  return {
    key: 0,
    revision: 1,
    id,
    workflow: 'A',
    parentId: null,
    createdAt: 1_900_000_000_000,
    runId: `run of ${id}`,
    version: null,
    status: 'Pending',
    updatedAt: 1_900_000_000_000,
    endedAt: null,
    wakeAt: null,
    owner: null,
    readyAt: null,
    historyLength: 0,
    inboxLength: 0,
    details: '{}',
    ...fields,
  };
}

export async function transact(store, work, mode = 'locking') {
  const transaction = await store.begin(mode);
  try {
    return await work(transaction);
  } finally {
    await transaction.rollback();
  }
}

export function commit(store, changes) {
  return transact(store, (transaction) => transaction.commit({ ...nothing, ...changes }), 'optimistic');
}

export function creation(row, additions = {}) {
  return { ...noAdditions, ...additions, before: undefined, row };
}

export function revision(before, fields = {}, additions = {}) {
  return { ...noAdditions, ...additions, before, row: { ...before, ...fields, revision: before.revision + 1 } };
}

export async function insert(store, rows, additions = {}) {
  await commit(store, { writes: rows.map((row) => creation(row, additions)) });
  return rows;
}

export function update(store, id, fields, additions = {}) {
  return transact(store, async (transaction) => {
    const [before] = await transaction.rows([id]);
    const row = { ...before, ...fields, revision: before.revision + 1 };
    await transaction.commit({ ...nothing, writes: [{ ...noAdditions, ...additions, before, row }] });
    return row;
  });
}

export function idsOf(rows) {
  return rows.map(({ id }) => id);
}

export function taskOf(seq, fields = {}) {
  return { seq, definition: 'f', activity: 'work', crashes: 0, position: 0, worker: null, body: '{}', ...fields };
}
