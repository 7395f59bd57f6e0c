\set VERBOSITY default

CREATE TABLE t AS SELECT i AS a, i % 10 AS b, 'v' || i AS c, nullif(i % 3, 0) AS d FROM generate_series(1, 5000) i;

-- Default names, and definitions.
CREATE INDEX ON t (a);
CREATE INDEX ON t (a);
CREATE INDEX ON t (b DESC, a NULLS FIRST, d DESC NULLS LAST);
CREATE INDEX ON t (upper(c), (a + b), (a - b));
CREATE UNIQUE INDEX ON t (a) INCLUDE (c) WITH (fillfactor = 70) WHERE b = 3;
CREATE INDEX pattern ON t (c text_pattern_ops);
CREATE INDEX collated ON t (c COLLATE "C");
CREATE INDEX IF NOT EXISTS pattern ON t (a);
SELECT indexdef FROM pg_indexes WHERE tablename = 't' ORDER BY indexname;
SELECT indnatts, indnkeyatts, indisunique, indkey[0], indkey[1] FROM pg_index WHERE indexrelid = 't_a_c_idx'::regclass;
SELECT a FROM t WHERE upper(c) = 'V77';
SELECT c FROM t WHERE a = 13 AND b = 3;

-- A duplicate leaves no index.
CREATE TABLE u (a int, b int);
INSERT INTO u VALUES (1, NULL), (2, NULL), (2, 5);
CREATE UNIQUE INDEX ON u (a);
CREATE UNIQUE INDEX ON u (b) NULLS NOT DISTINCT;
CREATE UNIQUE INDEX ON u (b);
SELECT indexname FROM pg_indexes WHERE tablename = 'u';
INSERT INTO u VALUES (3, 5);

CREATE INDEX pattern ON t (a);
CREATE INDEX ON nothing (a);
CREATE INDEX ON t (nothing);
CREATE INDEX ON t (ctid);
CREATE INDEX ON t (random());
CREATE INDEX ON t (a) WHERE now() > '2000-01-01';
CREATE INDEX ON t (a text_pattern_ops);
CREATE INDEX ON t (a nothing_ops);
CREATE INDEX ON t (a) INCLUDE (b DESC);
CREATE INDEX ON t USING nothing (a);
CREATE INDEX ON t (a) WITH (fillfactor = 101);
CREATE INDEX ON pattern (a);
CREATE INDEX ON t ((1 / (a - 4000)));

-- A build sees its own transaction's rows.
BEGIN;
DELETE FROM u WHERE b IS NULL;
INSERT INTO u VALUES (7, 7);
CREATE UNIQUE INDEX ON u (a);
INSERT INTO u VALUES (7, 8);
ROLLBACK;

-- Maintenance.
REINDEX INDEX pattern;
REINDEX TABLE t;
REINDEX SCHEMA public;
REINDEX INDEX t;
VACUUM ANALYZE t;
ANALYZE t (a, b);
ANALYZE t (nothing);
VACUUM t (a);
VACUUM (nothing) t;
VACUUM pattern;
VACUUM;
BEGIN;
VACUUM t;
ROLLBACK;
SELECT reltuples FROM pg_class WHERE oid = 't'::regclass;
SELECT pg_relation_size('t') > 0, pg_total_relation_size('t') > pg_relation_size('t'), pg_relation_size(0);
TRUNCATE t, u;
INSERT INTO t VALUES (13, 3, 'new', 1);
SELECT c FROM t WHERE a = 13;
TRUNCATE pattern;
SELECT * FROM pattern;
-- A duplicate's detail names the keys as their author would.
\set VERBOSITY default
CREATE TYPE mood AS ENUM ('up', 'down');
CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 * 2; END';
CREATE TABLE named ("A" int, m mood, v varchar);
INSERT INTO named VALUES (1, 'up', 'x'), (1, 'up', 'x');
CREATE UNIQUE INDEX ON named (("A" + 1));
DELETE FROM named;
CREATE UNIQUE INDEX named_keys ON named ("A", twice("A"), (m = 'up'), (("A" + 1) * ("A" - 1)), lower(v), coalesce(v, ''));
INSERT INTO named VALUES (1, 'up', 'x'), (1, 'up', 'x');
-- A function of one's own is not taken for the built-in one of its name.
CREATE FUNCTION public.starts_with(text, text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN true; END';
CREATE TABLE words AS SELECT 'w' || n AS word FROM generate_series(1, 2000) n;
CREATE INDEX ON words (word);
CREATE VIEW every_word AS SELECT * FROM words WHERE public.starts_with(word, 'w199');
SELECT count(*) FROM every_word;
