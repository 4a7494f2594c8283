/** "wfc1" in ASCII, which marks a file as ours. */
export const applicationId = 0x77666331;

/** Each brings a file from the schema version that is its index to the next. A released one never changes. */
export const migrations: readonly string[] = [
  `
  CREATE TABLE instances (
    key INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL,
    id TEXT NOT NULL,
    workflow TEXT NOT NULL,
    parent_id TEXT,
    created_at INTEGER NOT NULL,
    run_id TEXT NOT NULL,
    version INTEGER,
    status TEXT NOT NULL,
    updated_at INTEGER NOT NULL,
    ended_at INTEGER,
    wake_at INTEGER,
    owner TEXT,
    ready_at INTEGER,
    history_length INTEGER NOT NULL,
    inbox_length INTEGER NOT NULL,
    details TEXT NOT NULL
  ) STRICT;
  CREATE UNIQUE INDEX instances_by_id ON instances (id);
  CREATE INDEX instances_listed ON instances (workflow, status, created_at);
  CREATE INDEX instances_children ON instances (parent_id, created_at) WHERE parent_id IS NOT NULL;
  CREATE INDEX instances_ended ON instances (workflow, ended_at) WHERE ended_at IS NOT NULL;
  CREATE INDEX instances_due ON instances (workflow, wake_at) WHERE wake_at IS NOT NULL;
  CREATE INDEX instances_ready ON instances (workflow, ready_at) WHERE ready_at IS NOT NULL;
  CREATE INDEX instances_owned ON instances (owner) WHERE owner IS NOT NULL;

  CREATE TABLE inputs (instance INTEGER PRIMARY KEY, json TEXT NOT NULL) STRICT;
  CREATE TABLE states (instance INTEGER PRIMARY KEY, json TEXT NOT NULL) STRICT;
  CREATE TABLE results (instance INTEGER PRIMARY KEY, json TEXT NOT NULL) STRICT;

  -- Rows stand in order of writing, so that one commit fills few pages however many instances it touches.
  CREATE TABLE history (
    instance INTEGER NOT NULL,
    first_seq INTEGER NOT NULL,
    last_seq INTEGER NOT NULL,
    events TEXT NOT NULL,
    UNIQUE (instance, last_seq)
  ) STRICT;

  CREATE TABLE inbox (position INTEGER PRIMARY KEY, instance INTEGER NOT NULL, message TEXT NOT NULL) STRICT;
  CREATE INDEX inbox_of_instance ON inbox (instance);

  CREATE TABLE event_ids (
    instance INTEGER NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (instance, id)
  ) STRICT, WITHOUT ROWID;

  -- Version 0 stands for instances that have not had their first turn.
  CREATE TABLE counts (
    workflow TEXT NOT NULL,
    version INTEGER NOT NULL,
    status TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (workflow, version, status)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE workers (
    id TEXT PRIMARY KEY,
    process TEXT NOT NULL,
    seen_at INTEGER NOT NULL,
    running TEXT NOT NULL
  ) STRICT;

  CREATE TABLE marks (name TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;
  `,
  `
  CREATE TABLE definitions (
    fingerprint TEXT PRIMARY KEY,
    workflow TEXT NOT NULL,
    version INTEGER NOT NULL,
    saved_at INTEGER NOT NULL,
    json TEXT NOT NULL
  ) STRICT;

  CREATE TABLE past_results (
    id TEXT NOT NULL,
    first_run_id TEXT NOT NULL,
    saved_at INTEGER NOT NULL,
    json TEXT NOT NULL,
    UNIQUE (id, first_run_id)
  ) STRICT;
  CREATE INDEX past_results_saved ON past_results (saved_at);

  ALTER TABLE event_ids RENAME TO event_ids_by_key;
  CREATE TABLE event_ids (
    instance_id TEXT NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (instance_id, id)
  ) STRICT, WITHOUT ROWID;
  INSERT INTO event_ids SELECT i.id, e.id FROM event_ids_by_key e JOIN instances i ON i.key = e.instance;
  DROP TABLE event_ids_by_key;

  -- One row. The cookie is SQLite's schema cookie at the last commit.
  CREATE TABLE commits (
    identity TEXT NOT NULL,
    count INTEGER NOT NULL,
    cookie INTEGER NOT NULL,
    count_before_cookie INTEGER NOT NULL
  ) STRICT;
  INSERT INTO commits VALUES (hex(randomblob(8)), 0, 0, 0);

  -- One row. No key is given twice, since a worker may still hold a task of an instance that is gone.
  CREATE TABLE removed (last_key INTEGER NOT NULL) STRICT;
  INSERT INTO removed VALUES (0);

  DROP TABLE workers;
  CREATE TABLE workers (id TEXT PRIMARY KEY, definitions TEXT NOT NULL) STRICT;

  -- The id is made of the instance's key and the seq; see tasks.ts. A leased task is in no index.
  CREATE TABLE tasks (
    id INTEGER PRIMARY KEY,
    definition TEXT,
    activity TEXT NOT NULL,
    crashes INTEGER NOT NULL,
    position INTEGER NOT NULL,
    worker TEXT,
    body TEXT NOT NULL,
    queue TEXT,
    queue_key TEXT,
    loan TEXT,
    priority REAL,
    since INTEGER,
    deadline INTEGER,
    was_leased INTEGER,
    line INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX tasks_waiting ON tasks (definition, activity, crashes, position)
  WHERE worker IS NULL AND definition IS NOT NULL AND queue IS NULL;
  -- For the line, see queues.ts.
  CREATE INDEX tasks_by_key ON tasks (queue, definition, activity, crashes, line, queue_key, priority DESC, position, since)
  WHERE queue IS NOT NULL AND worker IS NULL AND definition IS NOT NULL;
  CREATE INDEX tasks_by_loan ON tasks (queue, definition, activity, crashes, loan, priority DESC, position)
  WHERE loan IS NOT NULL AND worker IS NULL AND definition IS NOT NULL;

  CREATE TABLE queues (name TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE queue_records (
    number INTEGER PRIMARY KEY,
    queue TEXT NOT NULL,
    id TEXT NOT NULL,
    wake_at INTEGER,
    state TEXT NOT NULL,
    UNIQUE (queue, id)
  ) STRICT;
  CREATE INDEX queue_records_due ON queue_records (queue, wake_at, id) WHERE wake_at IS NOT NULL;
  CREATE TABLE lanes (
    queue TEXT NOT NULL,
    definition TEXT NOT NULL,
    activity TEXT NOT NULL,
    crashes INTEGER NOT NULL,
    priority REAL NOT NULL,
    turn INTEGER NOT NULL,
    record TEXT NOT NULL,
    workflow TEXT NOT NULL,
    PRIMARY KEY (queue, definition, activity, crashes, priority DESC, turn)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE reports (instance INTEGER NOT NULL, call TEXT NOT NULL, json TEXT NOT NULL, UNIQUE (instance, call)) STRICT;

  CREATE TABLE records (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    revision INTEGER NOT NULL,
    list TEXT,
    rank INTEGER NOT NULL,
    owner TEXT,
    expires_at INTEGER,
    content TEXT NOT NULL
  ) STRICT;
  CREATE INDEX records_listed ON records (list, rank) WHERE list IS NOT NULL;
  CREATE INDEX records_owned ON records (owner) WHERE owner IS NOT NULL;
  CREATE INDEX records_expiring ON records (expires_at) WHERE expires_at IS NOT NULL;

  CREATE TABLE blobs (id TEXT PRIMARY KEY, content TEXT NOT NULL) STRICT;
  CREATE TABLE blob_uses (
    owner TEXT NOT NULL,
    part TEXT NOT NULL,
    blob TEXT NOT NULL,
    PRIMARY KEY (owner, part, blob)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX blob_uses_by_blob ON blob_uses (blob);

  CREATE TABLE backlog (
    instance INTEGER NOT NULL,
    page INTEGER NOT NULL,
    events TEXT NOT NULL,
    UNIQUE (instance, page)
  ) STRICT;

  DROP INDEX instances_listed;
  CREATE INDEX instances_listed ON instances (workflow, status, version, created_at);

  CREATE TABLE terms (
    instance INTEGER NOT NULL,
    field TEXT NOT NULL,
    value TEXT NOT NULL,
    workflow TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (instance, field, value)
  ) STRICT, WITHOUT ROWID;
  INSERT OR IGNORE INTO terms SELECT * FROM (
    SELECT key, 'stage' AS field, details -> '$.stage' AS value, workflow, created_at FROM instances
    UNION ALL SELECT key, 'error', details -> '$.error.name', workflow, created_at FROM instances
    UNION ALL SELECT key, 'step', details -> '$.error.step', workflow, created_at FROM instances
    UNION ALL SELECT i.key, 'step', w.value -> '$.step', workflow, created_at
      FROM instances i, json_each(details, '$.waitingFor') w
  ) WHERE field != 'step' OR value != '""';
  CREATE INDEX terms_by_value ON terms (workflow, field, value, created_at, instance);
  CREATE INDEX terms_by_time ON terms (workflow, field, created_at, instance) WHERE field < '0';

  -- A run that has activities or messages gets a turn at once, in which the host stores its tasks.
  UPDATE instances SET owner = NULL, ready_at = coalesce(ready_at, updated_at), revision = revision + 1
  WHERE owner IS NOT NULL OR ready_at IS NOT NULL
    OR (inbox_length > 0 AND ended_at IS NULL AND status NOT IN ('Suspended', 'Stalled'));

  -- Each run gets a turn within ten minutes, and so a fingerprint before its definition is next edited.
  UPDATE instances SET wake_at = unixepoch() * 1000 + key % 600000, revision = revision + 1
  WHERE status = 'Running' AND (wake_at IS NULL OR wake_at > unixepoch() * 1000 + 600000);

  -- A process of format 1 that still has the file open names this column in every write, and must make none.
  ALTER TABLE instances RENAME COLUMN inbox_length TO inbox_size;
  `,
];

export const payloadTables = { input: 'inputs', state: 'states', result: 'results' } as const;
