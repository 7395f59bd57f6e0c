-- Definitions are worded as PostgreSQL words them, and follow renames and the search path.
CREATE SCHEMA s;
CREATE TYPE s.mood AS ENUM ('sad', 'glad');
CREATE DOMAIN s.positive AS numeric(6, 2) CHECK (VALUE > 0);
CREATE TABLE s.a (id serial PRIMARY KEY, name varchar(9) CHECK (trim(name) <> '' AND NOT (name IS NULL)), mood s.mood DEFAULT 'sad')
    WITH (fillfactor = 70, autovacuum_enabled = false);
CREATE TABLE s.b (id int REFERENCES s.a ON DELETE CASCADE DEFERRABLE, price s.positive CHECK (price * (2 + id) < 100));
CREATE INDEX by_name ON s.a (lower(name) DESC, (id + 1)) INCLUDE (mood) WHERE mood IN ('sad', 'glad');
CREATE VIEW s.v AS
    WITH w AS (SELECT id, sum(price) FROM s.b GROUP BY 1)
    SELECT *, CASE mood WHEN 'sad' THEN 0 END, row_number() OVER (ORDER BY name) FROM s.a LEFT JOIN w USING (id)
    WHERE name LIKE 'a%' OR id IN (SELECT id FROM s.a) ORDER BY sum DESC LIMIT 3;
CREATE VIEW s.u AS SELECT name FROM s.a UNION ALL (SELECT 'x' EXCEPT SELECT n::text FROM generate_series(1, 2) n);
CREATE FUNCTION s.f(x int, y text DEFAULT 'a') RETURNS TABLE (z s.mood) LANGUAGE sql STABLE AS 'SELECT mood FROM s.a';
SELECT pg_get_viewdef('s.v'), pg_get_viewdef('s.u');
ALTER TABLE s.a RENAME name TO title;
ALTER TABLE s.a RENAME TO c;
ALTER TABLE s.c ADD extra int;
SET search_path = s;
SELECT pg_get_viewdef('v', true), pg_get_viewdef('u', true);
SELECT conname, contype, conkey, pg_get_constraintdef(oid), pg_get_constraintdef(oid, true)
FROM pg_constraint WHERE connamespace = 's'::regnamespace ORDER BY 1;
SELECT pg_get_indexdef(indexrelid), pg_get_indexdef(indexrelid, 1, true), indkey, indoption, pg_get_expr(indpred, indrelid)
FROM pg_index WHERE indrelid = 'c'::regclass ORDER BY 1;
SELECT pg_get_functiondef('f'::regproc), 'f(int, text)'::regprocedure, 'mood[]'::regtype, to_regproc('missing');
RESET search_path;
SELECT adnum, pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 's.c'::regclass ORDER BY 1;
SELECT reloptions, relname[0] FROM pg_class WHERE oid = 's.c'::regclass;
SELECT column_name, data_type, is_nullable, character_maximum_length FROM information_schema.columns
WHERE table_schema = 's' AND table_name = 'c' ORDER BY ordinal_position;
SELECT last_value, is_called FROM s.a_id_seq;
-- A comment follows a rename, rolls back, and goes with its subject.
COMMENT ON TABLE s.c IS 'table';
COMMENT ON COLUMN s.c.extra IS 'column';
COMMENT ON CONSTRAINT a_name_check ON s.c IS 'check';
COMMENT ON FUNCTION s.f IS 'function';
COMMENT ON VIEW s.c IS 'wrong kind';
COMMENT ON COLUMN s.c.missing IS 'none';
ALTER TABLE s.c RENAME CONSTRAINT a_name_check TO renamed;
BEGIN;
COMMENT ON TABLE s.c IS NULL;
SELECT obj_description('s.c'::regclass, 'pg_class'), col_description('s.c'::regclass, 4);
ROLLBACK;
ALTER TABLE s.c DROP extra;
DROP FUNCTION s.f;
SELECT classoid::regclass, description FROM pg_description WHERE objoid >= 16384 ORDER BY 2;
