-- Three-valued logic, conditionals and the tests built on comparison.
CREATE TABLE v (id int, a int, b int, t text);
INSERT INTO v VALUES (1, 6, 3, 'x'), (2, 6, 0, ''), (3, NULL, 2, NULL), (4, -7, NULL, 'Yy'), (5, NULL, NULL, 'z');
SELECT id, a > 0 AND b > 0 AS "and", a > 0 OR b > 0 AS "or", NOT a > 0 AS "not" FROM v ORDER BY id;
SELECT id, a > 0 IS TRUE, a > 0 IS NOT FALSE, a > 0 IS UNKNOWN, a IS DISTINCT FROM b, a IS NOT DISTINCT FROM 6 FROM v ORDER BY id;
-- A guard keeps a division from the rows that it would fail on.
SELECT id, CASE WHEN b <> 0 THEN a / b WHEN b = 0 THEN -1 END FROM v ORDER BY id;
SELECT id, a / nullif(b, 0), coalesce(a, b, id, 1 / (id - id)) FROM v ORDER BY id;
SELECT id FROM v WHERE b <> 0 AND a / b = 2;
SELECT id, CASE a WHEN 6 THEN 'six' WHEN -7 THEN t ELSE 'other' END, greatest(a, b, 2), least(t, 'y') FROM v ORDER BY id;
SELECT a / b FROM v;
-- Lists, with and without NULLs, short and long.
SELECT id, a IN (6, 7), a NOT IN (6, 7), a IN (6, NULL), a NOT IN (1, NULL), a IN (b, b * 2, 9) FROM v ORDER BY id;
SELECT id, a IN (1,2,3,4,5,6,7,8,9,10,11,12,13), a NOT IN (1,2,3,4,5,6,7,8,9,10,11,12,NULL) FROM v ORDER BY id;
SELECT id, t IN ('a','b','c','d','e','f','g','h','i','j','k','x',''), a IN (6.0, 7.5) FROM v ORDER BY id;
SELECT id, a = ANY (ARRAY[6, b]), a > ALL ('{-9,1}'), a = ANY ('{}'::int[]), a = ALL (NULL::int[]) FROM v ORDER BY id;
SELECT id, a BETWEEN b AND 6, a NOT BETWEEN 0 AND 5, b BETWEEN SYMMETRIC 3 AND 1 FROM v ORDER BY id;
-- Rows compare field by field.
SELECT id, (a, b) = (6, 3), (a, b) <> (6, 3), (a, b) < (6, 1), (a, b) >= (6, 0), (a, b) IN ((6, 0), (1, 2)) FROM v ORDER BY id;
SELECT id, (a, b) IS NULL, (a, b) IS NOT NULL, (a, t) IS DISTINCT FROM (6, 'x'), v FROM v ORDER BY id;
SELECT (1, 2) = (1, 2, 3);
-- Arrays.
SELECT ARRAY[[1, 2], [3, 4]], (ARRAY[[1, 2], [3, 4]])[2][1], (ARRAY[1, 2, 3])[2:], (ARRAY[1, 2, 3])[0:1], (ARRAY[1])[5], ARRAY[]::text[];
SELECT ARRAY[1.5, 2], ARRAY['1.256']::numeric(4, 2)[], (ARRAY[1.256]::numeric(4, 2)[])[1];
SELECT ARRAY[ARRAY[1], ARRAY[1, 2]];
SELECT ARRAY[];
-- The names of outputs.
SELECT 1, 'a'::text, a, (a), a::bigint, abs(a), CASE WHEN true THEN a END, CASE WHEN true THEN 1 ELSE a END, ARRAY[1], coalesce(a, 1) FROM v WHERE id = 1;
-- Mistakes.
SELECT nothing FROM v;
SELECT w.a FROM v;
SELECT v.a FROM v AS w;
SELECT a FROM v WHERE a;
SELECT a + t FROM v;
SELECT CASE WHEN true THEN 1 ELSE t END FROM v;
SELECT 'x'::int;
SELECT true::date;
SELECT 1::nothing;
SELECT $1;
SELECT count(*) FROM v WHERE count(*) > 0;
SELECT a, count(*) FROM v;
SELECT sum(count(*)) FROM v;
SELECT *;
SELECT t COLLATE "C" < t COLLATE "POSIX" FROM v;
SELECT a COLLATE "C" FROM v;
