-- Recursions of one row a step.
WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 5000) SELECT count(*), sum(n) FROM c;
WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c LIMIT 4;
WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c OFFSET 3000 LIMIT 2;
-- An error past the rows that are wanted is never met, and one among them is.
WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n * 10 FROM c) SELECT n FROM c LIMIT 10;
WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n * 10 FROM c) SELECT count(*) FROM c;
WITH RECURSIVE c(n, q) AS (SELECT 3, 0 UNION ALL SELECT n - 1, 6 / n FROM c) SELECT * FROM c LIMIT 4;
WITH RECURSIVE c(n, q) AS (SELECT 3, 0 UNION ALL SELECT n - 1, 6 / n FROM c WHERE n <> 0) SELECT * FROM c;
WITH RECURSIVE c(n, q) AS (SELECT 3, 0 UNION ALL SELECT n - 1, CASE WHEN n <> 0 THEN 6 / n END FROM c WHERE n > -2) SELECT * FROM c;
WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT nullif(n + 1, 4) FROM c WHERE n < 9) SELECT * FROM c;
WITH RECURSIVE c(n, m) AS (SELECT 1, NULL::int UNION ALL SELECT n + 1, coalesce(m, 0) + n FROM c WHERE n < 4 OR m < 20) SELECT * FROM c;
WITH RECURSIVE fib(a, b) AS (SELECT 0::numeric, 1::numeric UNION ALL SELECT b, a + b FROM fib WHERE a < 1e45) SELECT count(*), max(a) FROM fib;
WITH RECURSIVE c(x) AS (SELECT 1.5 UNION ALL SELECT x * 1.10 - 0.001 FROM c WHERE x < 3) SELECT * FROM c;
WITH RECURSIVE c(n, path) AS (SELECT 1, 'a' UNION ALL SELECT n + 1, path || '/' || n FROM c WHERE length(path) < 20) SELECT * FROM c;
WITH RECURSIVE c(day) AS (SELECT date '2024-02-27' UNION ALL SELECT day + 1 FROM c WHERE day < '2024-03-02') SELECT * FROM c;
WITH RECURSIVE c(n) AS (SELECT 27::bigint UNION ALL SELECT CASE n % 2 WHEN 0 THEN n / 2 ELSE 3 * n + 1 END FROM c WHERE n > 1)
SELECT count(*), max(n) FROM c;
WITH RECURSIVE c(n) AS (SELECT 1 UNION SELECT n % 5 + 1 FROM c) SELECT * FROM c;
-- Several rows a step, until one is left.
WITH RECURSIVE c(n) AS (VALUES (1), (4), (5) UNION ALL SELECT n + 1 FROM c WHERE n < 6) SELECT * FROM c;
SELECT i, (WITH RECURSIVE c(n) AS (SELECT i UNION ALL SELECT n + i FROM c WHERE n < 10) SELECT sum(n) FROM c) FROM generate_series(1, 4) AS i;

-- PL/pgSQL's expressions, casts and assignments.
CREATE FUNCTION mixed(rounds int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    t text := ''; short varchar(3); n numeric := 0; cents numeric(6, 2) := 0; f float8 := 0; small smallint; nothing text;
BEGIN
    FOR i IN 1..rounds LOOP
        t := right(t || i || ':' || n, 30);
        n := n + i * 0.5;
        cents := cents + i / 3.0;
        f := f + i::numeric / 4;
        small := i * 1000;
        short := i;
        IF t > '5' AND nothing || t IS NULL THEN t := upper(t || 'x'); END IF;
    END LOOP;
    RETURN concat_ws(' ', t, short, n, cents, f, small);
END $$;
SELECT mixed(0), mixed(1), mixed(32);
SELECT mixed(33);
DO $$ DECLARE cents numeric(4, 2) := 1; BEGIN FOR i IN 1..9 LOOP cents := cents * 2; END LOOP; END $$;
DO $$ DECLARE short varchar(3) := ''; BEGIN FOR i IN 1..9 LOOP short := short || i; END LOOP; END $$;
DO $$ DECLARE t text NOT NULL := ''; BEGIN FOR i IN 1..9 LOOP t := t || nullif(i, 5); END LOOP; END $$;

-- A variable that an expression fails for keeps its value, and a copy does not follow its original.
CREATE FUNCTION kept() RETURNS text LANGUAGE plpgsql AS $$
DECLARE t text := 'a value that is longer than a short string'; copy text; n numeric := 'NaN';
BEGIN
    FOR i IN REVERSE 2..-1 LOOP
        copy := t;
        BEGIN t := t || 4 / i; EXCEPTION WHEN division_by_zero THEN t := t || '!'; END;
        n := n + i;
    END LOOP;
    RETURN concat_ws(' | ', t, copy, n);
END $$;
SELECT kept(), kept();

CREATE TABLE lines AS SELECT i, nullif(i, 3) * 1.25 AS amount, repeat('x', i * 5) AS label FROM generate_series(1, 5) AS i;
CREATE FUNCTION fetched() RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE c CURSOR FOR SELECT * FROM lines ORDER BY i; number text; whole int; label text; line record; before record;
BEGIN
    OPEN c;
    LOOP
        FETCH c INTO number, whole, label;
        RETURN NEXT concat_ws(' ', FOUND, number, whole, label);
        EXIT WHEN NOT FOUND;
    END LOOP;
    SELECT 0 AS i, 0.0 AS amount, '' AS label INTO before;
    FOR line IN SELECT * FROM lines ORDER BY i LOOP
        RETURN NEXT concat_ws(' ', before.label, line.amount * line.i + before.amount);
        before := line;
    END LOOP;
    RETURN NEXT line::text;
END $$;
SELECT fetched();

-- A subquery whose arguments hardly ever repeat.
SELECT sum((SELECT max(i) FROM lines WHERE i * 4000 < n LIMIT 1)) FROM generate_series(1, 20000) AS n;

-- A trigger that assigns to its own variables finds them as they were at the next row.
CREATE FUNCTION forgetful() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    TG_OP := TG_OP || ' ' || TG_NARGS;
    TG_NARGS := TG_NARGS + 1;
    TG_ARGV[0] := TG_ARGV[0] || '!';
    NEW.label := concat_ws(' ', TG_OP, TG_NARGS, TG_ARGV[0]);
    RETURN NEW;
END $$;
CREATE TRIGGER forgetful BEFORE INSERT OR UPDATE ON lines FOR EACH ROW EXECUTE FUNCTION forgetful('an argument of some length');
INSERT INTO lines SELECT generate_series(6, 8) RETURNING label;
UPDATE lines SET i = i WHERE i < 4 RETURNING label;

-- A join that has one id gives it to the system relation on its other side.
CREATE UNIQUE INDEX lines_by_number ON lines (i);
SELECT c.relname, c.relkind FROM pg_index JOIN pg_class AS c ON c.oid = indexrelid WHERE indrelid = 'lines'::regclass;
SELECT c.relname, am.amname, t.typname FROM pg_class AS c LEFT JOIN pg_am AS am ON am.oid = c.relam LEFT JOIN pg_type AS t ON t.oid = c.reltype
WHERE c.oid = 'lines_by_number'::regclass;
SELECT attname FROM pg_class AS c JOIN pg_attribute ON attrelid = c.oid WHERE relname = 'lines' AND attnum > 0 ORDER BY attnum;

-- Texts that differ only in their literals share a plan, for as long as their names mean the same.
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE SCHEMA other;
CREATE TABLE other.lines AS SELECT 1 AS i, 'from elsewhere' AS label;
CREATE FUNCTION run(sql text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE found_row record; rows bigint;
BEGIN
    EXECUTE sql INTO found_row;
    GET DIAGNOSTICS rows = ROW_COUNT;
    RETURN concat_ws(' ', found_row, rows);
END $$;
SELECT run(format('SELECT i::positive AS a, amount FROM lines WHERE i >= %s ORDER BY %s', n, 1 + n % 2)) FROM generate_series(1, 5) AS n;
DO $$ DECLARE r record; BEGIN FOR n IN 1..2 LOOP EXECUTE format('SELECT i::positive FROM lines WHERE i = %s', n) INTO r; RAISE NOTICE '%', pg_typeof(r.i); END LOOP; END $$;
SELECT run('SELECT 1 + ' || n || ' AS a') FROM unnest('{1, 2, 3000000000, 0.5, "''7''"}'::text[]) AS n;
SELECT run(format('UPDATE lines SET amount = %s WHERE i = %s RETURNING amount AS a', n * 10, n)) FROM generate_series(1, 3) AS n;
SELECT run(format('SELECT run(''SELECT %s AS a'') AS a', n)) FROM generate_series(1, 2) AS n;
SELECT run('SELECT label AS a FROM lines WHERE i = 1');
SET search_path = other, public;
SELECT run('SELECT label AS a FROM lines WHERE i = 1');
ALTER TABLE lines ALTER label TYPE varchar(20);
SELECT run('SELECT label AS a FROM lines WHERE i = 1');
RESET search_path;
CREATE FUNCTION stable_run(sql text) RETURNS void LANGUAGE plpgsql STABLE AS 'BEGIN EXECUTE sql; END';
\set VERBOSITY sqlstate
SELECT stable_run('UPDATE lines SET amount = 5 WHERE i = 5 RETURNING amount AS a');
SELECT run('SELECT 10 / ' || n || ' AS a') FROM unnest('{1, 0}'::int[]) AS n;
