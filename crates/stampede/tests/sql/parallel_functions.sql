-- plain only
CREATE TABLE t AS SELECT n FROM generate_series(1, 20000) n;
CREATE TABLE log (n int);
CREATE SEQUENCE numbers;
ANALYZE t;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;
CREATE FUNCTION gathers(query text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE line text;
BEGIN
  FOR line IN EXECUTE 'EXPLAIN ' || query LOOP
    IF line LIKE '%Gather%' THEN RETURN true; END IF;
  END LOOP;
  RETURN false;
END $$;
CREATE FUNCTION is_odd(int) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  RETURN 1 / ($1 % 2) = 1;
EXCEPTION WHEN division_by_zero THEN RETURN false;
END $$;
CREATE FUNCTION is_small(int) RETURNS boolean LANGUAGE sql AS 'SELECT $1 < 10';
SELECT gathers('SELECT count(*) FROM t WHERE is_odd(n)'), gathers('SELECT count(*) FROM t WHERE is_small(n)');
ALTER FUNCTION is_odd PARALLEL RESTRICTED;
ALTER FUNCTION is_small PARALLEL SAFE;
SELECT gathers('SELECT count(*) FROM t WHERE is_odd(n)'), gathers('SELECT count(*) FROM t WHERE is_small(n)');
ALTER FUNCTION is_odd PARALLEL SAFE;
SELECT gathers('SELECT count(*) FROM t WHERE is_odd(n)');
SELECT count(*) FROM t WHERE is_odd(n);

-- Workers may read, and may change nothing.
CREATE FUNCTION act(n int, how text) RETURNS boolean LANGUAGE plpgsql PARALLEL SAFE AS $$
BEGIN
  CASE how
  WHEN 'read' THEN RETURN NOT EXISTS (SELECT FROM log WHERE log.n = act.n);
  WHEN 'insert' THEN INSERT INTO log VALUES (n);
  WHEN 'draw' THEN PERFORM nextval('numbers');
  WHEN 'define' THEN CREATE TABLE made ();
  WHEN 'set' THEN PERFORM set_config('work_mem', '1MB', false);
  END CASE;
  RETURN true;
END $$;
INSERT INTO log VALUES (1), (2);
SELECT count(*) FROM t WHERE act(n, 'read');
SELECT count(*) FROM t WHERE act(n, 'insert');
SELECT count(*) FROM t WHERE act(n, 'draw');
SELECT count(*) FROM t WHERE act(n, 'define');
SELECT count(*) FROM t WHERE act(n, 'set');
SELECT act(3, 'insert');
SELECT count(*) FROM log;
