-- What a holdable cursor writes as its transaction commits is held to deferred constraints.
CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE child (id int REFERENCES parent DEFERRABLE INITIALLY DEFERRED);
CREATE FUNCTION add_orphan() RETURNS int LANGUAGE sql AS 'INSERT INTO child VALUES (9) RETURNING id';
BEGIN;
DECLARE held CURSOR WITH HOLD FOR SELECT add_orphan();
COMMIT;
SELECT count(*) FROM child;
CLOSE ALL;

-- One that has failed in a savepoint ends with its transaction, which commits.
BEGIN;
INSERT INTO parent VALUES (1);
DECLARE broken CURSOR WITH HOLD FOR SELECT 1 / (2 - n) FROM generate_series(1, 3) n;
SAVEPOINT before_move;
MOVE ALL broken;
ROLLBACK TO before_move;
COMMIT;
SELECT count(*) FROM parent;
FETCH broken;

-- A function's SET clause gives way to a SET in its body, unless that is local.
CREATE FUNCTION set_tenant(is_local bool) RETURNS text LANGUAGE sql SET app.tenant = 'own'
    AS $$ SELECT set_config('app.tenant', 'inner', is_local) $$;
SET app.tenant = 'outer';
BEGIN;
SELECT set_tenant(true);
SHOW app.tenant;
SELECT set_tenant(false);
SHOW app.tenant;
COMMIT;
SHOW app.tenant;

-- A function that is folded while a prepared statement is planned can list that statement.
CREATE FUNCTION count_prepared() RETURNS bigint IMMUTABLE LANGUAGE plpgsql
    AS 'BEGIN RETURN (SELECT count(*) FROM pg_prepared_statements); END';
PREPARE counted AS SELECT count_prepared();
EXECUTE counted;

-- A key of zero finds the rows to which the key does not apply.
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
SELECT conname FROM pg_constraint WHERE conrelid = 0 AND connamespace = 'public'::regnamespace;
SELECT conname FROM pg_constraint WHERE contypid = 0 AND connamespace = 'public'::regnamespace ORDER BY 1;
SELECT conname FROM pg_constraint WHERE contypid = 0 AND conrelid = 'child'::regclass;

-- No number of underscores in front of this name makes a new one for its array type.
DO $$ BEGIN
    CREATE TABLE _______________________________________________________________ ();
EXCEPTION WHEN unique_violation THEN NULL;
END $$;
SELECT count(DISTINCT typname) > 0 AS is_listed FROM pg_type;

-- A statement that is sent again prints its constants as the settings now say.
SELECT pi()::text AS number;
SELECT decode('41', 'hex')::text AS bytes;
SET extra_float_digits = -10;
SELECT pi()::text AS number;
SELECT decode('41', 'hex')::text AS bytes;
SET bytea_output = escape;
SELECT decode('41', 'hex')::text AS bytes;
RESET extra_float_digits;
RESET bytea_output;

-- EXPLAIN and SHOW have the same columns in a function as outside.
DO $$ DECLARE found_row record; BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) SELECT 1' INTO found_row;
    RAISE NOTICE '% %', pg_typeof(found_row."QUERY PLAN"), found_row."QUERY PLAN" -> 0 -> 'Plan' IS NOT NULL;
    EXECUTE 'SHOW intervalstyle' INTO found_row;
    RAISE NOTICE '%', row_to_json(found_row);
END $$;

-- A procedure's COMMIT starts a transaction, from which its time limit counts.
DO $$ BEGIN
    PERFORM pg_sleep(0.01);
    COMMIT;
    RAISE NOTICE '%', (SELECT xact_start > query_start FROM pg_stat_activity WHERE pid = pg_backend_pid());
END $$;
