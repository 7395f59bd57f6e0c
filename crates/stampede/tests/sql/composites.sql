CREATE TYPE place AS (x int, y numeric(4, 1));
CREATE DOMAIN label AS text CHECK (VALUE <> '');
CREATE TYPE stop AS (name label, at place, tags text[]);

-- Input and output.
SELECT '(1,2.25)'::place, ' ( 1 , 2 ) '::place, '(,)'::place, ROW(1, '2')::place, '("a ""b""\\","(1,2)","{x,y}")'::stop;
SELECT '(1)'::place;
SELECT '(1,2,3)'::place;
SELECT '(1,2) x'::place;
SELECT '("",,)'::stop;
SELECT ROW(1)::place;
SELECT ROW(now(), 1)::place;
SELECT (r).f2 FROM (SELECT ROW(1, 2) AS r) s;

-- Fields.
CREATE TABLE trips (id int, start stop, path place[]);
INSERT INTO trips VALUES (1, ('home', (0, 0), '{a}'), ARRAY[(1, 1), (2, 2)]::place[]), (2, NULL, '{"(3,3)"}');
INSERT INTO trips (id, start.name, start.at.x, path[2].y) VALUES (3, 'work', 5, 1.25);
UPDATE trips SET start.at.y = 9, path[1].x = (start).at.x + 1 WHERE id <> 2;
UPDATE trips SET start.name = '';
UPDATE trips SET start.nothing = 1;
SELECT * FROM trips ORDER BY start DESC;
SELECT id, (start).*, (start).at.*, path[1].x, name(start) FROM trips ORDER BY id;
SELECT (start).nothing FROM trips;
SELECT id, p.* FROM trips, unnest(path) p ORDER BY 1, 2;
SELECT id, start IS NULL, start IS NOT NULL, (start).at = '(0,9)'::place, (start).at < ROW(1, 1)::place FROM trips ORDER BY id;
SELECT (start).at = ROW(1, 'a'::text) FROM trips WHERE id = 1 AND (start).at = ROW(0, 'a'::text);
CREATE UNIQUE INDEX ON trips (start);
CREATE INDEX ON trips (((start).name));
SET enable_seqscan = off;
SELECT id FROM trips WHERE start > '(i,,)'::stop;
SELECT id FROM trips WHERE (start).name = 'home';
RESET enable_seqscan;
COPY (SELECT * FROM trips ORDER BY id) TO STDOUT (FORMAT csv);

-- Tables and views are types.
CREATE TABLE people (name text, age int);
INSERT INTO people VALUES ('ann', 30), ('bob', NULL);
SELECT p, pg_typeof(p), (p).name, pg_typeof(ARRAY[p]) FROM people p ORDER BY p;
SELECT (r).age, (r).* FROM (SELECT s AS r FROM (SELECT * FROM people) s) t ORDER BY 1;
CREATE TABLE teams AS SELECT array_agg(p ORDER BY name) AS members FROM people p;
SELECT members[2].name FROM teams;
ALTER TABLE people ALTER age TYPE bigint;
ALTER TABLE people ADD COLUMN friend people;
DROP TABLE people;

-- Functions.
CREATE FUNCTION older(p people) RETURNS people LANGUAGE plpgsql AS $$ BEGIN p.age := p.age + 1; RETURN p; END $$;
CREATE FUNCTION greeting(people) RETURNS text LANGUAGE sql AS $$ SELECT 'hi ' || $1.name $$;
CREATE FUNCTION diagonal(n int) RETURNS SETOF place LANGUAGE sql AS $$ SELECT i, i FROM generate_series(1, n) i $$;
SELECT older(p), (older(p)).age, greeting(p), greeting(('cy', 1)) FROM people p ORDER BY name;
SELECT d, d.y, pg_typeof(d) FROM diagonal(2) d;
DO $$ DECLARE p people%ROWTYPE; s stop; r record; a place[];
BEGIN
  SELECT * INTO p FROM people ORDER BY name; s := ('x', (1, 2.34), NULL); r := s; a[1] := s.at;
  RAISE NOTICE '% % % % %', p, pg_typeof(p), r.at, (s.at).y, a;
  s := '(y,,)'::text; RAISE NOTICE '%', s.name;
END $$;

CREATE TYPE spare AS (a int);
ALTER TYPE spare ADD ATTRIBUTE b place, ALTER ATTRIBUTE a TYPE text;
ALTER TYPE spare RENAME ATTRIBUTE a TO c;
ALTER TYPE place ADD ATTRIBUTE z spare;
SELECT ('(x,"(1,2)")'::spare).*;
ALTER TYPE spare DROP ATTRIBUTE c;
SELECT ('("(1,2)")'::spare).*;

-- Stored values follow their type.
ALTER TYPE place ADD ATTRIBUTE z text;
UPDATE trips SET start.at.z = 'up' WHERE id = 1;
ALTER TYPE place DROP ATTRIBUTE x;
SELECT *, (start).at = '(9,up)'::place FROM trips ORDER BY id;
ALTER TABLE people ADD COLUMN born date, DROP COLUMN name;
SELECT * FROM teams;
SELECT a.id FROM trips a JOIN trips b USING (start) ORDER BY 1;

-- Elements and slices.
CREATE TABLE grids (line int[], grid numeric(3, 1)[]);
INSERT INTO grids (line[2:3], grid) VALUES ('{1,2}', '{{1,2},{3,4}}');
UPDATE grids SET line[0] = 9, line[5:6] = '{7,8}', grid[2][1] = 1.25, grid[:][2:] = '{{5},{6}}' RETURNING *;
UPDATE grids SET grid[3][1] = 0;
UPDATE grids SET line[1:3] = '{1}';
UPDATE grids SET line[NULL] = 1;
SELECT array_fill(1.5, '{2,2}', '{0,3}'), array_reverse('[0:2]={1,2,3}'::int[]), trim_array('{{1},{2}}'::int[], 1),
  array_sort('{b,NULL,A,a}'::text[] COLLATE "en-x-icu"), array_sort('{2,NULL,3}'::int[], true, false), array_sort('{{2,1},{1,NULL}}'::int[]),
  array_sort(array_shuffle('{3,1,2}'::int[])), array_sample('{5,5}'::int[], 1), width_bucket(5, '{1,5,9}'::int[]);
SELECT * FROM string_to_table('a,,b', ',', '');
