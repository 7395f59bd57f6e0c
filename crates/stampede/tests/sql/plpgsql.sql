\set VERBOSITY default
CREATE TABLE t (a int PRIMARY KEY, b text, c numeric(6,2));
INSERT INTO t SELECT n, 'row ' || n, n / 3.0 FROM generate_series(1, 30) n;

-- Variables and control flow.
DO $$
<<top>>
DECLARE
  n CONSTANT int NOT NULL := 3;
  price t.c%TYPE := 1.005;
  same price%TYPE DEFAULT '2';
  whole t%ROWTYPE;
  r record;
  copy record;
  list int[] := ARRAY[1, 2];
  total bigint = 0;
  item text;
BEGIN
  DECLARE n text := 'inner'; BEGIN RAISE NOTICE '% % % % 100%%', n, top.n, price, same; END;
  RAISE NOTICE '% %', whole, whole IS NULL;
  SELECT * INTO whole FROM t WHERE a = n;
  whole.c := whole.c * 2.001;
  SELECT b AS word, a + 1 AS next INTO r FROM t WHERE a = 2;
  copy := r;
  RAISE NOTICE '% % % %', whole, r, copy.next, found;
  SELECT a INTO total FROM t WHERE false;
  RAISE NOTICE '% %', total, found;
  total := count(*) FROM t;
  list[4] := total;
  list[0] := -1;
  FOREACH item IN ARRAY list LOOP RAISE NOTICE 'item %', item; END LOOP;
  <<outer>>
  FOR i IN REVERSE 10..1 BY 3 LOOP
    FOR j IN 1..10 LOOP
      CONTINUE outer WHEN j > 1;
      EXIT outer WHEN i < 4;
      CASE i WHEN 10, 7 THEN RAISE NOTICE 'high %', i; ELSE RAISE NOTICE 'low %', i; END CASE;
    END LOOP;
  END LOOP outer;
  WHILE total > 0 LOOP total := total - 7; END LOOP;
  IF total = 0 THEN RAISE NOTICE 'zero'; ELSIF total < 0 THEN RAISE NOTICE '%', total; ELSE NULL; END IF;
  total := 0;
  FOR r IN SELECT * FROM t ORDER BY a LOOP total := total + r.a; END LOOP;
  FOR r IN EXECUTE 'SELECT $1 || b AS a FROM t WHERE a = $2' USING '>', n LOOP RAISE NOTICE '% %', r.a, total; END LOOP;
  EXECUTE format('SELECT max(%I), min(b) FROM t', 'a') INTO total, item;
  RAISE WARNING 'max % min %', total, item USING DETAIL = 'more', HINT = 'less';
  EXIT top;
  RAISE 'not reached';
END top $$;

-- Results.
CREATE FUNCTION fibonacci(n int) RETURNS bigint LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
  IF n < 2 THEN RETURN n; END IF;
  RETURN fibonacci(n - 1) + fibonacci(n - 2);
END $$;
SELECT fibonacci(15), fibonacci(NULL), (SELECT sum(fibonacci(a % 7)) FROM t);
CREATE FUNCTION split(INOUT n int, OUT rest int) LANGUAGE plpgsql AS $$ BEGIN rest := n % 10; n := $1 / 10; END $$;
SELECT * FROM split(47);
CREATE FUNCTION listing(upto int) RETURNS TABLE (n int, word text) LANGUAGE plpgsql AS $$
BEGIN
  n := 0; word := 'first'; RETURN NEXT;
  RETURN QUERY SELECT a, b FROM t WHERE a <= upto ORDER BY a;
  RETURN QUERY EXECUTE 'SELECT -$1, ''last''' USING upto;
END $$;
SELECT * FROM listing(2);
CREATE FUNCTION rows_of() RETURNS SETOF t LANGUAGE plpgsql AS $$
DECLARE r t;
BEGIN FOR r IN SELECT * FROM t WHERE a < 3 ORDER BY a LOOP r.b := upper(r.b); RETURN NEXT r; END LOOP; END $$;
SELECT * FROM rows_of();
CREATE FUNCTION nothing() RETURNS void LANGUAGE plpgsql AS 'BEGIN END';
SELECT nothing();

-- Statements, and what they see.
CREATE TABLE log (n bigint);
CREATE FUNCTION seen_now() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM log); END';
CREATE FUNCTION seen_before() RETURNS bigint LANGUAGE plpgsql STABLE AS 'BEGIN RETURN (SELECT count(*) FROM log); END';
INSERT INTO log SELECT seen_now() FROM generate_series(1, 4) RETURNING n;
INSERT INTO log SELECT seen_before() FROM generate_series(1, 2) RETURNING n;
UPDATE log SET n = (SELECT 100) + seen_before() WHERE n = 4 RETURNING n;
CREATE FUNCTION say(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'say %', n; RETURN n; END $$;
SELECT n FROM generate_series(1, 5) n WHERE say(n) > 1 LIMIT 1;
SELECT say(n), say(-n) FROM generate_series(1, 2) n;
DO $$
DECLARE changed int; last bigint; r t; low int := 28;
BEGIN
  DELETE FROM log WHERE n < 3;
  GET DIAGNOSTICS changed = ROW_COUNT;
  INSERT INTO log VALUES (7) RETURNING n INTO last;
  RAISE NOTICE '% % % %', changed, last, seen_before(), found;
  CREATE TEMP TABLE made AS SELECT * FROM t WHERE a > low;
  SELECT * INTO STRICT r FROM t WHERE a = 1;
  INSERT INTO made VALUES (r.*);
  PERFORM 1 FROM made WHERE a = 2;
  RAISE NOTICE '% %', found, (SELECT count(*) FROM made);
  DROP TABLE made;
END $$;

-- Errors.
DO $$
DECLARE tries int := 0; detail text; name text; place text;
BEGIN
  FOR n IN 29..32 LOOP
    BEGIN
      tries := tries + 1;
      INSERT INTO log VALUES (-n);
      INSERT INTO t VALUES (n);
    EXCEPTION WHEN division_by_zero OR integrity_constraint_violation THEN
      GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, name = CONSTRAINT_NAME, place = PG_EXCEPTION_CONTEXT;
      RAISE NOTICE '% % % % %', SQLSTATE, SQLERRM, detail, name, place;
    END;
  END LOOP;
  RAISE NOTICE '% %', tries, (SELECT array_agg(n ORDER BY n) FROM log WHERE n < 0);
END $$;
CREATE FUNCTION fail(how int) RETURNS int LANGUAGE plpgsql AS $$
DECLARE n int NOT NULL := 1; r record;
BEGIN
  CASE how
  WHEN 1 THEN RAISE EXCEPTION 'number %', how USING ERRCODE = 'unique_violation', HINT = 'a hint';
  WHEN 2 THEN n := n / 0;
  WHEN 3 THEN n := NULL;
  WHEN 4 THEN SELECT a INTO STRICT n FROM t;
  WHEN 5 THEN SELECT a INTO STRICT n FROM t WHERE a < 0;
  WHEN 6 THEN SELECT 1;
  WHEN 7 THEN ASSERT how < 0, 'negative wanted';
  WHEN 8 THEN PERFORM fail(2) FROM t;
  WHEN 9 THEN EXECUTE 'INSERT INTO t VALUES (1)';
  WHEN 10 THEN RETURN 'x' || how;
  WHEN 11 THEN BEGIN RAISE SQLSTATE 'AB123'; EXCEPTION WHEN OTHERS THEN RAISE; END;
  WHEN 12 THEN RETURN r.a;
  WHEN 13 THEN NULL;
  WHEN 14 THEN FOR r IN SELECT * FROM log LOOP DROP TABLE log; END LOOP;
  END CASE;
END $$;
SELECT fail(1);
SELECT fail(2);
SELECT fail(3);
SELECT fail(4);
SELECT fail(5);
SELECT fail(6);
SELECT fail(7);
SELECT fail(8);
SELECT fail(9);
SELECT fail(10);
SELECT fail(11);
SELECT fail(12);
SELECT fail(13);
SELECT fail(14);
SELECT fail(15);
CREATE FUNCTION misshapen() RETURNS TABLE (n bigint) LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT 1; END';
CREATE FUNCTION writes() RETURNS void LANGUAGE plpgsql STABLE AS 'BEGIN DELETE FROM log; END';
SELECT writes();
\set VERBOSITY sqlstate
SELECT * FROM misshapen();
CREATE FUNCTION endless(n int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN endless(n + 1); END';
SELECT endless(0);
SET statement_timeout = 50;
DO 'BEGIN LOOP BEGIN PERFORM 1; EXCEPTION WHEN OTHERS THEN NULL; END; END LOOP; END';
RESET statement_timeout;
DO 'DECLARE a int; BEGIN PERFORM a FROM t; END';
DO 'BEGIN x := 1; END';
DO 'DECLARE x CONSTANT int := 1; BEGIN x := 2; END';
DO 'DECLARE x nonsense; BEGIN END';
DO 'BEGIN EXIT; END';
DO 'BEGIN RAISE ''%''; END';
DO 'BEGIN RETURN 1; END';
DO 'BEGIN IF true THEN END; END';
DO 'BEGIN NULL; EXCEPTION WHEN no_such_thing THEN NULL; END';
DO 'BEGIN VACUUM t; END';
