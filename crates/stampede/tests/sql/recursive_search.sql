CREATE TABLE roads (origin int, goal int);
INSERT INTO roads VALUES (1, 2), (1, 3), (2, 4), (3, 4), (4, 5);

WITH RECURSIVE trip(town) AS (SELECT 1 UNION ALL SELECT goal FROM trip JOIN roads ON origin = town)
SEARCH DEPTH FIRST BY town SET place SELECT * FROM trip ORDER BY place;
WITH RECURSIVE trip AS (SELECT * FROM roads WHERE origin = 1 UNION SELECT r.* FROM roads r, trip t WHERE r.origin = t.goal)
SEARCH BREADTH FIRST BY origin, goal SET place SELECT * FROM trip ORDER BY place;

INSERT INTO roads VALUES (5, 2);
WITH RECURSIVE trip(town) AS (SELECT 1 UNION ALL SELECT goal FROM trip JOIN roads ON origin = town)
CYCLE town SET again USING route SELECT * FROM trip ORDER BY route;
WITH RECURSIVE trip(town) AS (SELECT 4 UNION ALL SELECT goal FROM trip JOIN roads ON origin = town WHERE again <> 'yes')
SEARCH BREADTH FIRST BY town SET place CYCLE town SET again TO 'yes' DEFAULT 'no' USING route
SELECT * FROM trip ORDER BY place;
-- Inside the query, * leaves the added columns out.
WITH RECURSIVE same(n) AS (SELECT 1 UNION ALL SELECT * FROM same) CYCLE n SET again USING route TABLE same ORDER BY route;

WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n FROM t) SEARCH DEPTH FIRST BY m SET place TABLE t;
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n FROM t) SEARCH DEPTH FIRST BY n, n SET place TABLE t;
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n FROM t) CYCLE n SET m USING m TABLE t;
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n FROM t) CYCLE n SET m TO true DEFAULT 5 USING route TABLE t;
WITH RECURSIVE t(n) AS (SELECT 1) CYCLE n SET m USING route TABLE t;

-- A query may read a later one, but no two may read each other.
WITH RECURSIVE a(n) AS (TABLE b UNION ALL SELECT n + 1 FROM a WHERE n < 4), b AS (SELECT n + 1 FROM c), c(n) AS (VALUES (1))
SELECT * FROM a ORDER BY n;
WITH RECURSIVE a AS (TABLE b), b AS (TABLE a) TABLE a;

-- A step may intersect or subtract, where each row of the result comes from one of the round before.
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL (SELECT n + 1 FROM t INTERSECT SELECT generate_series(1, 3))) TABLE t ORDER BY n;
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL (SELECT n + 1 FROM t EXCEPT SELECT 3)) TABLE t ORDER BY n;
WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL (SELECT 2 EXCEPT TABLE t)) TABLE t;
