\set VERBOSITY default
CREATE TABLE t (a int PRIMARY KEY, b text, c numeric(8,2), unused int);
INSERT INTO t VALUES (1, 'one', 1.5, 0), (2, 'two', 2.25, 0), (3, NULL, NULL, 0);
CREATE VIEW plain AS SELECT a, b, c * 2 AS twice FROM t WHERE a < 3;
CREATE VIEW named (x, y) AS SELECT a, upper(b), 'k' AS z FROM plain;
SELECT * FROM named ORDER BY x;
SELECT public.named.x, n.y FROM named, named n WHERE named.x = n.x + 1;
SELECT p.twice, count(*) FROM t LEFT JOIN plain p USING (a) GROUP BY 1 ORDER BY 1;
SELECT z FROM t LEFT JOIN named ON x = a ORDER BY a;
CREATE RECURSIVE VIEW counting (n) AS VALUES (1) UNION ALL SELECT n + 1 FROM counting WHERE n < 4;
SELECT sum(n) FROM counting;
SELECT * FROM plain WHERE a = 2 FOR UPDATE;

-- A view keeps its meaning when tables gain columns, when anything is renamed, and under another search path.
CREATE TABLE u (a int, d text);
INSERT INTO u VALUES (1, 'd');
CREATE SEQUENCE numbers;
CREATE VIEW starred AS SELECT *, nextval('numbers') AS n, date '01/02/2020' AS day FROM u NATURAL JOIN (SELECT a, b FROM t) s;
CREATE VIEW outer_name AS SELECT (SELECT b || d FROM public.u WHERE public.u.a = t.a) FROM t WHERE a = 1;
ALTER TABLE u ADD COLUMN b text DEFAULT 'new';
ALTER TABLE u RENAME COLUMN d TO e;
ALTER TABLE u RENAME TO w;
ALTER SEQUENCE numbers RENAME TO others;
ALTER TABLE t DROP COLUMN unused;
CREATE SCHEMA elsewhere;
CREATE TABLE elsewhere.t (a int);
ALTER TABLE w SET SCHEMA elsewhere;
SET search_path = elsewhere;
SET datestyle = 'ISO, DMY';
SELECT * FROM public.starred;
SELECT * FROM public.outer_name;
RESET search_path;
RESET datestyle;
ALTER VIEW plain RENAME COLUMN b TO word;
ALTER VIEW plain RENAME TO simple;
SELECT * FROM named ORDER BY x;

-- Replacing.
PREPARE reads AS SELECT count(*) FROM named;
EXECUTE reads;
CREATE OR REPLACE VIEW simple AS SELECT a, b AS word, c * 2 AS twice, 1 AS extra FROM t;
EXECUTE reads;
CREATE OR REPLACE VIEW simple AS SELECT a FROM t;
CREATE OR REPLACE VIEW simple AS SELECT a, b, c * 2 AS twice, 1 AS extra FROM t;
CREATE OR REPLACE VIEW simple AS SELECT a::bigint, b AS word, c * 2 AS twice, 1 AS extra FROM t;
CREATE OR REPLACE VIEW t AS SELECT 1;
CREATE VIEW simple AS SELECT 1;
CREATE VIEW bad (x, y) AS SELECT 1;
CREATE VIEW bad AS SELECT 1 AS x, 2 AS x;
CREATE VIEW bad AS WITH gone AS (DELETE FROM t RETURNING a) SELECT * FROM gone;
CREATE VIEW first AS SELECT 1 AS x;
CREATE VIEW second AS SELECT x FROM first;
CREATE OR REPLACE VIEW first AS SELECT x FROM second;
\set VERBOSITY sqlstate
SELECT * FROM first;
\set VERBOSITY default
DROP VIEW first, second;
BEGIN;
CREATE VIEW brief AS SELECT 1;
DROP VIEW counting;
ROLLBACK;
SELECT relname, relkind FROM pg_class WHERE relname IN ('brief', 'counting');

-- Dependencies.
DROP VIEW starred, outer_name;
DROP TABLE t;
DROP VIEW t;
DROP TABLE simple;
ALTER TABLE t ALTER COLUMN c TYPE float8;
ALTER TABLE t DROP COLUMN c;
ALTER TABLE t DROP COLUMN c CASCADE;
DROP VIEW IF EXISTS named;
CREATE VIEW grouped AS SELECT a, b FROM t GROUP BY a;
ALTER TABLE t DROP CONSTRAINT t_pkey;
COPY grouped TO STDOUT;
CREATE TEMP TABLE scratch (a int);
CREATE VIEW over_scratch AS SELECT * FROM scratch;
SELECT relpersistence FROM pg_class WHERE relname = 'over_scratch';
DROP TABLE scratch CASCADE;

-- A replaced view keeps its defaults.
CREATE TABLE under_default (a int, b int);
CREATE VIEW with_default AS SELECT a FROM under_default;
ALTER VIEW with_default ALTER a SET DEFAULT 7;
CREATE OR REPLACE VIEW with_default AS SELECT a, b FROM under_default;
INSERT INTO with_default (b) VALUES (1) RETURNING *;
SELECT pg_get_serial_sequence('with_default', 'a');
