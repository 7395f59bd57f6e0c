CREATE TABLE shelf (id int PRIMARY KEY, bay int);
INSERT INTO shelf VALUES (1, 10), (2, 10), (3, 20), (4, NULL);
CREATE VIEW low_shelf AS SELECT * FROM shelf WHERE id < 3;

-- The whole row of a padded subquery, view, function or join is NULL, and not a row of NULLs.
SELECT s.id, low, count(low.*) OVER () FROM shelf s LEFT JOIN low_shelf low USING (id) ORDER BY 1;
SELECT s.id, q::text FROM (SELECT bay FROM shelf) q RIGHT JOIN shelf s ON q.bay IS NULL AND s.id = 1 ORDER BY 1;
SELECT a::text, b::text FROM (VALUES (1, 1), (2, 2)) a FULL JOIN (VALUES (2, 0), (3, 0)) b USING (column1) ORDER BY 1, 2;
WITH few AS (SELECT 2 AS id) SELECT s.id, (SELECT few::text) FROM shelf s LEFT JOIN few USING (id) ORDER BY 1;
UPDATE shelf SET bay = shelf.bay FROM shelf s LEFT JOIN low_shelf low USING (id)
  WHERE s.id = 3 AND shelf.id = 3 RETURNING low::text IS NULL;

-- A join's alias hides every name inside it.
SELECT count(*) FROM shelf s JOIN (shelf s CROSS JOIN generate_series(1, 2) g) j ON s.id = j.id;
SELECT u.id FROM (shelf JOIN low_shelf USING (id) AS u) AS j;
SELECT 1 FROM shelf j, (shelf a CROSS JOIN shelf b) j;
SELECT 1 FROM shelf u JOIN low_shelf USING (id) AS u;
SELECT 1 FROM (shelf a CROSS JOIN shelf b) j FOR UPDATE OF j;
SELECT 1 FROM shelf a JOIN shelf b USING (id) AS u FOR SHARE OF u;
SELECT 1 FROM generate_series(1, 2) g FOR UPDATE OF g;
WITH few AS (SELECT * FROM shelf) SELECT 1 FROM few FOR UPDATE OF few;

-- A lateral item copies a copy of an outer column.
SELECT id, (SELECT z FROM (SELECT bay AS y) a, LATERAL (SELECT y AS z) b) FROM shelf ORDER BY 1;

-- Two names for one value are two grouping keys.
SELECT p, q, grouping(p, q), count(*) FROM (SELECT bay AS p, bay AS q FROM shelf) t
  GROUP BY GROUPING SETS (p, q) ORDER BY 3, 1, 2;
SELECT p, q FROM (SELECT id * 2 AS p, id * 2 AS q FROM low_shelf) t GROUP BY CUBE (p, q) HAVING q IS NULL ORDER BY 1;
SELECT id AS p, id AS q FROM low_shelf GROUP BY p, ROLLUP (q) ORDER BY 1, 2;
SELECT bay, bay, count(*) FROM shelf GROUP BY 1, 2 ORDER BY 2;

-- The new value of a conflicting row comes from a query that changes that very row.
WITH first AS (INSERT INTO shelf VALUES (1, 0) ON CONFLICT (id) DO UPDATE SET bay = 11 RETURNING *)
INSERT INTO shelf VALUES (1, 0) ON CONFLICT (id) DO UPDATE SET bay = (SELECT bay + 1 FROM first WHERE id = shelf.id)
RETURNING *;
SELECT bay FROM shelf WHERE id = 1;

-- One key is deleted and inserted again many times in a transaction.
DO $$ BEGIN FOR turn IN 1..60 LOOP DELETE FROM shelf WHERE id = 4; INSERT INTO shelf VALUES (4, turn); END LOOP; END $$;
INSERT INTO shelf VALUES (4, 0);
SELECT bay FROM shelf WHERE id = 4;

-- The query of a table that is not going to be made is not evaluated.
CREATE TABLE IF NOT EXISTS shelf AS SELECT 1 / 0;

SELECT substring('stack' SIMILAR 's%k' ESCAPE '!'), substring('stack' SIMILAR 's_k' ESCAPE '!'), substring('stack', 2, 2);

SET parallel_leader_participation = off;
SELECT count(*), sum(n) FROM (SELECT n FROM generate_series(1, 5000) n WHERE n % 7 = 0 ORDER BY n DESC LIMIT 600) t;
SELECT n FROM generate_series(1, 5000) n WHERE n % 1500 = 0 ORDER BY n;
RESET parallel_leader_participation;

-- A subquery that is written twice is one expression.
SELECT (SELECT max(id) FROM shelf i WHERE i.bay = o.bay), count(*) FROM shelf o
  GROUP BY (select MAX(id)  from shelf i where i.bay = o.bay) ORDER BY 1;
SELECT (SELECT count(*) FROM shelf i WHERE i.id < o.bay) + 1, grouping((SELECT count(*) FROM shelf i WHERE i.id < o.bay))
  FROM shelf o GROUP BY ROLLUP ((SELECT count(*) FROM shelf i WHERE i.id < o.bay)) ORDER BY 1;
SELECT bay, (SELECT count(*) FROM shelf i WHERE i.bay = o.bay) + 1, (SELECT count(*) FROM shelf i WHERE i.bay = o.bay) * 5,
  sum((SELECT count(*) FROM shelf i WHERE i.bay = o.bay)) FROM shelf o GROUP BY bay
  HAVING (SELECT count(*) FROM shelf i WHERE i.bay = o.bay) > 0 ORDER BY (SELECT count(*) FROM shelf i WHERE i.bay = o.bay), 1;
SELECT id IN (SELECT id FROM low_shelf), count(*) FROM shelf GROUP BY id IN (SELECT id FROM low_shelf) ORDER BY 1;
SELECT DISTINCT (SELECT id / 2) FROM shelf ORDER BY (SELECT id / 2) DESC;
SELECT DISTINCT ON ((SELECT id / 2)) id FROM shelf ORDER BY (SELECT id / 2), id DESC;
SELECT (SELECT 'A' || id) FROM shelf GROUP BY (SELECT 'a' || id);

-- The direct argument of an outer query's aggregate cannot read an inner query's column.
SELECT (SELECT percentile_disc(part) WITHIN GROUP (ORDER BY id) FROM (VALUES (0.5)) v (part) GROUP BY part) FROM shelf;

-- Sets are expanded after DISTINCT ON, and EXISTS computes no select list.
SELECT DISTINCT ON (a) a, b, generate_series(1, 2) FROM (VALUES (1, 1), (1, 2), (2, 3)) v(a, b) ORDER BY a, b DESC;
SELECT EXISTS (SELECT 1 / 0), ARRAY(SELECT ARRAY[n, -n] FROM generate_series(1, 2) n), ARRAY(SELECT ARRAY[1] WHERE false);
SELECT 1 FROM generate_series(0, 1) n WHERE 1 / n = 1 HAVING true;
