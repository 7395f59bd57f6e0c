SELECT float4send(1.5), float8send(-2), int2send(3::int2), numeric_send(1.5::numeric(4,1)), date_send('2000-01-02');
SELECT sum(n::money) FROM generate_series(1, 3) n;

-- The part before the first separator takes as little as it can.
SELECT p, substring('abcdefg' SIMILAR p ESCAPE '#'), 'abcdefg' SIMILAR TO p ESCAPE '#'
FROM unnest(ARRAY['a#"(b_d)#"%', '#"(b_d)#"%', '%#"%#"g*', 'a*#"%#"g*', 'a|b#"%#"g', 'a#"%|ab#"g', 'a#"%g']) p;
SELECT substring('abc' SIMILAR 'a#"b#"c#"' ESCAPE '#');

-- Only a cast that nobody wrote lets a key stand for an argument.
SELECT string_agg(DISTINCT v, ',' ORDER BY v) FROM (VALUES ('b'::varchar), ('a')) t (v);
SELECT string_agg(DISTINCT v::text, ',' ORDER BY v) FROM (VALUES ('b'::varchar), ('a')) t (v);
SELECT array_agg(DISTINCT abs(n) ORDER BY n) FROM generate_series(-1, 1) n;

WITH RECURSIVE t (n) AS (VALUES ('0'::varbit) UNION SELECT n || '1' FROM t) SELECT n FROM t;
