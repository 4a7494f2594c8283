import { schemaNumber } from './namespace.js';

/** "wfcb" in ASCII. */
export const blobLock = `2003198818, ${schemaNumber}`;

/** Part of the second migration. */
export const blobSchema = `
  CREATE TABLE wfc.blobs (id text COLLATE "C" PRIMARY KEY, content text NOT NULL);
  CREATE TABLE wfc.blob_uses (
    owner text COLLATE "C",
    part text COLLATE "C",
    blob text COLLATE "C",
    PRIMARY KEY (owner, part, blob)
  );
  CREATE INDEX blob_uses_by_blob ON wfc.blob_uses (blob);

  -- A transaction that releases has the lock to itself, so it sees every use that another has added, and
  -- another finds out what it has deleted. Each statement in here sees all that was committed before it began.
  CREATE FUNCTION wfc.use_blobs(old_owners text[], old_parts text[], owners text[], parts text[], ids text[])
  RETURNS void LANGUAGE plpgsql AS $$
    DECLARE loose text[];
    BEGIN
      IF cardinality(old_owners) = 0 THEN PERFORM pg_advisory_xact_lock_shared(${blobLock});
      ELSE
        PERFORM pg_advisory_xact_lock(${blobLock});
        WITH released AS (
          DELETE FROM wfc.blob_uses u USING unnest(old_owners, old_parts) AS given (owner, part)
          WHERE u.owner = given.owner AND u.part BETWEEN coalesce(given.part, '') AND coalesce(given.part, '~')
          RETURNING blob)
        SELECT array_agg(DISTINCT blob) INTO loose FROM released;
      END IF;
      PERFORM wfc.conflict('A large value') FROM unnest(ids) AS given (id)
      WHERE NOT EXISTS (SELECT FROM wfc.blobs b WHERE b.id = given.id);
      INSERT INTO wfc.blob_uses SELECT * FROM unnest(owners, parts, ids) ORDER BY 1, 2, 3 ON CONFLICT DO NOTHING;
      WHILE loose IS NOT NULL LOOP
        WITH deleted AS (
          DELETE FROM wfc.blobs b
          WHERE id = ANY (loose) AND NOT EXISTS (SELECT FROM wfc.blob_uses WHERE blob = b.id) RETURNING id),
        released AS (DELETE FROM wfc.blob_uses WHERE owner = ANY (ARRAY(SELECT id FROM deleted)) RETURNING blob)
        SELECT array_agg(DISTINCT blob) INTO loose FROM released;
      END LOOP;
    END $$;

  CREATE FUNCTION wfc.release_past_result() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      IF EXISTS (SELECT FROM wfc.blob_uses WHERE owner = OLD.first_run_id AND part = OLD.id) THEN
        PERFORM wfc.use_blobs(ARRAY[OLD.first_run_id], ARRAY[OLD.id], '{}', '{}', '{}');
      END IF;
      RETURN NULL;
    END $$;
  -- The blobs are deleted last of all, since the transaction may yet use them.
  CREATE CONSTRAINT TRIGGER release AFTER DELETE ON wfc.past_results DEFERRABLE INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION wfc.release_past_result();
`;
