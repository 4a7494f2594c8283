import { schemaNumber } from '../namespace.js';

/** The advisory lock by which a caller's transaction reserves an id, or shows that it has added one. */
const reservationOf = (id: string): string => `hashtextextended(${id}, ${schemaNumber})`;

/** Part of the second migration. */
export const outboxSchema = `
  CREATE TABLE wfc.outbox (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at bigint NOT NULL DEFAULT 0,
    is_reserved boolean NOT NULL,
    target text COLLATE "C" NOT NULL,
    content text NOT NULL
  ) WITH (autovacuum_vacuum_scale_factor = 0.02, vacuum_truncate = false);
  CREATE INDEX outbox_by_target ON wfc.outbox (target, position);

  CREATE UNLOGGED TABLE wfc.added_ids (id text COLLATE "C", writer bigint, PRIMARY KEY (id, writer));

  -- A row that was restored from another server may name a transaction that this one has yet to reach.
  CREATE FUNCTION wfc.is_open(writer bigint) RETURNS boolean LANGUAGE plpgsql AS $$
    BEGIN
      IF writer >= txid_snapshot_xmax(txid_current_snapshot()) THEN RETURN false; END IF;
      RETURN txid_status(writer) IS NOT DISTINCT FROM 'in progress';
    END $$;

  -- A call takes its place in order at the commit. By ctid, since any other read would make serializable callers fail each other.
  CREATE FUNCTION wfc.stamp_call() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET enable_tidscan = on AS $$
    BEGIN
      UPDATE wfc.outbox SET position = DEFAULT, at = floor(date_part('epoch', clock_timestamp()) * 1000)
        WHERE ctid = NEW.ctid;
      RETURN NULL;
    END $$;
  CREATE CONSTRAINT TRIGGER stamp AFTER INSERT ON wfc.outbox DEFERRABLE INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION wfc.stamp_call();

  -- It is counted in a shard of its own, below zero, which nobody else waits for. It gives the number of the
  -- subtransaction that wrote the row, which a rollback to a savepoint ends too, or null if the id is taken.
  CREATE FUNCTION wfc.add_instance(fields json, input text, message text, event_id text, locks boolean)
  RETURNS bigint LANGUAGE plpgsql AS $$
    DECLARE i wfc.instances := json_populate_record(NULL::wfc.instances, fields); writer bigint;
    BEGIN
      BEGIN
        INSERT INTO wfc.instances SELECT i.* RETURNING xmin::text::bigint INTO writer;
      EXCEPTION WHEN unique_violation THEN RETURN NULL;
      END;
      IF locks THEN PERFORM pg_try_advisory_xact_lock(${reservationOf('i.id')}); END IF;
      INSERT INTO wfc.payloads VALUES (i.key, 'input', input);
      INSERT INTO wfc.terms SELECT i.key, i.created_at, i.workflow, t ->> 2, t ->> 3 FROM json_array_elements(fields -> 'terms') t;
      INSERT INTO wfc.counts VALUES (i.workflow, 0, i.status, -1 - i.key % 2147483647, 1);
      IF message IS NOT NULL THEN INSERT INTO wfc.inbox (instance, message) VALUES (i.key, message); END IF;
      IF event_id IS NOT NULL THEN
        INSERT INTO wfc.event_ids (instance_id, digest) VALUES (i.id, sha256(convert_to(event_id, 'UTF8')));
      END IF;
      RETURN txid_current() + ((writer - txid_current()) & 4294967295);
    END $$;

  -- If it has to wait, it ends with no lock, which the caller may no longer need and could not give back.
  CREATE FUNCTION wfc.reserve(id text) RETURNS boolean LANGUAGE plpgsql AS $$
    BEGIN
      IF pg_try_advisory_xact_lock(${reservationOf('id')}) THEN RETURN true; END IF;
      PERFORM pg_advisory_xact_lock_shared(${reservationOf('id')});
      RAISE raise_exception;
    EXCEPTION WHEN raise_exception THEN RETURN false;
    END $$;

  -- It keeps no lock, of which a large purge would need too many.
  CREATE FUNCTION wfc.is_locked(id text) RETURNS boolean LANGUAGE plpgsql AS $$
    DECLARE number bigint := ${reservationOf('id')};
    BEGIN
      RETURN CASE WHEN pg_try_advisory_lock_shared(number) THEN NOT pg_advisory_unlock_shared(number) ELSE true END;
    END $$;

  -- The second statement sees what the last holder of the lock committed.
  CREATE FUNCTION wfc.is_reserved(id text) RETURNS boolean LANGUAGE plpgsql AS $$
    BEGIN
      IF wfc.is_locked(id) THEN RETURN true; END IF;
      RETURN EXISTS (SELECT FROM wfc.outbox WHERE target = id COLLATE "C" AND is_reserved);
    END $$;

  -- It never waits.
  CREATE FUNCTION wfc.is_held(wanted text) RETURNS boolean LANGUAGE plpgsql AS $$
    BEGIN
      IF wfc.is_locked(wanted) THEN RETURN true; END IF;
      RETURN EXISTS (SELECT FROM wfc.added_ids WHERE id = wanted COLLATE "C" AND wfc.is_open(writer));
    END $$;

  -- Only an insert can tell of an id that another transaction has added without a sign. It is always taken back.
  CREATE FUNCTION wfc.is_being_added(wanted text) RETURNS boolean LANGUAGE plpgsql SET lock_timeout = 1 AS $$
    BEGIN
      INSERT INTO wfc.instances
        (key, id, revision, created_at, updated_at, history_length, inbox_length, workflow, run_id, status, details)
        VALUES (-pg_backend_pid(), wanted, 0, 0, 0, 0, 0, '', '', '', '') ON CONFLICT DO NOTHING;
      RAISE raise_exception;
    EXCEPTION
      WHEN lock_not_available THEN RETURN true;
      WHEN raise_exception THEN RETURN false;
    END $$;
`;
