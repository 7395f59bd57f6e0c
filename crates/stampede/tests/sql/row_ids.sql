-- Rows that are named by ctid. The values differ between servers, so they come from subqueries.
CREATE TABLE log (n int, kind int, body text);
INSERT INTO log SELECT i, i % 7, repeat('x', 200) || i FROM generate_series(1, 6000) AS i;
ANALYZE log;
CREATE FUNCTION place(wanted int) RETURNS tid LANGUAGE sql STABLE AS 'SELECT ctid FROM log WHERE n = wanted';
CREATE TABLE marks AS SELECT n, ctid AS place FROM log WHERE n % 500 = 1 OR n BETWEEN 2000 AND 3500;

-- Lists, with repeats, NULLs, and ids that no row has.
SELECT n, right(body, 5) FROM log WHERE ctid = ANY (ARRAY[place(5999), place(2), NULL, place(2), '(999999,1)', '(0,60000)']) ORDER BY n;
SELECT n FROM log WHERE ctid IN (place(1), place(3000), place(6000)) AND kind <> 4 ORDER BY n;
SELECT count(*), sum(n) FROM log WHERE ctid = ANY (ARRAY(SELECT place FROM marks));
SELECT count(*) FROM log WHERE ctid = ANY (ARRAY(SELECT place FROM marks)) AND ctid = ANY (ARRAY(SELECT ctid FROM log WHERE kind = 0));
SELECT count(*) FROM log WHERE ctid = ANY ('{}');
SELECT count(*) FROM log WHERE ctid = ANY ((SELECT NULL::tid[])::tid[]);
SELECT count(*) FROM log WHERE ctid <> ALL (ARRAY(SELECT place FROM marks));
SELECT count(*) FROM log WHERE ctid = ANY (ARRAY[place(7)]) OR n = 5000;
SELECT marks.n, (SELECT sum(n) FROM log WHERE ctid = ANY (ARRAY[marks.place, '(999999,1)'])) FROM marks WHERE n < 1500 ORDER BY n;

-- Ranges. Any cut splits the table in two.
SELECT (SELECT count(*) FROM log WHERE ctid < cut) + (SELECT count(*) FROM log WHERE ctid >= cut),
    (SELECT count(*) FROM log WHERE cut >= ctid) - (SELECT count(*) FROM log WHERE cut > ctid),
    (SELECT count(*) FROM log WHERE ctid > cut) = (SELECT count(*) FILTER (WHERE ctid > cut) FROM log)
    FROM unnest(ARRAY[place(1), place(2999), place(6000), '(4294967295,65535)', NULL]) AS cut;
SELECT count(*) FROM log WHERE ctid BETWEEN '(9,1)' AND '(3,1)';

-- Joins.
SELECT count(*), sum(log.n - marks.n) FROM log JOIN marks ON log.ctid = place;
SELECT count(*), count(log.n) FROM log RIGHT JOIN (SELECT place FROM marks UNION ALL VALUES (NULL::tid), ('(999999,1)')) AS sought ON log.ctid = place;
SELECT count(*) FROM log WHERE (ctid, n) IN (SELECT place, n + n % 2 FROM marks);
SELECT count(*) FROM log WHERE NOT EXISTS (SELECT FROM marks WHERE place = log.ctid);

-- Changing a table in portions.
WITH gone AS (DELETE FROM log WHERE ctid IN (SELECT ctid FROM log WHERE kind = 3 ORDER BY n LIMIT 100) RETURNING n) SELECT count(*), sum(n) FROM gone;
WITH changed AS (UPDATE log SET kind = -1 WHERE ctid = ANY (ARRAY(SELECT ctid FROM log WHERE kind = 3 ORDER BY n LIMIT 100 FOR UPDATE SKIP LOCKED)) RETURNING n)
    SELECT count(*), sum(n) FROM changed;
SELECT kind, count(*) FROM log WHERE kind IN (-1, 3) GROUP BY kind ORDER BY kind;

-- A sample of pages is the same however it is read.
SELECT count(*) FROM log TABLESAMPLE SYSTEM (100);
SELECT count(*) FROM log TABLESAMPLE SYSTEM (0);
SELECT count(*) BETWEEN 1 AND 5899 FROM log TABLESAMPLE SYSTEM (50);
CREATE TABLE drawn AS SELECT n, ctid AS place FROM log TABLESAMPLE SYSTEM (30) REPEATABLE (4);
SELECT (SELECT sum(n) FROM drawn WHERE n % 3 = 0) = sum(n) FROM log TABLESAMPLE SYSTEM (30) REPEATABLE (4)
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM log WHERE n % 3 = 0));
SELECT (SELECT count(*) FROM drawn) = count(*) FROM log TABLESAMPLE SYSTEM (30) REPEATABLE (4) JOIN drawn ON log.ctid = place;
SELECT count(*) FROM log TABLESAMPLE SYSTEM (101);
SELECT count(*) FROM log TABLESAMPLE SYSTEM (-1) WHERE ctid > '(9999,0)';
CREATE TABLE unused (n int);
SELECT count(*) FROM unused TABLESAMPLE SYSTEM (200);
