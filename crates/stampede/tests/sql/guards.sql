-- A value that would fail is not computed for a row that never reads it.
CREATE TABLE ratios (n int, d int, word text);
INSERT INTO ratios VALUES (4, 2, '1'), (9, 3, '2'), (1, 0, 'x');
CREATE VIEW quotients AS SELECT d, n / d AS q, word, word::int AS number FROM ratios;
CREATE VIEW successors AS SELECT d, q + 1 AS next FROM quotients;
SELECT CASE WHEN d <> 0 THEN q END FROM quotients;
SELECT CASE WHEN word ~ '^[0-9]+$' THEN number ELSE -1 END FROM quotients;
SELECT d = 0 OR next > 3, coalesce(nullif(d = 0, false)::int, next) FROM successors;
SELECT sum(q) FILTER (WHERE d <> 0), sum(CASE WHEN d <> 0 THEN q END) FROM quotients;
WITH computed AS (SELECT d, n / d AS q FROM ratios) SELECT CASE WHEN d <> 0 THEN q END FROM computed;
SELECT CASE WHEN d <> 0 THEN q END FROM ratios, LATERAL (SELECT n / d AS q) AS computed;
SELECT CASE WHEN d <> 0 THEN q END FROM quotients LEFT JOIN (VALUES (2)) AS v(k) ON k = d ORDER BY 1;
SELECT k, CASE WHEN k > 0 THEN q END FROM (VALUES (2), (7)) AS v(k)
  LEFT JOIN (SELECT d, coalesce(n / d, 5) AS q FROM ratios WHERE d > 0) AS computed ON k = d ORDER BY 1;
SELECT q FROM quotients;
-- Nor is a condition's error raised before the rows that come earlier have been read.
SELECT * FROM ratios WHERE n / d = 2 LIMIT 1;
SELECT * FROM ratios WHERE n / d > 0 LIMIT 2;
SELECT * FROM ratios WHERE n / d > 0 LIMIT 3;
SELECT EXISTS (SELECT FROM ratios WHERE word::int = 2);
SELECT EXISTS (SELECT FROM ratios WHERE word::int = 3);
SELECT i FROM generate_series(3, -3, -1) AS i WHERE 6 / i > 2 LIMIT 2;
SELECT count(*) FROM ratios WHERE n / d > 0;

-- A condition on outer values guards what a scan searches for.
CREATE TABLE sought (a int, b int);
INSERT INTO sought SELECT i % 500, i FROM generate_series(1, 3000) AS i;
CREATE INDEX ON sought (a, b);
ANALYZE sought;
SELECT (SELECT b FROM sought WHERE c <> 'x' AND a = c::int ORDER BY b LIMIT 1) FROM (VALUES ('x'), ('1')) AS given (c);
SELECT c, b FROM (VALUES ('x'), ('1')) AS given (c),
    LATERAL (SELECT b FROM sought WHERE c <> 'x' AND a = c::int ORDER BY b LIMIT 1) AS first;
SELECT (SELECT count(*) FROM sought WHERE c <> 'x' AND ctid = ANY (c::tid[])) FROM (VALUES ('x'), ('{}')) AS given (c);
SELECT count(*) FROM (VALUES ('x')) AS given (c), sought WHERE c <> 'x' AND sought.ctid > c::tid;
SET plan_cache_mode = force_generic_plan;
PREPARE by_key(text) AS SELECT count(*) FROM sought WHERE $1 <> '' AND a = $1::int;
EXECUTE by_key('');
EXECUTE by_key('7');
EXECUTE by_key('x');
PREPARE by_place(text) AS SELECT count(*) FROM sought WHERE $1 <> '' AND ctid > $1::tid;
EXECUTE by_place('');
EXECUTE by_place('x');

-- A user's function in such a condition runs once, or this would take for ever.
CREATE TABLE links (id int PRIMARY KEY);
INSERT INTO links SELECT generate_series(1, 40);
CREATE FUNCTION is_linked(n int) RETURNS bool STABLE LANGUAGE plpgsql
    AS 'BEGIN RETURN n = 0 OR EXISTS (SELECT FROM links WHERE id = n AND is_linked(n - 1)); END';
SELECT is_linked(30);
