CREATE TABLE t (id int PRIMARY KEY, gone int, v text);
ALTER TABLE t DROP gone;
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '% % % % on %.%: old %, new %, % arguments %',
        TG_NAME, TG_WHEN, TG_LEVEL, TG_OP, TG_TABLE_SCHEMA, TG_RELID::regclass, OLD, NEW, TG_NARGS, TG_ARGV[0];
    RETURN coalesce(NEW, OLD);
END $$;
SELECT tell();

-- The order of firing, on every way of writing.
CREATE TRIGGER bs BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON t EXECUTE FUNCTION tell(one, 2);
CREATE TRIGGER br BEFORE INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION tell();
CREATE TRIGGER ar AFTER INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION tell();
CREATE TRIGGER "as" AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON t EXECUTE FUNCTION tell();
INSERT INTO t VALUES (1, 'a'), (2, 'b');
INSERT INTO t VALUES (2, 'c'), (3, 'd') ON CONFLICT (id) DO UPDATE SET v = excluded.v;
UPDATE t SET v = v WHERE false;
WITH gone AS (DELETE FROM t WHERE id = 3 RETURNING *) SELECT * FROM gone;
COPY t FROM stdin;
5	e
\.
MERGE INTO t USING (VALUES (1)) s (id) ON t.id = s.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (s.id);
ALTER TABLE t ALTER id TYPE bigint;
TRUNCATE t;
ALTER TABLE t DISABLE TRIGGER USER, ENABLE REPLICA TRIGGER ar;
INSERT INTO t VALUES (1, 'a');
SET session_replication_role = replica;
INSERT INTO t VALUES (2, 'b');
RESET session_replication_role;
DROP FUNCTION tell;

-- A BEFORE trigger changes or skips rows, and sees those before them.
CREATE TABLE u (id int, v text NOT NULL, seen bigint, twice int GENERATED ALWAYS AS (id * 2) STORED);
CREATE INDEX ON u (v);
CREATE FUNCTION shape() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.id % 3 = 0 THEN RETURN NULL; END IF;
    NEW.v := upper(coalesce(NEW.v, 'none')) || NEW.id;
    NEW.seen := (SELECT count(*) FROM u);
    RETURN NEW;
END $$;
CREATE TRIGGER shape BEFORE INSERT OR UPDATE OR DELETE ON u FOR EACH ROW EXECUTE FUNCTION shape();
INSERT INTO u (id) SELECT generate_series(1, 5) RETURNING *;
UPDATE u SET id = id + 1 WHERE id < 3 RETURNING *;
DELETE FROM u;
SELECT * FROM u WHERE v = 'NONE12';
DROP TRIGGER shape ON u;

-- WHEN and UPDATE OF follow renames and new columns.
CREATE TRIGGER whole AFTER UPDATE ON u FOR EACH ROW WHEN (OLD.* IS DISTINCT FROM NEW.*) EXECUTE FUNCTION tell();
CREATE TRIGGER part BEFORE UPDATE OF v ON u FOR EACH ROW WHEN (NEW.seen > 2) EXECUTE FUNCTION tell();
ALTER TABLE u RENAME seen TO counted;
ALTER TABLE u ADD extra int;
UPDATE u SET v = v WHERE id > 3;
UPDATE u SET extra = 1 WHERE id = 5;
ALTER TABLE u ALTER counted TYPE int;
ALTER TABLE u DROP counted;
ALTER TABLE u DROP counted CASCADE;
CREATE TRIGGER wrong BEFORE INSERT ON u FOR EACH ROW WHEN (OLD.id > 0) EXECUTE FUNCTION tell();
CREATE TRIGGER wrong INSTEAD OF INSERT ON u FOR EACH ROW EXECUTE FUNCTION tell();
CREATE TRIGGER whole AFTER INSERT ON u EXECUTE FUNCTION tell();
ALTER TRIGGER whole ON u RENAME TO entire;
DROP TRIGGER IF EXISTS whole ON u;

-- Transition tables, also of cascades.
CREATE TABLE owner (id int PRIMARY KEY);
CREATE TABLE item (owner int REFERENCES owner ON DELETE CASCADE ON UPDATE CASCADE, n int);
CREATE FUNCTION totals() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP <> 'INSERT' THEN RAISE NOTICE '% old %', TG_OP, (SELECT (count(*), sum(owner)) FROM before); END IF;
    IF TG_OP <> 'DELETE' THEN RAISE NOTICE '% new %', TG_OP, (SELECT (count(*), sum(owner)) FROM after); END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER i AFTER INSERT ON item REFERENCING NEW TABLE after EXECUTE FUNCTION totals();
CREATE TRIGGER u AFTER UPDATE ON item REFERENCING OLD TABLE before NEW TABLE after EXECUTE FUNCTION totals();
CREATE TRIGGER d AFTER DELETE ON item REFERENCING OLD TABLE before EXECUTE FUNCTION totals();
INSERT INTO owner VALUES (1), (2), (3);
INSERT INTO item SELECT i % 3 + 1, i FROM generate_series(1, 3000) i;
UPDATE owner SET id = id + 10;
DELETE FROM owner WHERE id < 13;
DELETE FROM item WHERE false;

-- A constraint trigger waits for the commit.
CREATE CONSTRAINT TRIGGER later AFTER INSERT ON owner INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION tell();
BEGIN;
INSERT INTO owner VALUES (1);
SET CONSTRAINTS later IMMEDIATE;
SET CONSTRAINTS ALL DEFERRED;
INSERT INTO owner VALUES (2);
SELECT 'before the commit';
COMMIT;

-- A row that a trigger has changed cannot be changed again by its statement.
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN UPDATE t SET v = 'meddled' WHERE id = OLD.id; RETURN OLD; END $$;
CREATE TRIGGER meddle BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION meddle();
DELETE FROM t;
CREATE OR REPLACE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN ROW(1); END $$;
DELETE FROM t;
CREATE OR REPLACE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN TRUNCATE t; END $$;
DELETE FROM t;

-- An audit trail.
CREATE TABLE audit (what t);
CREATE OR REPLACE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO audit VALUES (OLD); RETURN OLD; END $$;
DELETE FROM t WHERE id = 1;
TABLE audit;

-- INSTEAD OF.
CREATE VIEW joined AS SELECT id, count(*) AS n FROM owner GROUP BY id;
INSERT INTO joined VALUES (5, 5);
CREATE TRIGGER instead INSTEAD OF INSERT OR UPDATE OR DELETE ON joined FOR EACH ROW EXECUTE FUNCTION tell();
CREATE TRIGGER around AFTER UPDATE ON joined EXECUTE FUNCTION tell();
INSERT INTO joined VALUES (5, 5) RETURNING *;
UPDATE joined SET n = n + 1 WHERE id = 1 RETURNING old.n, new.n;
DELETE FROM joined WHERE id = 2 RETURNING *;
DROP FUNCTION tell CASCADE;
-- A trigger that a cascade fires runs as the owner of the table that the cascade changed.
CREATE ROLE triggers_owner;
CREATE ROLE triggers_deleter;
CREATE SCHEMA cascading AUTHORIZATION triggers_owner;
SET ROLE triggers_owner;
SET search_path = cascading;
CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE child (id int REFERENCES parent ON DELETE CASCADE);
CREATE TABLE audit (what text, who text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit VALUES (tg_name, current_user); RETURN NULL; END';
CREATE TRIGGER each_row AFTER DELETE ON child FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER once AFTER DELETE ON child EXECUTE FUNCTION note();
CREATE CONSTRAINT TRIGGER later AFTER DELETE ON child INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note();
INSERT INTO parent VALUES (1), (2);
INSERT INTO child VALUES (1), (2);
GRANT USAGE ON SCHEMA cascading TO triggers_deleter;
GRANT SELECT, DELETE ON parent TO triggers_deleter;
RESET ROLE;
DELETE FROM parent WHERE id = 1;
SET ROLE triggers_deleter;
DELETE FROM parent WHERE id = 2;
RESET ROLE;
TABLE audit;
-- LOCK reaches a view's tables, with the privileges that reading them would use.
CREATE VIEW as_owner AS TABLE child;
CREATE VIEW as_invoker WITH (security_invoker) AS TABLE child;
GRANT ALL ON as_owner, as_invoker TO triggers_deleter;
SET ROLE triggers_deleter;
BEGIN;
LOCK as_owner;
SELECT mode FROM pg_locks WHERE relation = 'child'::regclass AND pid = pg_backend_pid();
LOCK as_invoker;
ROLLBACK;
RESET ROLE;
SET client_min_messages = warning;
DROP SCHEMA cascading CASCADE;
DROP ROLE triggers_owner, triggers_deleter;
