import { blobSchema } from './blob-schema.js';
import { outboxSchema } from './outbox/schema.js';
import { longestValue } from './term-writes.js';

/** Each brings the schema from the version that is its index to the next. A released one never changes. */
export const migrations: readonly string[] = [
  `
  -- A store takes a block of keys at a time, so that it can write a new instance and its history in one statement.
  CREATE TABLE wfc.keys (last bigint PRIMARY KEY);
  INSERT INTO wfc.keys VALUES (0);

  -- The spare room lets a step update its row in place, without touching an index.
  CREATE TABLE wfc.instances (
    key bigint PRIMARY KEY,
    revision bigint NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    ended_at bigint,
    wake_at bigint,
    ready_at bigint,
    version bigint,
    history_length bigint NOT NULL,
    inbox_length bigint NOT NULL,
    id text COLLATE "C" NOT NULL CONSTRAINT instances_by_id UNIQUE,
    workflow text COLLATE "C" NOT NULL,
    parent_id text COLLATE "C",
    run_id text COLLATE "C" NOT NULL,
    status text COLLATE "C" NOT NULL,
    owner text COLLATE "C",
    details text NOT NULL
  ) WITH (fillfactor = 50, autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 10000);
  CREATE INDEX instances_listed ON wfc.instances (workflow, status, created_at, key);
  CREATE INDEX instances_children ON wfc.instances (parent_id, created_at, key) WHERE parent_id IS NOT NULL;
  CREATE INDEX instances_ended ON wfc.instances (workflow, ended_at) WHERE ended_at IS NOT NULL;
  CREATE INDEX instances_due ON wfc.instances (workflow, wake_at) WHERE wake_at IS NOT NULL;
  CREATE INDEX instances_ready ON wfc.instances (workflow, ready_at) WHERE ready_at IS NOT NULL;
  CREATE INDEX instances_owned ON wfc.instances (owner) WHERE owner IS NOT NULL;

  -- JSON is kept as text, since jsonb can hold neither a NUL nor a lone surrogate.
  CREATE TABLE wfc.payloads (
    instance bigint,
    name text COLLATE "C",
    content text NOT NULL,
    PRIMARY KEY (instance, name)
  );

  CREATE TABLE wfc.history (
    instance bigint,
    first_seq bigint NOT NULL,
    last_seq bigint,
    events text NOT NULL,
    PRIMARY KEY (instance, last_seq)
  );

  CREATE TABLE wfc.inbox (
    instance bigint,
    position bigint GENERATED ALWAYS AS IDENTITY,
    message text NOT NULL,
    PRIMARY KEY (instance, position)
  );

  -- An id may be longer than an index entry.
  CREATE TABLE wfc.event_ids (instance bigint, digest bytea, PRIMARY KEY (instance, digest));

  -- A count is the sum of its shards, so that workers seldom wait for each other. Version 0 stands for none yet.
  CREATE TABLE wfc.counts (
    workflow text COLLATE "C",
    version bigint,
    status text COLLATE "C",
    shard integer,
    count bigint NOT NULL,
    PRIMARY KEY (workflow, version, status, shard)
  );

  CREATE TABLE wfc.workers (
    id text COLLATE "C" PRIMARY KEY,
    process text NOT NULL,
    seen_at bigint NOT NULL,
    running text NOT NULL
  );

  CREATE TABLE wfc.marks (name text COLLATE "C" PRIMARY KEY, content text);

  -- What became of each open store's last commit.
  CREATE TABLE wfc.receipts (
    store uuid PRIMARY KEY,
    number bigint NOT NULL,
    committed boolean NOT NULL,
    at timestamptz NOT NULL
  );
  `,
  `
  -- Waits for the transactions of release 1. Each of its later commits fails on the column that it no longer finds.
  LOCK TABLE wfc.instances IN EXCLUSIVE MODE;
  ALTER TABLE wfc.receipts RENAME number TO last_commit;

  DROP TABLE wfc.workers;
  CREATE TABLE wfc.workers (id text COLLATE "C" PRIMARY KEY, definitions text NOT NULL);

  -- The run of the server in which every worker has been seen with its lease. A crash or a failover empties it.
  CREATE UNLOGGED TABLE wfc.leases_seen (server_started timestamptz PRIMARY KEY);
  INSERT INTO wfc.leases_seen VALUES (pg_postmaster_start_time());

  -- Nearly every row is soon deleted. Truncating the file would lock the table.
  CREATE TABLE wfc.tasks (
    instance bigint,
    seq bigint,
    crashes bigint NOT NULL,
    position bigint NOT NULL,
    definition text COLLATE "C",
    activity text COLLATE "C" NOT NULL,
    worker text COLLATE "C",
    body text NOT NULL,
    queue text COLLATE "C",
    queue_key text COLLATE "C",
    loan text COLLATE "C",
    rank float8,
    since bigint,
    was_leased boolean,
    deadline bigint,
    outcome text,
    PRIMARY KEY (instance, seq)
  ) WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 5000, vacuum_truncate = false);
  CREATE INDEX tasks_queued ON wfc.tasks (definition, activity, crashes, position, instance, seq)
    WHERE worker IS NULL AND definition IS NOT NULL AND queue IS NULL;
  CREATE INDEX tasks_by_key ON wfc.tasks (queue, definition, activity, crashes, queue_key, rank, position)
    WHERE queue IS NOT NULL AND worker IS NULL AND definition IS NOT NULL;
  CREATE INDEX tasks_by_loan ON wfc.tasks (queue, definition, activity, crashes, loan, rank, position)
    WHERE loan IS NOT NULL AND worker IS NULL AND definition IS NOT NULL;

  CREATE TABLE wfc.queues (name text COLLATE "C" PRIMARY KEY, state text) WITH (fillfactor = 10);
  CREATE TABLE wfc.queue_records (
    queue text COLLATE "C",
    id text COLLATE "C",
    wake_at bigint,
    state text NOT NULL,
    PRIMARY KEY (queue, id)
  ) WITH (fillfactor = 50, autovacuum_vacuum_scale_factor = 0.02, vacuum_truncate = false);
  CREATE INDEX queue_records_due ON wfc.queue_records (queue, wake_at) WHERE wake_at IS NOT NULL;
  CREATE TABLE wfc.lanes (
    queue text COLLATE "C",
    definition text COLLATE "C",
    activity text COLLATE "C",
    crashes bigint,
    rank float8,
    turn bigint,
    record text COLLATE "C" NOT NULL,
    workflow text COLLATE "C" NOT NULL,
    PRIMARY KEY (queue, definition, activity, crashes, rank, turn)
  ) WITH (autovacuum_vacuum_scale_factor = 0.02, vacuum_truncate = false);

  CREATE TABLE wfc.reports (instance bigint, call text COLLATE "C", content text NOT NULL, PRIMARY KEY (instance, call));

  CREATE TABLE wfc.records (
    position bigint GENERATED ALWAYS AS IDENTITY,
    revision bigint NOT NULL,
    rank bigint NOT NULL,
    expires_at bigint,
    id text COLLATE "C" PRIMARY KEY,
    list text COLLATE "C",
    owner text COLLATE "C",
    content text NOT NULL
  ) WITH (autovacuum_vacuum_scale_factor = 0.02, vacuum_truncate = false);
  CREATE INDEX records_listed ON wfc.records (list, rank, position) WHERE list IS NOT NULL;
  CREATE INDEX records_owned ON wfc.records (owner) WHERE owner IS NOT NULL;
  CREATE INDEX records_expiring ON wfc.records (expires_at) WHERE expires_at IS NOT NULL;

  -- Ends a commit whose check has failed.
  CREATE FUNCTION wfc.conflict(what text) RETURNS boolean LANGUAGE plpgsql AS $$
    BEGIN RAISE serialization_failure USING MESSAGE = what || ' was changed by another transaction'; END $$;

  CREATE TABLE wfc.definitions (
    fingerprint text COLLATE "C" PRIMARY KEY,
    workflow text COLLATE "C" NOT NULL,
    version bigint NOT NULL,
    saved_at bigint NOT NULL,
    content text NOT NULL
  );

  CREATE TABLE wfc.past_results (
    id text COLLATE "C",
    first_run_id text COLLATE "C",
    saved_at bigint NOT NULL,
    content text NOT NULL,
    PRIMARY KEY (id, first_run_id)
  );
  CREATE INDEX past_results_saved ON wfc.past_results (saved_at);

  ${blobSchema}

  CREATE TABLE wfc.backlog (instance bigint, page bigint, events text NOT NULL, PRIMARY KEY (instance, page));

  DROP INDEX wfc.instances_listed;
  CREATE INDEX instances_listed ON wfc.instances (workflow, status, coalesce(version, 0), created_at, key) INCLUDE (version);

  CREATE TABLE wfc.terms (
    instance bigint,
    created_at bigint NOT NULL,
    workflow text COLLATE "C" NOT NULL,
    field text COLLATE "C",
    value text COLLATE "C",
    PRIMARY KEY (instance, field, value)
  ) WITH (autovacuum_vacuum_scale_factor = 0.02, vacuum_truncate = false);
  -- The JSON operators refuse the escape of a NUL or of a lone surrogate, so all such escapes are hidden from them.
  INSERT INTO wfc.terms
    SELECT DISTINCT key, created_at, workflow, field, CASE WHEN octet_length(value) <= ${longestValue} THEN value
      ELSE '~' || encode(sha256(convert_to(value, 'UTF8')), 'hex') END
    FROM wfc.instances, LATERAL (SELECT replace(details, chr(92) || 'u', chr(92) || '/~u~')::json AS d OFFSET 0) AS hidden,
      LATERAL (VALUES ('stage', d -> 'stage'), ('error', d -> 'error' -> 'name'), ('step', d -> 'error' -> 'step')
        UNION ALL SELECT 'step', w -> 'step' FROM json_array_elements(d -> 'waitingFor') w) AS found (field, quoted),
      LATERAL replace(quoted::text, chr(92) || '/~u~', chr(92) || 'u') AS value
    WHERE value IS NOT NULL AND (field <> 'step' OR value <> '""');
  CREATE INDEX terms_by_value ON wfc.terms (workflow, field, value, created_at, instance);
  CREATE INDEX terms_by_time ON wfc.terms (workflow, field, created_at, instance, value) WHERE field < '0';

  ${outboxSchema}

  ALTER TABLE wfc.event_ids ADD instance_id text COLLATE "C";
  UPDATE wfc.event_ids e SET instance_id = i.id FROM wfc.instances i WHERE i.key = e.instance;
  ALTER TABLE wfc.event_ids DROP instance, ADD PRIMARY KEY (instance_id, digest);

  -- A run with activities or messages gets a turn at once, which stores its tasks. Every other gets one within ten
  -- minutes, and so a fingerprint before its definition is next edited.
  UPDATE wfc.instances SET
    owner = NULL,
    ready_at = coalesce(ready_at, CASE
      WHEN owner IS NOT NULL OR (inbox_length > 0 AND status IN ('Pending', 'Running')) THEN updated_at END),
    wake_at = least(wake_at, CASE
      WHEN status = 'Running' THEN floor(date_part('epoch', now()))::bigint * 1000 + key % 600000 END),
    revision = revision + 1
  WHERE status = 'Running' OR owner IS NOT NULL OR (status = 'Pending' AND inbox_length > 0);
  `,
];

const millis = (time: string): string => `floor(date_part('epoch', ${time}) * 1000)::bigint`;

/** The time at which it is evaluated. */
export const clock = millis('clock_timestamp()');

/** The time at which the statement arrived, which an index can be searched for. */
export const statementTime = millis('statement_timestamp()');
