-- Aggregates, GROUP BY and DISTINCT.
CREATE TABLE sales (id int, shop text, day date, units int, price numeric(8, 2), weight float8);
INSERT INTO sales VALUES
  (1, 'north', '2024-01-01', 3, 1.50, 0.1), (2, 'south', '2024-01-01', 1, 20.00, 0.2),
  (3, 'north', '2024-01-02', NULL, 1.50, 0.3), (4, NULL, '2024-01-02', 0, NULL, NULL),
  (5, 'north', '2024-01-03', 3, 7.25, 1e10), (6, 'south', NULL, -2, 20.00, -0.7),
  (7, NULL, '2024-01-03', 8, 0.01, 2.5), (8, 'a shop with a long name', '2024-01-03', 8, 3.00, 0);

-- Without keys there is one row, even of nothing.
SELECT count(*), count(units), sum(units), avg(units), min(shop), max(day), sum(price), avg(price) FROM sales;
SELECT count(*), sum(units), avg(price), max(shop), array_agg(id), count(DISTINCT shop) FROM sales WHERE id < 0;
SELECT shop, count(*) FROM sales WHERE id < 0 GROUP BY shop;
SELECT 1 AS one FROM sales HAVING count(*) > 7;
SELECT 1 AS one FROM sales WHERE id < 0 HAVING true;
SELECT count(*), sum(1), max('x');

SELECT shop, count(*), sum(units), avg(price), sum(weight), bool_and(units > 0) FROM sales GROUP BY shop ORDER BY shop;
SELECT shop, day, sum(price) FROM sales GROUP BY 1, 2 HAVING count(units) > 0 ORDER BY 1, 2;
SELECT units % 2 AS odd, max(id) - min(id) AS span FROM sales GROUP BY odd ORDER BY sum(id);
SELECT DISTINCT units, price FROM sales ORDER BY 1, 2;
SELECT DISTINCT ON (shop) shop, id FROM sales ORDER BY shop, price DESC, id;

-- Groups follow equality, not bytes.
SELECT trim_scale(n), count(*) FROM (VALUES (2.50), (2.5), (2.500), ('NaN'), ('NaN'), (0.0), (0)) AS v(n) GROUP BY n ORDER BY n;
SELECT abs(f), count(*) FROM (VALUES ('-0'::float8), (0), ('NaN'), ('NaN'), (NULL), (NULL)) AS v(f) GROUP BY f ORDER BY f;
SELECT c, count(*) FROM (VALUES ('a'::bpchar), ('a  '), (' a'), (''), (' ')) AS v(c) GROUP BY c ORDER BY c;
SELECT i, count(*) FROM (VALUES (interval '1 day'), ('24 hours'), ('1 month'), ('30 days')) AS v(i) GROUP BY i ORDER BY i;
SELECT a, count(*) FROM (VALUES (ARRAY[1.0, NULL]), (ARRAY[1, NULL]), ('{}'), (NULL)) AS v(a) GROUP BY a ORDER BY a;
SELECT t, count(*) FROM (VALUES (''), (NULL), (''), ('seven..'), ('eight...'), (NULL)) AS v(t) GROUP BY t ORDER BY t;
SELECT b, count(*) FROM (VALUES (0::bigint), (-1), (NULL), (0), (-1)) AS v(b) GROUP BY b ORDER BY b;
SELECT x, count(*) FROM (VALUES ('\x'::bytea), ('\x00'), ('\x0000'), ('\x00')) AS v(x) GROUP BY x ORDER BY x;
SELECT count(DISTINCT n), sum(DISTINCT n) FROM (VALUES (2.5), (2.5), (1), (NULL)) AS v(n);
SELECT count(DISTINCT (shop, units)) FROM sales;

-- FILTER guards the arguments.
SELECT shop, sum(24 / units) FILTER (WHERE units <> 0), count(*) FILTER (WHERE price > 5), count(*) FILTER (WHERE NULL)
FROM sales GROUP BY shop ORDER BY shop;
SELECT count(DISTINCT units) FILTER (WHERE id > 4), sum(DISTINCT units), avg(DISTINCT price), count(DISTINCT day) FROM sales;

-- ORDER BY inside a call. DISTINCT sorts too.
SELECT array_agg(id), string_agg(shop, ',') FROM sales;
SELECT shop, array_agg(id ORDER BY price DESC NULLS LAST, id DESC), string_agg(id::text, '-' ORDER BY day, id)
FROM sales GROUP BY shop ORDER BY shop;
SELECT array_agg(DISTINCT units), array_agg(DISTINCT units ORDER BY units DESC), string_agg(DISTINCT shop, '|') FROM sales;
SELECT array_agg(id ORDER BY -id) FILTER (WHERE units > 1), array_agg(price ORDER BY id) FROM sales;
SELECT array_agg(id) FROM (SELECT id FROM sales ORDER BY weight, id) AS s;

-- Floats are added in the order of the rows, at their own precision.
SELECT sum(1.0::float8 / i), avg(1.0::float8 / i), sum(1.0::float4 / i::float4), avg(0.1::float4 * i::float4),
  stddev(sqrt(i)), var_pop(i * 0.1::float8)
FROM generate_series(1, 5000) AS s(i);
SELECT sum(f), avg(f), var_samp(f) FROM (VALUES (1::float8), ('Infinity')) AS v(f);
SELECT sum(f), avg(f) FROM (VALUES ('-Infinity'::float8), ('Infinity')) AS v(f);
SELECT sum(f), avg(f) FROM (VALUES ('-0'::float8)) AS v(f);
SELECT sum(f) FROM (VALUES (3e38::float4), (3e38)) AS v(f);

-- Exact sums pass 64 bits, and keep the largest scale.
SELECT sum(b), avg(b) FROM (VALUES (9223372036854775807), (9223372036854775807), (1)) AS v(b);
SELECT sum(n), avg(n) FROM (VALUES (1), (0.10), (1e30), (-0.00001)) AS v(n);
SELECT sum(n), avg(n), max(n) FROM (VALUES (1::numeric(4, 1)), ('NaN'::numeric(4, 1))) AS v(n);
SELECT md5(string_agg(((i * 7919 % 1000 - 500) * 10::numeric ^ (i % 19 - 8) / ((i % 997 - 400.5) * (i % 5 * 2499 + 1)))::text, ','))
FROM generate_series(1, 3000) AS s(i);
SELECT md5(string_agg(((i * i * i * 104729)::numeric / (i % 89 * i + 1))::text || (0.001 * (i % 7)) / -i, ','))
FROM generate_series(1::bigint, 3000) AS s(i);

-- Many groups.
CREATE TABLE many AS
  SELECT i, i * 7919 % 5003 AS k, 'customer number ' || i * 31 % 3001 AS name, (i % 977 * 0.01)::numeric(10, 2) AS amount
  FROM generate_series(1, 12000) AS s(i);
SELECT count(*), sum(k * n), sum(total * k), max(n) FROM (SELECT k, count(*) AS n, sum(amount) AS total FROM many GROUP BY k) AS g;
SELECT count(DISTINCT name), count(DISTINCT k), sum(DISTINCT amount) FROM many;
SELECT i % 3, count(DISTINCT name), count(DISTINCT k) FILTER (WHERE amount > 5) FROM many GROUP BY 1 ORDER BY 1;
SELECT md5(string_agg(name || list || back || f, ';' ORDER BY name)) FROM (
  SELECT name, string_agg(i::text, ',' ORDER BY i) AS list, array_agg(k ORDER BY amount DESC, i)::text AS back,
    sum(1 / i::float8 ORDER BY k, i) AS f
  FROM many GROUP BY name) AS g;
SELECT count(*), sum(n * k) FROM (SELECT i / 3 % 3500 AS k, count(*) AS n FROM many GROUP BY 1) AS g;
SELECT i % 2, sum(i * 1537228672809129::bigint / 2), sum((i % 5 - 2) * 4611686018427387903) FROM many WHERE i < 6000 GROUP BY 1 ORDER BY 1;

-- An aggregate belongs to the innermost query whose columns it reads.
SELECT shop, (SELECT max(s.units) + count(*) FROM generate_series(1, 2)) FROM sales AS s GROUP BY shop ORDER BY shop;
SELECT id, (SELECT sum(o.units + s.id) FROM sales AS o WHERE o.shop = s.shop) FROM sales AS s ORDER BY id;
SELECT (SELECT count(*) FILTER (WHERE s.id > 6)) FROM sales AS s;

SELECT shop, units FROM sales GROUP BY shop;
SELECT sum(count(*)) FROM sales;
SELECT id FROM sales WHERE sum(units) > 1;
SELECT count(*) FILTER (WHERE max(id) > 1) FROM sales;
SELECT array_agg(DISTINCT id ORDER BY units) FROM sales;
SELECT sum(24 / units) FROM sales;
-- A variance's sums are exact, however large or small.
SELECT trim_scale(variance(a) * 1e1000) FROM unnest('{0, 3e-500, -3e-500}'::numeric[] || ARRAY[4e-500 - 1e-16383, 1e-16383 - 4e-500]) AS a;
SELECT variance(9e131071 + x) FROM generate_series(1, 5) AS x;
SELECT variance(x), stddev_pop(x) FROM unnest('{9223372036854775807, -9223372036854775808, 9223372036854775807, 5}'::bigint[]) AS x;
SELECT variance(x), stddev(x) FROM unnest('{1.5, 2.25, 3, 1e30, 0.000}'::numeric[]) AS x;
SELECT count(*) FROM generate_series(6e131071, 9e131071, 1e131071);
