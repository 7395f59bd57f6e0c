-- ORDER BY, LIMIT and set-returning functions.
CREATE TABLE r AS SELECT i AS id, nullif(i * 37 % 101, 5) AS k, md5(i::text) AS t, (i % 7)::numeric / 4 AS n FROM generate_series(1, 5000) i;
SELECT id, k FROM r ORDER BY k, id LIMIT 3;
SELECT id, k FROM r ORDER BY k DESC, id DESC LIMIT 3;
SELECT id, k FROM r ORDER BY k NULLS FIRST, 1 OFFSET 49 LIMIT 3;
SELECT id, k FROM r ORDER BY k DESC NULLS LAST, id OFFSET 4998;
SELECT t FROM r ORDER BY t OFFSET 4997;
SELECT n, id AS k FROM r ORDER BY n DESC, k LIMIT 2;
SELECT id FROM r ORDER BY right(t, 3), -id FETCH FIRST 4 ROWS ONLY;
SELECT count(*) FROM (SELECT id FROM r ORDER BY k FETCH FIRST 2 ROWS WITH TIES) s;
SELECT md5(string_agg(id::text, ',')) FROM (SELECT id FROM r ORDER BY n, t DESC) s;
SELECT id FROM r ORDER BY id LIMIT NULL OFFSET 4999;
SELECT id FROM r LIMIT 0;
SELECT id FROM r LIMIT -1;
SELECT id FROM r OFFSET -1;
SELECT id FROM r LIMIT id;
SELECT id FROM r ORDER BY 2;
SELECT id AS x, k AS x FROM r ORDER BY x;
-- A load keeps the order of its input.
SELECT md5(string_agg(id::text, ',')) FROM r;
-- Rows past a LIMIT are never computed.
SELECT 10 / (3 - i) FROM generate_series(1, 5) i LIMIT 2;
CREATE SEQUENCE s;
SELECT nextval('s'), nextval('s'), currval('s') FROM r LIMIT 2;
SELECT id, nextval('s') FROM r ORDER BY id DESC LIMIT 2;
SELECT nextval('s');
-- Functions in the select list run in step.
SELECT generate_series(1, 3), generate_series(10, 11), 'x';
SELECT id, generate_series(1, id) * 2 FROM r WHERE id < 3 ORDER BY 1, 2 DESC;
SELECT generate_series(1, generate_series(1, 3));
SELECT * FROM generate_series(5, 1, -2) WITH ORDINALITY AS g(v);
SELECT * FROM unnest(ARRAY[1, 2], ARRAY['a']) AS u(x, y);
SELECT * FROM generate_series('2024-01-31'::timestamp, '2024-04-30', '1 month');
SELECT count(*), sum(i), min(i), max(i), avg(i) FROM generate_series(1, 100000) i;
SELECT 1 FROM r WHERE generate_series(1, 2) = 1;
SELECT generate_series(1, 2, 0);
VALUES (2, 'b'), (1.5, NULL) ORDER BY column1;
