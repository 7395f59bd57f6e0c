-- Percentiles and mode.
CREATE TABLE laps (team text, seconds int, fee numeric(5, 2), pause interval);
INSERT INTO laps VALUES ('red', 61, 1.50, '1 min'), ('red', 58, 2.00, '2 days'), ('red', 70, 1.50, '1 mon'), ('red', 58, NULL, NULL),
  ('blue', 90, 9.99, '10 s'), ('blue', NULL, 0.01, '15 s'), ('green', NULL, NULL, NULL);

SELECT p, percentile_cont(p) WITHIN GROUP (ORDER BY seconds), percentile_disc(p) WITHIN GROUP (ORDER BY seconds),
  percentile_disc(p) WITHIN GROUP (ORDER BY seconds DESC)
FROM laps, (VALUES (0::float8), (0.1), (0.4), (0.5), (0.9), (1), (NULL)) AS v(p) GROUP BY p ORDER BY p;
SELECT team, percentile_cont(0.5) WITHIN GROUP (ORDER BY pause), percentile_disc(0.5) WITHIN GROUP (ORDER BY fee),
  percentile_cont(0.25) WITHIN GROUP (ORDER BY fee DESC), mode() WITHIN GROUP (ORDER BY seconds), count(*)
FROM laps GROUP BY ROLLUP (team) ORDER BY team;
SELECT percentile_cont(ARRAY[1, NULL, 0.3]) WITHIN GROUP (ORDER BY seconds), percentile_disc('{{0,0.5},{1,NULL}}'::float8[]) WITHIN GROUP (ORDER BY team),
  percentile_cont(ARRAY[0.5]) WITHIN GROUP (ORDER BY pause), percentile_disc(ARRAY[0.5]) WITHIN GROUP (ORDER BY fee),
  percentile_disc('{}'::float8[]) WITHIN GROUP (ORDER BY seconds), percentile_cont(NULL::float8[]) WITHIN GROUP (ORDER BY seconds)
FROM laps;
SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY seconds) FILTER (WHERE team <> 'red'), mode() WITHIN GROUP (ORDER BY fee) FROM laps;
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds), mode() WITHIN GROUP (ORDER BY team) FROM laps WHERE seconds < 0;

-- Of equally common values, mode takes the first.
SELECT mode() WITHIN GROUP (ORDER BY i % 3), mode() WITHIN GROUP (ORDER BY i % 3 DESC) FROM generate_series(1, 6) AS s(i);
SELECT sum(m * k), sum(p), sum(d) FROM (
  SELECT i % 1500 AS k, mode() WITHIN GROUP (ORDER BY i * i % 5) AS m, percentile_cont(0.25) WITHIN GROUP (ORDER BY i * 17 % 101) AS p,
    percentile_disc(0.75) WITHIN GROUP (ORDER BY i) AS d
  FROM generate_series(1, 9000) AS s(i) GROUP BY 1) AS g;

SELECT percentile_cont(1.23456789) WITHIN GROUP (ORDER BY seconds) FROM laps;
SELECT percentile_disc(ARRAY[0.5, 'NaN']::float8[]) WITHIN GROUP (ORDER BY seconds) FROM laps;
SELECT percentile_cont(seconds) WITHIN GROUP (ORDER BY seconds) FROM laps;
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY team) FROM laps;
SELECT percentile_cont() WITHIN GROUP (ORDER BY 0.5::float8, seconds::float8) FROM laps;
SELECT percentile_cont(0.5, seconds) FROM laps;
SELECT mode() WITHIN GROUP (ORDER BY seconds) OVER () FROM laps;
SELECT sum() WITHIN GROUP (ORDER BY seconds) FROM laps;
SELECT abs() WITHIN GROUP (ORDER BY seconds) FROM laps;
