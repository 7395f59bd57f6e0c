-- Every method that the planner can choose gives the same rows.
CREATE TABLE l (id int PRIMARY KEY, x int, y int, name text);
CREATE TABLE r (id int PRIMARY KEY, x int, y bigint);
INSERT INTO l SELECT n, nullif(n % 17, 3), nullif(n % 29, 5), 'name' || n FROM generate_series(1, 300) n;
INSERT INTO r SELECT n * 2, nullif(n % 40 + 10, 12), nullif(n % 50 + 20, 25) FROM generate_series(1, 120) n;
CREATE INDEX ON l (x, y, id);
CREATE INDEX ON l (y DESC, id DESC);
CREATE INDEX ON l (name text_pattern_ops);
CREATE INDEX ON r (x);
CREATE INDEX ON r (y);
ANALYZE;

-- Joins on an OR of equalities.
CREATE VIEW either AS
SELECT 'inner' AS kind, count(*), sum(l.id * r.id) FROM l JOIN r ON l.x = r.x OR l.y = r.y
UNION ALL SELECT 'left', count(*), sum(coalesce(r.id, -l.id)) FROM l LEFT JOIN r ON l.x = r.x AND l.id < r.id OR l.y = r.y
UNION ALL SELECT 'full', count(*), count(l.id) + 1000 * count(r.id) FROM l FULL JOIN r ON l.id = r.id AND (l.x = r.x OR l.y = r.y)
UNION ALL SELECT 'right', count(*), count(l.id) FROM l RIGHT JOIN r ON r.id IN (l.x, l.y)
UNION ALL SELECT 'semi', count(*), sum(id) FROM l WHERE EXISTS (SELECT FROM r WHERE l.x = r.x OR l.y = r.y)
UNION ALL SELECT 'anti', count(*), sum(id) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE l.x = r.x OR l.y = r.y)
UNION ALL SELECT 'small semi', count(*), sum(id) FROM r WHERE id < 9 AND EXISTS (SELECT FROM l WHERE l.x = r.x OR l.y = r.y)
UNION ALL SELECT 'equal', count(*), sum(l.id * r.id) FROM l JOIN r ON l.x = r.x
UNION ALL SELECT 'keys', count(*), count(r.id) FROM l LEFT JOIN r USING (id);
SELECT * FROM either ORDER BY 1;
SET enable_parallel_hash = off;
SET enable_parallel_append = off;
SELECT * FROM either ORDER BY 1;
SET enable_hashjoin = off;
SET enable_sort = off;
SELECT * FROM either ORDER BY 1;
SET enable_mergejoin = off;
SET enable_material = off;
SET enable_indexscan = off;
SELECT count(*), sum(l.id * r.id) FROM l LEFT JOIN r ON l.x > r.x WHERE l.id < 30;
RESET enable_hashjoin; RESET enable_sort; RESET enable_mergejoin; RESET enable_material; RESET enable_indexscan;

-- Grouping by sorting.
SET enable_hashagg = off;
SELECT x / 4, count(*), count(DISTINCT y), sum(id) FILTER (WHERE y > 3), min(name) FROM l GROUP BY 1 ORDER BY 1;
SELECT x, string_agg(id::text, ',' ORDER BY id DESC) FROM l WHERE id < 40 AND x < 5 GROUP BY x ORDER BY x;
SELECT count(*) FROM (SELECT x, y FROM l UNION SELECT x, y FROM r) u;
SELECT x FROM l WHERE id < 0 GROUP BY x;
RESET enable_hashagg;

-- The same joins on an OR, with more right rows than the memory holds.
SET work_mem = '64kB';
CREATE VIEW many AS SELECT n AS id, nullif(n % 1500, 7) AS x, n * 3 AS y FROM generate_series(1, 3000) n;
SELECT count(*), count(b.id), sum(a.id * b.id) FROM many a LEFT JOIN many b ON a.y = b.x OR a.id = b.y;
SELECT count(*), count(a.id) FROM many a RIGHT JOIN many b ON a.y = b.x OR a.id = b.y;
SELECT count(*), sum(id) FROM many a WHERE EXISTS (SELECT FROM many b WHERE a.y = b.x OR a.id = b.y);
SELECT count(*), sum(id) FROM many a WHERE NOT EXISTS (SELECT FROM many b WHERE a.y = b.x OR a.id = b.y);
RESET work_mem;

-- Conditions that indexes serve.
SET enable_seqscan = off;
SELECT count(*), sum(id) FROM l WHERE x = 1 OR y = 1 OR id < 20;
SELECT count(*), sum(id) FROM l WHERE (x IS NULL OR y IS NULL) AND id > (SELECT 100);
SELECT id FROM l WHERE (x, y) IN ((1, 1), (2, 19), (1, 1)) ORDER BY id;
SELECT x, y, id FROM l WHERE (x, y, id) > (4, 21, 21) ORDER BY x, y, id LIMIT 4;
SELECT x, y, id FROM l WHERE (x, y) <= (4, 2) ORDER BY x DESC, y DESC, id DESC LIMIT 4;
SELECT count(*) FROM l WHERE (x, y) >= (4, 7) AND (x, y) < (6, 9);
SELECT count(*) FROM l WHERE (x, y) >= (4, 20) AND x > 4;
SELECT count(*) FROM l WHERE (x, y) > (15, NULL);
SELECT count(*) FROM l WHERE (x, y) < (1, 5000000000);
SELECT count(*) FROM l WHERE x = 4 AND (y, id) > (10, 100);
SELECT y, id FROM l WHERE (y, id) < (7, 100) ORDER BY y DESC, id DESC LIMIT 5;
SELECT count(*) FROM l WHERE name ~ '^name1';
SELECT count(*) FROM l WHERE name ~ '^name12?$';
SELECT count(*) FROM l WHERE name ~ '^name1|2$';
SELECT count(*) FROM l WHERE name ~ '^(name2.*)$';
SELECT count(*) FROM l WHERE name SIMILAR TO 'name3_';
UPDATE l SET x = x + 1, y = y + 1 WHERE x = 1 OR y = 2;
DELETE FROM l WHERE x = 7 OR y = 7;
SELECT count(*), sum(x), sum(y) FROM l;
RESET enable_seqscan;

-- A view that is read twice.
SET cpu_tuple_cost = 100;
CREATE VIEW totals AS SELECT x, sum(id) AS total, count(*) FROM l GROUP BY x;
SELECT x, total FROM totals WHERE total = (SELECT max(total) FROM totals);
SELECT a.x, b.count FROM totals a JOIN totals b ON a.x = b.x + 13 ORDER BY 1;
RESET cpu_tuple_cost;

-- ON CONFLICT finds a partial index whose predicate follows from its own.
CREATE TABLE stock (item int, amount bigint);
CREATE UNIQUE INDEX ON stock (item) WHERE amount > 5;
INSERT INTO stock VALUES (1, 20), (1, 30) ON CONFLICT (item) WHERE amount > 10 DO NOTHING;
INSERT INTO stock VALUES (1, 20) ON CONFLICT (item) WHERE amount > 1 DO NOTHING;
TABLE stock;

-- A sample is the same for the same seed.
SELECT count(*) FROM r TABLESAMPLE SYSTEM (100);
SELECT count(*) FROM r TABLESAMPLE BERNOULLI (0);
SELECT count(*) BETWEEN 25 AND 95 FROM r AS s TABLESAMPLE BERNOULLI (50) WHERE s.id > 0;
SELECT id FROM r TABLESAMPLE BERNOULLI (30) REPEATABLE (7) EXCEPT SELECT id FROM r TABLESAMPLE BERNOULLI (30) REPEATABLE (7);
SELECT FROM r TABLESAMPLE BERNOULLI (101);
SELECT FROM r TABLESAMPLE SYSTEM (1) REPEATABLE (NULL);
SELECT FROM r TABLESAMPLE guess (1);
SELECT FROM totals TABLESAMPLE SYSTEM (1);
SELECT * FROM ROWS FROM (generate_series(1, 2), upper('a'), generate_series(1, 0)) WITH ORDINALITY;

-- A search of an index's second key, a sort that an index cuts short, and a join that changes nothing.
SET enable_seqscan = off;
SELECT x, y, id FROM l WHERE y = 4 ORDER BY x DESC, y DESC, id DESC LIMIT 4;
CREATE INDEX ON r ((id % 3), id);
SELECT count(*), sum(y) FROM r WHERE id IN (4, 6, 7, 200);
SELECT x, name FROM l ORDER BY x, name DESC LIMIT 3 OFFSET 16;
RESET enable_seqscan;
SELECT count(*) FROM l LEFT JOIN r ON r.id = l.x LEFT JOIN r s ON s.x = r.x;
SELECT count(*) FROM l LEFT JOIN r ON r.id = l.x LEFT JOIN r s ON s.id = r.x;
-- A subquery's results are kept only for equal outer rows.
SELECT a.x, sum((SELECT sum((SELECT id FROM r WHERE r.x > b.y + a.x ORDER BY id LIMIT 1)) FROM l b WHERE b.id < 40))
FROM l a WHERE a.id < 40 AND a.x < 3 GROUP BY 1 ORDER BY 1;

-- A table that is hashed once for all runs, and the first groups and rows from indexes.
SELECT sum((SELECT m.id FROM l m WHERE m.id % 7 + 0 = 1 AND m.id + 1 = l.id ORDER BY m.y LIMIT 1)) FROM l;
SELECT count(*), sum(total) FROM l, LATERAL (SELECT sum(m.id) AS total FROM l m WHERE m.x + 1 = l.y AND m.id < l.id) s;
SELECT count(*) FROM l WHERE x NOT IN (SELECT m.y FROM l m WHERE m.x + 0 IS NOT DISTINCT FROM l.x AND m.id < 99);
SET enable_seqscan = off;
SELECT x, y, count(*), count(DISTINCT name) FROM l GROUP BY y, x ORDER BY x DESC, y DESC LIMIT 4;
SELECT id FROM l UNION ALL SELECT id FROM r ORDER BY id DESC LIMIT 3 OFFSET 60;

-- One partition that several morsels hold.
SELECT count(*) OVER (PARTITION BY x) FROM l WHERE x IN (4, 40, 41) LIMIT 1;
SELECT x, count(*) FROM l WHERE x IN (4, 40, 41) GROUP BY x ORDER BY x LIMIT 2;
