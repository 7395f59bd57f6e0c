CREATE ROLE p_owner;
CREATE ROLE p_user;
CREATE SCHEMA shop AUTHORIZATION p_owner;
SET search_path = shop;
SET ROLE p_owner;
CREATE TABLE t (id int PRIMARY KEY, open text, secret text CHECK (secret <> 'bad'));
INSERT INTO t VALUES (1, 'a', 'x'), (2, 'b', 'y');
CREATE SEQUENCE s;
CREATE FUNCTION plus(a int) RETURNS int LANGUAGE sql IMMUTABLE RETURN a + 1;
CREATE TYPE mood AS ENUM ('sad');

-- Schemas.
SET ROLE p_user;
SELECT * FROM t;
SELECT * FROM shop.t;
SELECT shop.plus(1);
SELECT 'sad'::shop.mood;
CREATE TABLE shop.mine ();
CREATE TABLE public.mine ();
CREATE SCHEMA mine;
SET ROLE p_owner;
GRANT USAGE ON SCHEMA shop TO p_user;

-- Nothing is open before a grant.
SET ROLE p_user;
SELECT count(*) FROM t;
SELECT FROM t WHERE false;
EXPLAIN SELECT * FROM t;
SELECT (SELECT max(id) FROM t);
INSERT INTO t VALUES (3);
INSERT INTO t DEFAULT VALUES;
UPDATE t SET open = 'c';
DELETE FROM t;
WITH gone AS (DELETE FROM t) SELECT 1;
MERGE INTO t USING (SELECT) x ON true WHEN MATCHED THEN DELETE;
TRUNCATE t;
COPY t TO STDOUT;
COPY (SELECT * FROM t) TO STDOUT;
CREATE TEMP TABLE copied AS TABLE t;
CREATE TEMP TABLE copied (LIKE t);
DO $$ BEGIN PERFORM FROM t; END $$;
BEGIN;
LOCK t IN ACCESS SHARE MODE;
ROLLBACK;
BEGIN;
DECLARE c CURSOR FOR TABLE t;
ROLLBACK;
SELECT nextval('s');
SELECT currval('s');
SELECT setval('s', 5);
GRANT SELECT ON t TO p_user;
VACUUM t;
REINDEX TABLE t;
CLUSTER t USING t_pkey;
SELECT count(*) FROM pg_stats WHERE tablename = 't';
SELECT pg_switch_wal();
SELECT pg_backup_start('mine');
SELECT pg_create_physical_replication_slot('mine');
COPY (SELECT 1) TO '/dev/null';
CREATE TEMP TABLE own (a int);
COPY own FROM '/dev/null';

-- No grant makes a role an owner.
SET ROLE p_owner;
GRANT ALL ON ALL TABLES IN SCHEMA shop TO p_user;
GRANT ALL ON SCHEMA shop TO p_user;
GRANT ALL ON s TO p_user;
SET ROLE p_user;
ALTER TABLE t ADD more int;
ALTER TABLE t OWNER TO p_user;
ALTER INDEX t_pkey RENAME TO mine;
CREATE INDEX ON t (open);
DROP TABLE t;
COMMENT ON TABLE t IS 'mine';
ALTER SEQUENCE s RESTART;
CREATE SEQUENCE mine OWNED BY t.id;
ALTER FUNCTION plus SECURITY DEFINER;
CREATE OR REPLACE FUNCTION plus(a int) RETURNS int LANGUAGE sql RETURN 0;
DROP FUNCTION plus;
ALTER TYPE mood ADD VALUE 'glad';
DROP TYPE mood;
ALTER SCHEMA shop RENAME TO mine;
DROP SCHEMA shop CASCADE;
SELECT nextval('s'), currval('s'), setval('s', 5);
VACUUM t;

-- A plan that was cached is checked again.
PREPARE counted AS SELECT count(*) FROM t;
CREATE FUNCTION counter() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM t); END';
EXECUTE counted;
SELECT open, plus(id), counter() FROM t WHERE id = 1;
SET ROLE p_owner;
REVOKE ALL ON t, s FROM p_user;
EXECUTE counted;
SET ROLE p_user;
EXECUTE counted;
SELECT open, plus(id), counter() FROM t WHERE id = 1;
SELECT counter();
RESET ROLE;
GRANT pg_read_all_data TO p_user;
SET ROLE p_user;
EXECUTE counted;
DELETE FROM t;
RESET ROLE;
REVOKE pg_read_all_data FROM p_user;
SET ROLE p_user;
EXECUTE counted;

-- Columns.
SET ROLE p_owner;
GRANT SELECT (open), INSERT (id, open), UPDATE (open) ON t TO p_user;
SET ROLE p_user;
SELECT count(*), max(open) FROM t;
SELECT * FROM t;
SELECT t FROM t;
SELECT ctid FROM t;
SELECT open FROM t ORDER BY secret;
SELECT 1 FROM t JOIN (SELECT 'x' AS secret) guess USING (secret);
SELECT open FROM (SELECT * FROM t) whole;
MERGE INTO t USING (SELECT) x ON open = 'a' WHEN MATCHED THEN DO NOTHING;
COPY t (open) TO STDOUT;
COPY t (secret) TO STDOUT;
INSERT INTO t VALUES (3, 'c');
INSERT INTO t VALUES (4, 'd', DEFAULT);
INSERT INTO t VALUES (4, 'd') RETURNING id;
INSERT INTO t VALUES (1, 'd') ON CONFLICT (id) DO NOTHING;
INSERT INTO t VALUES (1, 'd') ON CONFLICT ON CONSTRAINT t_pkey DO NOTHING;
UPDATE t SET open = upper(open) WHERE open = 'c';
UPDATE t SET open = secret;
UPDATE t SET secret = 'z';
UPDATE t SET open = 'z' WHERE secret = 'x';
SELECT open FROM t WHERE open = 'a' FOR UPDATE;
\set VERBOSITY default
INSERT INTO t VALUES (1, 'twice');
UPDATE t SET id = NULL;
SET ROLE p_owner;
REVOKE ALL ON t FROM p_user;
GRANT SELECT (id), UPDATE (id) ON t TO p_user;
SET ROLE p_user;
UPDATE t SET id = NULL WHERE id = 1;
\set VERBOSITY sqlstate

-- Views read with their owner's privileges, unless they say otherwise.
SET ROLE p_owner;
REVOKE ALL ON t FROM p_user;
CREATE VIEW v AS SELECT id, open FROM t WHERE id < 3;
CREATE VIEW invoked WITH (security_invoker) AS SELECT id FROM t;
CREATE VIEW barred WITH (security_barrier) AS SELECT id, secret FROM t WHERE md5(id::text) = md5('1');
GRANT SELECT, UPDATE ON v, invoked, barred TO p_user;
SET ROLE p_user;
SELECT * FROM v ORDER BY id;
UPDATE v SET open = 'A' WHERE id = 1 RETURNING *;
DELETE FROM v;
SELECT * FROM invoked;
UPDATE invoked SET id = 9;
CREATE OR REPLACE VIEW v AS SELECT id, secret AS open FROM t;
CREATE VIEW mine AS SELECT secret FROM t;
SELECT * FROM mine;
UPDATE mine SET secret = 'z';
CREATE FUNCTION only_x(text) RETURNS bool LANGUAGE plpgsql STABLE COST 0.001
    AS $$ BEGIN ASSERT $1 = 'x'; RETURN true; END $$;
SELECT * FROM barred WHERE only_x(secret);
UPDATE barred SET id = id WHERE only_x(secret) AND id > 0;
SET ROLE p_owner;
SELECT * FROM mine;

-- Functions, types and languages.
CREATE FUNCTION lent() RETURNS text LANGUAGE sql SECURITY DEFINER SET search_path = shop SET application_name = 'inner'
    AS $$ SELECT current_user || ' ' || current_setting('application_name') || ' ' || count(*) FROM t $$;
CREATE FUNCTION who() RETURNS name LANGUAGE sql SECURITY DEFINER RETURN current_user;
CREATE FUNCTION listed() RETURNS SETOF int LANGUAGE sql SECURITY DEFINER AS 'SELECT id FROM t';
CREATE FUNCTION climbs() RETURNS text LANGUAGE sql SECURITY DEFINER RETURN set_config('role', 'none', false);
CREATE AGGREGATE total(int) (SFUNC = int4pl, STYPE = int);
REVOKE EXECUTE ON FUNCTION plus, total FROM PUBLIC;
CREATE PROCEDURE act() LANGUAGE sql AS 'SELECT 1';
REVOKE EXECUTE ON ALL PROCEDURES IN SCHEMA shop FROM PUBLIC;
REVOKE USAGE ON TYPE mood FROM PUBLIC;
SET ROLE p_user;
SET application_name = 'outer';
SELECT lent(), who(), current_user, current_setting('application_name');
SELECT count(*) FROM listed();
SELECT climbs();
SELECT current_user;
SELECT plus(1);
SELECT total(1);
CALL act();
DO $$ BEGIN IF plus(1) = 2 THEN END IF; END $$;
CREATE TABLE moody (m mood);
CREATE FUNCTION moody(mood) RETURNS int LANGUAGE sql RETURN 1;
CREATE FUNCTION sealed() RETURNS int LANGUAGE sql LEAKPROOF RETURN 1;
RESET ROLE;
REVOKE USAGE ON LANGUAGE plpgsql FROM PUBLIC;
SET ROLE p_user;
DO 'BEGIN END';
CREATE FUNCTION nothing() RETURNS void LANGUAGE plpgsql AS 'BEGIN END';
RESET ROLE;
GRANT USAGE ON LANGUAGE plpgsql TO PUBLIC;

-- An identity column needs no grant on its sequence, and a serial column does.
SET ROLE p_owner;
CREATE TABLE numbered (a int GENERATED ALWAYS AS IDENTITY, b serial);
GRANT INSERT ON numbered TO p_user;
SET ROLE p_user;
INSERT INTO numbered (b) VALUES (1);
INSERT INTO numbered DEFAULT VALUES;

-- Foreign keys, triggers and materialised views.
CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE);
CREATE FUNCTION noted() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN new; END';
CREATE TRIGGER noted BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION noted();
CREATE MATERIALIZED VIEW frozen AS SELECT * FROM t;
SET ROLE p_owner;
GRANT REFERENCES (id), TRIGGER ON t TO p_user;
CREATE MATERIALIZED VIEW frozen AS SELECT current_user AS by;
SET ROLE p_user;
CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE);
CREATE TRIGGER noted BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION noted();
DROP TRIGGER noted ON t;
INSERT INTO child VALUES (2);
\set VERBOSITY default
INSERT INTO child VALUES (7);
\set VERBOSITY sqlstate
SELECT * FROM frozen;
REFRESH MATERIALIZED VIEW frozen;
SET ROLE p_owner;
DELETE FROM t WHERE id = 2;
RESET ROLE;
SELECT count(*) FROM child;
REFRESH MATERIALIZED VIEW frozen;
SELECT * FROM frozen;

-- What a superuser maintains cannot reach into its session.
SET ROLE p_owner;
CREATE FUNCTION plants() RETURNS int LANGUAGE plpgsql AS 'BEGIN CREATE TEMP TABLE pg_class (); RETURN 1; END';
CREATE MATERIALIZED VIEW planted AS SELECT plants() WITH NO DATA;
RESET ROLE;
REFRESH MATERIALIZED VIEW planted;

-- A deferred trigger fires as the role that caused it.
CREATE FUNCTION tells() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ASSERT current_user = 'p_owner'; RETURN new; END $$;
CREATE CONSTRAINT TRIGGER late AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION tells();
BEGIN;
SET ROLE p_owner;
INSERT INTO t VALUES (8);
RESET ROLE;
COMMIT;

-- Only a superuser can turn a foreign key off.
CREATE TABLE promised (a int PRIMARY KEY);
CREATE TABLE promising (a int REFERENCES promised);
ALTER TABLE promising OWNER TO p_owner;
SET ROLE p_owner;
ALTER TABLE promising DISABLE TRIGGER USER;
ALTER TABLE promising DISABLE TRIGGER ALL;
RESET ROLE;

-- A part of a column needs the right to update that column, and no other.
CREATE TABLE parts (open int[], closed int[], document jsonb);
INSERT INTO parts VALUES ('{1}', '{1}', '{}');
GRANT UPDATE (open), SELECT (closed, document) ON parts TO p_user;
SET ROLE p_user;
UPDATE parts SET open[2] = 2;
UPDATE parts SET open[3] = open[1];
UPDATE parts SET closed[2] = 2;
UPDATE parts SET document['a'] = '1';
RESET ROLE;
SELECT * FROM parts;

SET client_min_messages = warning;
DROP OWNED BY p_owner, p_user CASCADE;
DROP ROLE p_owner, p_user;
