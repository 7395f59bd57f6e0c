CREATE FUNCTION twice(anyelement) RETURNS anyarray LANGUAGE sql AS 'SELECT ARRAY[$1, $1]';
CREATE FUNCTION last_of(a anyarray, OUT value anyelement, OUT at int) LANGUAGE plpgsql AS $$
DECLARE kept value%TYPE; BEGIN at := cardinality(a); kept := a[at]; value := kept; END $$;
CREATE FUNCTION larger(a anycompatible, b anycompatible) RETURNS anycompatible LANGUAGE plpgsql AS $$
BEGIN RETURN greatest(a, b); END $$;
SELECT twice(1), twice('a'::text), twice(1.50), last_of(ARRAY[1, 2]), (last_of(ARRAY['x'])).value;
SELECT * FROM last_of(ARRAY[date '2020-01-01']);
SELECT larger(1, 2.5), pg_typeof(larger(1, 2::bigint)), larger('a', 'b');
SELECT twice('a');
SELECT last_of(1);
CREATE FUNCTION unknowable(int) RETURNS anyelement LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION append(anyarray, anyelement) RETURNS anyarray LANGUAGE sql AS 'SELECT $1 || $2';
CREATE AGGREGATE gather(anyelement) (sfunc = append, stype = anyarray, initcond = '{}');
SELECT gather(i), gather(i::text) FROM generate_series(1, 3) i;

CREATE FUNCTION total(start int, VARIADIC terms numeric[]) RETURNS numeric IMMUTABLE LANGUAGE sql AS
  'SELECT start + sum(t) FROM unnest(terms) t';
CREATE FUNCTION smallest(VARIADIC anyarray) RETURNS anyelement LANGUAGE sql AS 'SELECT min(v) FROM unnest($1) v';
SELECT total(1, 2, 3.5), total(1, VARIADIC ARRAY[4, 5]), smallest(3, 1, 2), smallest('b'::text, 'a');
SELECT total(1);
CREATE TABLE sums (a numeric DEFAULT total(1, 2, 3));
INSERT INTO sums DEFAULT VALUES RETURNING a;
CREATE FUNCTION total(int, numeric) RETURNS numeric LANGUAGE sql AS 'SELECT 0';
SELECT total(1, 2);
CREATE FUNCTION bad(VARIADIC int) RETURNS int LANGUAGE sql AS 'SELECT 1';

CREATE FUNCTION field_b(r record) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN r.b; END $$;
SELECT field_b(s) FROM (SELECT 1 AS a, true AS b) s;

-- Casts.
CREATE TYPE size AS ENUM ('s', 'm');
CREATE FUNCTION inches(size) RETURNS int LANGUAGE sql AS $$ SELECT CASE $1 WHEN 's' THEN 30 ELSE 34 END $$;
SELECT 's'::size::int;
CREATE CAST (size AS int) WITH FUNCTION inches(size);
CREATE CAST (size AS int) WITH INOUT;
CREATE CAST (varchar AS size) WITH INOUT AS IMPLICIT;
SELECT 's'::size::int, '{s,m}'::size[]::int[], inches('m'::varchar);
SELECT 's'::size + 1;
DROP FUNCTION inches;
DROP CAST (varchar AS size);
SELECT inches('m'::varchar);
ALTER TYPE size RENAME TO fit;
CREATE FUNCTION inches(fit) RETURNS int LANGUAGE sql AS 'SELECT 1';
