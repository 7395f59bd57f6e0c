-- A whole row has the columns that its relation has when it is read. A star has those that there were.
CREATE TABLE t (a int, b text, c int);
CREATE TABLE u (a int, z int);
INSERT INTO t VALUES (1, 'x', 3);
INSERT INTO u VALUES (1, 9), (2, 8);
CREATE VIEW plain AS SELECT a, t, to_json(t) FROM t;
CREATE VIEW aliased AS SELECT to_json(q) FROM t q (p);
CREATE VIEW padded AS SELECT u.a, to_json(t), t IS NULL AS missing, t::text FROM u LEFT JOIN t USING (a);
CREATE VIEW gathered AS SELECT json_agg(t), count(t.*) FROM t;
CREATE VIEW starred AS SELECT ROW(t.*)::text, to_json(s) FROM t, (SELECT * FROM t) s;
CREATE VIEW base AS SELECT a FROM u;
CREATE VIEW over_view AS SELECT to_json(base) FROM base ORDER BY a;
CREATE MATERIALIZED VIEW kept AS SELECT to_json(t) FROM t;
CREATE FUNCTION called() RETURNS json BEGIN ATOMIC SELECT to_json(t) FROM t; END;
CREATE VIEW everything AS SELECT p.t, p.to_json, x.to_json AS x, g.*, called() FROM plain p, aliased x, gathered g;
ALTER TABLE t ADD d int DEFAULT 4;
CREATE OR REPLACE VIEW base AS SELECT a, z FROM u;
TABLE everything;
SELECT * FROM padded ORDER BY a;
TABLE starred;
TABLE over_view;
REFRESH MATERIALIZED VIEW kept;
TABLE kept;
UPDATE plain SET a = 1 RETURNING *;
ALTER TABLE t RENAME b TO renamed;
TABLE everything;
ALTER TABLE t DROP c;
DROP VIEW starred;
ALTER TABLE t DROP c;
ALTER TABLE t ALTER d TYPE text;
TABLE everything;
SELECT pg_get_viewdef('aliased'), pg_get_viewdef('padded');
SELECT DISTINCT refobjsubid FROM pg_depend JOIN pg_rewrite r ON r.oid = objid
WHERE ev_class = 'gathered'::regclass AND refobjid = 't'::regclass;
DROP TABLE t;

-- A later column needs its privilege too.
CREATE ROLE w_reader;
CREATE VIEW invoked WITH (security_invoker) AS SELECT to_json(u) FROM u WHERE a = 1;
GRANT SELECT ON invoked TO w_reader;
GRANT SELECT (a, z) ON u TO w_reader;
SET ROLE w_reader;
TABLE invoked;
RESET ROLE;
ALTER TABLE u ADD secret text DEFAULT 's';
SET ROLE w_reader;
TABLE invoked;
RESET ROLE;
DROP OWNED BY w_reader;
DROP ROLE w_reader;

-- Checks and indexes.
CREATE TABLE k (a int, b int, CHECK (k IS NOT NULL));
CREATE FUNCTION digest(k) RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT $1::text';
CREATE INDEX ON k (digest(k));
INSERT INTO k VALUES (1, 2);
ALTER TABLE k ADD c int DEFAULT 3;
INSERT INTO k VALUES (1, 2, NULL);
INSERT INTO k VALUES (4, 5, 6);
ALTER TABLE k DROP b;
ALTER TABLE k RENAME a TO first;
ALTER TABLE k RENAME TO keyed;
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'keyed'::regclass;
SELECT pg_get_indexdef('k_digest_idx'::regclass);
DELETE FROM keyed WHERE first = 1 RETURNING *;

-- A field that a view reads may be renamed.
CREATE TYPE pair AS (x int, y int);
CREATE TABLE pairs (p pair, n int);
INSERT INTO pairs VALUES ((1, 2), 3);
CREATE FUNCTION all_pairs() RETURNS SETOF pairs LANGUAGE sql AS 'TABLE pairs';
CREATE VIEW fields AS SELECT (p).x, (SELECT y FROM (SELECT (p).*) s), (r).n FROM (SELECT p, pairs AS r FROM pairs) q;
CREATE VIEW returned AS SELECT n FROM all_pairs();
CREATE VIEW spread AS SELECT (p).* FROM pairs;
ALTER TYPE pair RENAME ATTRIBUTE x TO old_x;
ALTER TYPE pair RENAME ATTRIBUTE y TO x;
ALTER TABLE pairs RENAME n TO m;
SELECT * FROM fields, returned, spread;
SELECT pg_get_viewdef('spread');
