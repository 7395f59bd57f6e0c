-- Window functions and frames.
CREATE TABLE staff (id int, unit text, pay int, bonus numeric(6, 2), hired date);
INSERT INTO staff VALUES (1, 'dev', 50, 1.50, '2020-01-31'), (2, 'dev', 50, NULL, '2020-02-29'), (3, 'dev', 60, 2.25, '2020-03-01'),
  (4, 'dev', 75, 0.10, '2021-03-01'), (5, 'dev', NULL, 4.00, NULL), (6, 'ops', 40, 1.00, '2019-12-31'),
  (7, 'ops', 45, 1.00, '2020-01-01'), (8, 'ops', 45, 3.00, '2020-01-01'), (9, NULL, 10, 9.99, '2022-06-15');

SELECT id, row_number() OVER (PARTITION BY unit ORDER BY pay, id), rank() OVER w, dense_rank() OVER w, percent_rank() OVER w,
  cume_dist() OVER w, ntile(2) OVER (PARTITION BY unit ORDER BY id), ntile(20) OVER (ORDER BY id), ntile(NULL) OVER ()
FROM staff WINDOW w AS (PARTITION BY unit ORDER BY pay) ORDER BY id;
SELECT id, lag(bonus) OVER w, lead(bonus, 2, 0) OVER w, lag(pay, -1) OVER w, lag(pay, NULL) OVER w, lag(id, id % 3, -id) OVER w,
  lead(unit, 2147483647, 'none') OVER w, lag(pay, 1, 0.5) OVER w
FROM staff WINDOW w AS (PARTITION BY unit ORDER BY id) ORDER BY id;
SELECT id, first_value(bonus) OVER w, last_value(unit) OVER w, nth_value(hired, 3) OVER w, nth_value(id, id % 2 + 1) OVER w, nth_value(id, NULL) OVER w
FROM staff WINDOW w AS (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING) ORDER BY id;

-- The default frame ends with the row's last peer.
SELECT id, sum(pay) OVER (), count(*) OVER (PARTITION BY unit), sum(bonus) OVER (ORDER BY pay), avg(pay) OVER (PARTITION BY unit ORDER BY pay DESC),
  max(bonus) OVER (ORDER BY id), sum(100 / (pay - 50)) FILTER (WHERE pay <> 50) OVER (ORDER BY id)
FROM staff ORDER BY id;
SELECT unit, sum(pay), sum(sum(pay)) OVER (ORDER BY unit), rank() OVER (ORDER BY count(*) DESC) FROM staff GROUP BY unit ORDER BY unit;
SELECT count(*) OVER (), row_number() OVER ();
SELECT sum(pay) OVER () FROM staff WHERE id < 0;
SELECT id FROM staff ORDER BY rank() OVER (ORDER BY pay DESC NULLS LAST), id LIMIT 3;
SELECT DISTINCT unit, max(pay) OVER (PARTITION BY unit) FROM staff ORDER BY 1;
SELECT * FROM (SELECT id, unit, row_number() OVER (PARTITION BY unit ORDER BY id DESC) AS n FROM staff) AS s WHERE n = 1 AND id > 5 ORDER BY id;
SELECT n, (SELECT max(s) FROM (SELECT sum(id) OVER (ORDER BY id ROWS n PRECEDING) + lag(id, n) OVER (ORDER BY id) AS s FROM staff) AS t)
FROM generate_series(0, 2) AS g(n);

-- Frames.
SELECT id, array_agg(id) OVER (w ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING) AS behind, count(*) OVER (w ROWS BETWEEN 2 FOLLOWING AND 1 FOLLOWING) AS never,
  min(pay) OVER (w ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) AS ahead, sum(bonus) OVER (w ROWS 1 PRECEDING EXCLUDE CURRENT ROW) AS before,
  count(*) OVER (w ROWS 9223372036854775807 PRECEDING) AS far
FROM staff WINDOW w AS (ORDER BY id) ORDER BY id;
SELECT id, pay, sum(id) OVER (w GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS near, sum(id) OVER (w GROUPS 1 PRECEDING EXCLUDE TIES) AS ties,
  sum(id) OVER (w RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING EXCLUDE GROUP) AS later, sum(id) OVER (w RANGE BETWEEN 5 PRECEDING AND 10 FOLLOWING) AS close,
  sum(id) OVER (ORDER BY pay DESC RANGE BETWEEN 5 FOLLOWING AND 15 FOLLOWING) AS lower, sum(id) OVER (w RANGE BETWEEN UNBOUNDED PRECEDING AND 0 PRECEDING) AS upto
FROM staff WINDOW w AS (ORDER BY pay) ORDER BY id;
SELECT id, sum(id) OVER (ORDER BY bonus RANGE BETWEEN 0.5 PRECEDING AND 0.755 FOLLOWING) AS by_bonus,
  sum(id) OVER (ORDER BY hired RANGE BETWEEN '1 month' PRECEDING AND '1 day' FOLLOWING) AS by_date,
  sum(id) OVER (ORDER BY hired::timestamptz DESC RANGE '1 year' PRECEDING) AS by_instant,
  sum(id) OVER (ORDER BY pay * interval '1 hour' RANGE '10 hours' PRECEDING) AS by_interval,
  sum(id) OVER (ORDER BY time '22:00' + pay * interval '1 min' RANGE BETWEEN CURRENT ROW AND '5 hours' FOLLOWING) AS by_time
FROM staff ORDER BY id;
SELECT b, count(*) OVER (ORDER BY b RANGE BETWEEN 9223372036854775807 PRECEDING AND 2 FOLLOWING)
FROM (VALUES (-9223372036854775807 - 1), (-1), (0), (9223372036854775806), (9223372036854775807)) AS v(b);
SELECT f, count(*) OVER (ORDER BY f RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING), count(*) OVER (ORDER BY f::float4 RANGE 'Infinity' PRECEDING),
  count(*) OVER (ORDER BY f RANGE BETWEEN 'Infinity' FOLLOWING AND 'Infinity' FOLLOWING),
  count(*) OVER (ORDER BY f::numeric RANGE BETWEEN 'Infinity' PRECEDING AND 'Infinity' PRECEDING)
FROM (VALUES ('-Infinity'::float8), (0), (1), (2.5), ('Infinity'), ('NaN'), ('NaN'), (NULL)) AS v(f) ORDER BY f;
SELECT t, count(*) OVER (ORDER BY t RANGE BETWEEN 'infinity' PRECEDING AND 'infinity' PRECEDING), count(*) OVER (ORDER BY t RANGE BETWEEN '1 day' PRECEDING AND 'infinity' FOLLOWING)
FROM (VALUES ('-infinity'::timestamp), ('2020-01-01'), ('2020-01-02'), ('infinity')) AS v(t) ORDER BY t;

-- A value that leaves the frame leaves no trace.
SELECT i, sum(n) OVER w, avg(n) OVER w, sum(f) OVER w, stddev(f) OVER w, bool_or(i = 2) OVER w
FROM (VALUES (1, 0.001, 1e20::float8), (2, 'NaN', 1), (3, 2, 0.1), (4, 3, 0.2), (5, NULL, NULL), (6, NULL, NULL)) AS v(i, n, f)
WINDOW w AS (ORDER BY i ROWS 1 PRECEDING) ORDER BY i;

-- Many rows.
CREATE TABLE ticks AS SELECT i, i * 7919 % 61 AS part, i * 31 % 1009 AS v FROM generate_series(1, 6000) AS s(i);
SELECT sum(a * i), sum(b * i), sum(c * i), sum(d * i), sum(e * i), sum(round(f::numeric, 9)) FROM (
  SELECT i, rank() OVER (PARTITION BY part ORDER BY v / 10) AS a, sum(v) OVER (ORDER BY i ROWS BETWEEN 1500 PRECEDING AND 20 FOLLOWING) AS b,
    max(v) OVER (PARTITION BY part ORDER BY i RANGE 400 PRECEDING) AS c, count(*) OVER (PARTITION BY v) AS d,
    lead(v::bigint, 1100) OVER (ORDER BY i) AS e, avg(v / 7::float8) OVER (PARTITION BY part ORDER BY i ROWS 9 PRECEDING) AS f
  FROM ticks) AS w;

SELECT sum(pay) OVER (ORDER BY id ROWS -1 PRECEDING) FROM staff;
SELECT sum(pay) OVER (ORDER BY id GROUPS BETWEEN 1 PRECEDING AND NULL FOLLOWING) FROM staff;
SELECT sum(pay) OVER (ORDER BY id RANGE -1 PRECEDING) FROM staff;
SELECT sum(pay) OVER (ORDER BY bonus RANGE 'NaN' PRECEDING) FROM staff;
SELECT sum(pay) OVER (ORDER BY hired RANGE '-1 day' PRECEDING) FROM staff;
SELECT sum(pay) OVER (ORDER BY id RANGE 1.5 PRECEDING) FROM staff;
SELECT sum(pay) OVER (ORDER BY unit RANGE 1 PRECEDING) FROM staff;
SELECT sum(pay) OVER (ORDER BY id, pay RANGE 1 PRECEDING) FROM staff;
SELECT sum(pay) OVER (ORDER BY id ROWS pay PRECEDING) FROM staff;
SELECT sum(pay) OVER (GROUPS 1 PRECEDING) FROM staff;
SELECT ntile(0) OVER () FROM staff;
SELECT nth_value(id, 0) OVER () FROM staff;
SELECT rank() FROM staff;
SELECT id FROM staff WHERE row_number() OVER () = 1;
SELECT sum(rank() OVER ()) OVER () FROM staff;
SELECT count(DISTINCT pay) OVER () FROM staff;

SELECT t, count(*) OVER (ORDER BY t RANGE BETWEEN '1 hour' PRECEDING AND CURRENT ROW),
  count(*) OVER (ORDER BY t RANGE BETWEEN CURRENT ROW AND 'infinity' FOLLOWING)
FROM unnest('{10:00+01,11:00+01,10:30+00,09:00-02}'::timetz[]) t ORDER BY t;
