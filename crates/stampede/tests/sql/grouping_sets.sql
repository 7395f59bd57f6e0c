-- GROUPING SETS, ROLLUP and CUBE.
CREATE TABLE visits (city text, year int, kind char(1), cost int);
INSERT INTO visits VALUES ('Oslo', 2023, 'a', 10), ('Oslo', 2023, 'b', 5), ('Oslo', 2024, 'a', 10),
  ('Lima', 2024, 'b', 7), (NULL, 2024, 'a', 1), ('Lima', NULL, 'a', NULL);

SELECT city, year, GROUPING(city, year), count(*), sum(cost) FROM visits GROUP BY ROLLUP (city, year) ORDER BY 3, 1, 2;
SELECT city, kind, GROUPING(kind, city), max(cost) FROM visits GROUP BY CUBE (city, kind) ORDER BY 3, 1, 2;
SELECT city, year, kind, count(*) FROM visits GROUP BY kind, GROUPING SETS ((city), (year)) ORDER BY 1, 2, 3, 4;
SELECT city, year, count(*) FROM visits GROUP BY ROLLUP ((city, year)) ORDER BY 1, 2, 3;
SELECT kind, count(*) FROM visits GROUP BY GROUPING SETS (kind, kind, (), ()) ORDER BY 1, 2;
SELECT kind, count(*) FROM visits GROUP BY DISTINCT ROLLUP (kind), ROLLUP (kind) ORDER BY 1, 2;
SELECT kind FROM visits GROUP BY ROLLUP (kind) ORDER BY 1;

-- Each empty set gives a row, even without input.
SELECT city, count(*), sum(cost) FROM visits WHERE false GROUP BY GROUPING SETS ((), city, ());
SELECT city, count(*) FROM visits WHERE cost < 0 GROUP BY GROUPING SETS (city, year);
SELECT 1 AS one FROM visits WHERE cost < 0 GROUP BY ();

-- Arguments see the rows as they came, and the rest of the query sees the NULLs.
SELECT year, sum(year), count(DISTINCT city), array_agg(cost ORDER BY cost), count(*) FILTER (WHERE year = 2024)
FROM visits GROUP BY ROLLUP (year) ORDER BY GROUPING(year), year;
SELECT year + 1 AS next, coalesce(city, 'all'), count(*) FROM visits GROUP BY GROUPING SETS (year + 1, city) ORDER BY 1, 2, 3;
SELECT tag, count(*) FROM (SELECT 'fixed' AS tag, kind FROM visits) AS v GROUP BY GROUPING SETS (tag, kind) ORDER BY 1, 2;
SELECT city, count(*) FROM visits GROUP BY ROLLUP (city) HAVING city IS NULL ORDER BY 2;
SELECT city, count(*) FROM visits GROUP BY ROLLUP (city) HAVING GROUPING(city) = 1 OR city > 'M' ORDER BY 2;
SELECT count(*) FROM visits GROUP BY ROLLUP (city) HAVING false;
SELECT * FROM (SELECT city, sum(cost) FROM visits GROUP BY ROLLUP (city)) AS g WHERE city IS NULL ORDER BY 2;
SELECT city, sum(cost), rank() OVER (PARTITION BY GROUPING(city) ORDER BY sum(cost)) FROM visits GROUP BY ROLLUP (city) ORDER BY 2;
SELECT kind, (SELECT GROUPING(v.kind)) FROM visits AS v GROUP BY ROLLUP (kind) ORDER BY 1;

SELECT count(*), sum(n), sum(coalesce(a, -1) * n), sum(d) FROM (
  SELECT i % 3001 AS a, count(*) AS n, count(DISTINCT i % 7) AS d FROM generate_series(1, 9000) AS s(i)
  GROUP BY CUBE (i % 3001, i % 11)) AS g;

SELECT GROUPING(cost) FROM visits GROUP BY ROLLUP (city);
SELECT year FROM visits GROUP BY ROLLUP (city);
SELECT city FROM visits WHERE GROUPING(city) = 0 GROUP BY city;
