\set VERBOSITY default
CREATE TABLE t (a int PRIMARY KEY, b text);
INSERT INTO t SELECT n, 'row ' || n FROM generate_series(1, 5) n;
CREATE FUNCTION add(x int, y int DEFAULT 10) RETURNS int LANGUAGE sql IMMUTABLE PARALLEL SAFE AS 'SELECT x + $2';
CREATE FUNCTION add(x numeric, y numeric) RETURNS numeric IMMUTABLE RETURN x + y + 0.5;
CREATE FUNCTION length(int) RETURNS text LANGUAGE sql AS $$ SELECT 'mine' $$;
SELECT add(1), add(1, 2), add(y => 5, x => 1), add(1.0, 2), add(1::int2), length(1), length('abc');
SELECT add(a) FROM t GROUP BY add(a) ORDER BY 1;
CREATE FUNCTION or_zero(int) RETURNS int LANGUAGE sql STRICT AS 'SELECT coalesce($1, 0)';
CREATE FUNCTION word(a int) RETURNS text LANGUAGE sql STABLE AS 'SELECT b FROM t WHERE t.a = word.a';
SELECT or_zero(NULL), or_zero(4), word(2), word(9) IS NULL;
CREATE FUNCTION factorial_of(n int) RETURNS numeric LANGUAGE sql
  AS 'SELECT CASE WHEN n <= 1 THEN 1 ELSE n * factorial_of(n - 1) END';
SELECT factorial_of(20);

-- Sets and rows.
CREATE FUNCTION above(int) RETURNS SETOF t LANGUAGE sql STABLE AS 'SELECT * FROM t WHERE a > $1 ORDER BY a';
CREATE FUNCTION pairs(n int) RETURNS TABLE (x bigint, y text) LANGUAGE sql AS 'SELECT a, b FROM t WHERE a <= n ORDER BY a';
CREATE FUNCTION upto(int) RETURNS SETOF int LANGUAGE sql AS 'SELECT generate_series(1, $1)';
CREATE FUNCTION halves(n int, OUT q int, OUT r int) LANGUAGE sql AS 'SELECT n / 2, n % 2';
CREATE FUNCTION anything() RETURNS SETOF record LANGUAGE sql AS $$ VALUES (1, 'a'), (2, 'b') $$;
SELECT * FROM above(3);
SELECT * FROM pairs(2) WITH ORDINALITY AS p (k);
SELECT pairs(2);
SELECT a, upto(a) FROM t WHERE a < 3 ORDER BY 1, 2;
SELECT a, h.* FROM t, halves(a) h WHERE a > 3 ORDER BY a;
SELECT halves(7), (halves(7)).r, (halves(9)).*, (pairs(2)).*;
SELECT * FROM anything() AS (n int, s text);
SELECT * FROM anything();

-- Writes.
CREATE FUNCTION put(int) RETURNS bigint LANGUAGE sql AS $$ INSERT INTO t VALUES ($1, 'put'); SELECT count(*) FROM t $$;
SELECT put(n) FROM generate_series(6, 7) n;
SELECT put(1);
CREATE FUNCTION sneaky() RETURNS void LANGUAGE sql STABLE AS 'DELETE FROM t';
\set VERBOSITY sqlstate
SELECT sneaky();
SELECT add('x', 'y', 'z');
SELECT nowhere.add(1);
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT nothing FROM t';
CREATE FUNCTION bad(a int DEFAULT 1, b int) RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION bad(a int, a int) RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION bad() RETURNS int LANGUAGE sql STRICT STRICT AS 'SELECT 1';
CREATE FUNCTION add(x int) RETURNS int LANGUAGE sql AS 'SELECT 1';
SELECT add(1);
DROP FUNCTION add(int);
\set VERBOSITY default

-- Definitions.
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT b FROM t';
CREATE FUNCTION bad() RETURNS TABLE (x int) LANGUAGE sql AS 'SELECT * FROM t';
CREATE FUNCTION bad(OUT x int) RETURNS text LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION bad() RETURNS int LANGUAGE cobol AS 'SELECT 1';
CREATE FUNCTION bad() RETURNS int AS 'SELECT 1';
CREATE FUNCTION word(int) RETURNS text LANGUAGE sql AS $$ SELECT '' $$;
CREATE OR REPLACE FUNCTION word(a int) RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE OR REPLACE FUNCTION word(z int) RETURNS text LANGUAGE sql AS $$ SELECT '' $$;
PREPARE kept AS SELECT word(1), or_zero(1);
EXECUTE kept;
CREATE OR REPLACE FUNCTION word(a int) RETURNS text LANGUAGE sql AS $$ SELECT 'replaced' $$;
CREATE OR REPLACE FUNCTION or_zero(int) RETURNS int LANGUAGE sql AS 'SELECT -$1';
EXECUTE kept;
BEGIN;
DROP FUNCTION word;
ROLLBACK;
ALTER FUNCTION word(int) STRICT IMMUTABLE PARALLEL RESTRICTED COST 5;
SELECT proisstrict, provolatile, proparallel, procost FROM pg_proc WHERE proname = 'word';
DROP FUNCTION add;
DROP FUNCTION missing(int, text);
DROP FUNCTION IF EXISTS missing(int, text);

-- What uses a function follows its renaming, and keeps it from being dropped.
CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT n * 2';
CREATE TABLE uses (a int DEFAULT twice(2) CHECK (twice(a) < 100));
CREATE INDEX ON uses (twice(a));
CREATE VIEW doubled AS SELECT twice(a::int2) FROM uses;
CREATE FUNCTION twice(n int2) RETURNS int LANGUAGE sql AS 'SELECT 0';
ALTER FUNCTION twice(int) RENAME TO double;
INSERT INTO uses DEFAULT VALUES;
INSERT INTO uses VALUES (50);
SELECT * FROM doubled;
SELECT a FROM uses WHERE double(a) = 8;
SELECT indexdef FROM pg_indexes WHERE tablename = 'uses';
\set VERBOSITY sqlstate
DROP FUNCTION double;
DROP FUNCTION double CASCADE;
INSERT INTO uses VALUES (50), (DEFAULT) RETURNING a;
SELECT * FROM doubled;
\set VERBOSITY default
CREATE FUNCTION largest() RETURNS int BEGIN ATOMIC SELECT max(a) FROM t; END;
ALTER TABLE t RENAME TO renamed;
SELECT largest();
DROP TABLE renamed;
