-- Which names a query can see, and what its parts may refer to.
CREATE TABLE a (id int PRIMARY KEY, x text, k int);
CREATE TABLE b (id bigint, y text, k int);
INSERT INTO a VALUES (1, 'p', 1), (2, 'q', 1), (3, NULL, 2);
INSERT INTO b VALUES (2, 'r', 1), (4, 's', NULL);
SELECT * FROM a JOIN b USING (id);
SELECT * FROM a NATURAL FULL JOIN b ORDER BY id;
SELECT id, u.id, a.id, pg_typeof(id) FROM a RIGHT JOIN b USING (id) AS u ORDER BY 1;
SELECT j.* FROM (a JOIN b USING (id, k)) AS j (one, two);
SELECT a.id FROM (a JOIN b USING (id)) AS j;
SELECT k FROM a, b;
SELECT 1 FROM a, a;
SELECT 1 FROM a JOIN b USING (x);
SELECT 1 FROM a, b JOIN a AS c ON a.id = c.id;
SELECT public.a.id, b FROM public.a LEFT JOIN b ON a.id = b.id ORDER BY 1;
SELECT * FROM a, (SELECT a.id) s;
SELECT a.id, s.* FROM a, LATERAL (SELECT a.id * 2) s (twice), generate_series(1, a.k) g WHERE g = 2;
SELECT * FROM a AS t (p, q, r, s);
-- Grouping.
SELECT id, x, count(*) FROM a GROUP BY id ORDER BY id;
SELECT x, count(*) FROM a GROUP BY k;
SELECT k + 1 AS m, (k + 1) * 2, (SELECT count(*) FROM b WHERE b.k = a.k) FROM a GROUP BY m, k HAVING max(id) > 0 ORDER BY sum(id), m;
SELECT (SELECT a.id) FROM a GROUP BY k;
SELECT (SELECT max(a.id) + min(b.id) FROM b) FROM a;
SELECT k, x, grouping(k, x), count(*) FROM a GROUP BY ROLLUP (k, x) ORDER BY 3, 1, 2;
SELECT count(*) FROM a GROUP BY 1;
SELECT DISTINCT k FROM a ORDER BY id;
SELECT DISTINCT ON (k) k, id FROM a ORDER BY k, id DESC;
SELECT DISTINCT ON (k) k, id FROM a ORDER BY id;
-- Set operations settle the types of literals.
SELECT '1' UNION SELECT 2.5 UNION ALL SELECT NULL ORDER BY 1;
SELECT k FROM a EXCEPT ALL SELECT k FROM b ORDER BY k;
SELECT k FROM a INTERSECT SELECT k FROM b;
SELECT x FROM a UNION SELECT id FROM b;
SELECT id, k FROM a UNION SELECT id FROM b;
SELECT id FROM a UNION SELECT id FROM b ORDER BY id + 1;
-- WITH.
WITH a AS (SELECT id + 10 AS id FROM a), c (n) AS (SELECT max(id) FROM a) SELECT * FROM a, c ORDER BY 1;
WITH RECURSIVE f (n, v) AS (SELECT 1, 1::numeric UNION ALL SELECT n + 1, v * (n + 1) FROM f) SELECT * FROM f LIMIT 3 OFFSET 22;
WITH RECURSIVE r AS (SELECT 1 AS n UNION SELECT n % 3 + 1 FROM r) SELECT * FROM r ORDER BY n;
WITH RECURSIVE r AS (SELECT n FROM r UNION SELECT 1) SELECT * FROM r;
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT r.n FROM r, r AS s) SELECT * FROM r;
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 0.5 FROM r) SELECT * FROM r;
