CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN small AS positive NOT NULL DEFAULT 7 CONSTRAINT below_ten CHECK (VALUE < 10);
CREATE DOMAIN price AS numeric(6, 2) CHECK (VALUE >= 0.5);
CREATE DOMAIN code AS varchar(3) COLLATE "en-x-icu";
CREATE DOMAIN pair AS positive[] CHECK (cardinality(VALUE) = 2);
CREATE DOMAIN bad AS int UNIQUE;
CREATE DOMAIN bad AS record;

-- Casts.
SELECT 5::small + 1, pg_typeof(5::small), pg_typeof(5::small + 1), 1.005::price, 'abcd'::code, NULL::positive;
SELECT 0::small;
SELECT 10::small;
SELECT NULL::small;
SELECT '{1,0}'::positive[];
SELECT ARRAY[1.0, 0.1]::price[];
SELECT '{1,2,3}'::pair;
SELECT '{1,-2}'::pair;
SELECT p, p[1], pg_typeof(p[1]), p || 3::positive, 2 = ANY (p), ARRAY[p, p], pg_typeof(ARRAY[p]) FROM (SELECT '{1,2}'::pair AS p) s;
SELECT ('{"{1,2}","{3,4}"}'::pair[])[2], pg_typeof(coalesce(1::small, 2::small)), pg_typeof(coalesce(1::small, 2));

-- Writes.
CREATE TABLE stock (id positive PRIMARY KEY, count small, cost price, name code, size pair);
INSERT INTO stock (id, cost, name) VALUES (1, 2.345, 'b'), (2, 10, 'B'), (3, 0.5, 'a');
INSERT INTO stock VALUES (4, NULL);
INSERT INTO stock (id, name) VALUES (4, 'long');
INSERT INTO stock (id) SELECT -id FROM stock;
UPDATE stock SET count = count + 3;
UPDATE stock SET size[1] = 4, size[2] = 5 WHERE id = 1;
UPDATE stock SET size[3] = 6 WHERE id = 1;
UPDATE stock SET size[2] = 0 WHERE id = 1;
COPY stock (id, cost) FROM STDIN;
5	0.1
\.
COPY stock (id, size) FROM STDIN;
5	{1,0}
\.
SELECT * FROM stock ORDER BY name;
SELECT sum(cost), avg(count), max(name), array_agg(cost ORDER BY cost), pg_typeof(array_agg(id)) FROM stock;
SELECT id FROM stock WHERE id = 2 OR cost < 1 ORDER BY id;
SELECT a.id FROM stock a JOIN generate_series(2, 9) b ON a.id = b WHERE a.id IN (2, 3) ORDER BY 1;
PREPARE take(small) AS SELECT $1;
EXECUTE take(11);

-- Functions.
CREATE FUNCTION less(n small) RETURNS positive LANGUAGE plpgsql AS $$
DECLARE m positive := n; BEGIN m := m - 1; RETURN m; END $$;
SELECT less(3);
SELECT less(1);
SELECT less(20);
DO $$ DECLARE n small; BEGIN END $$;

-- Changes are checked against what is stored.
ALTER DOMAIN price ADD CONSTRAINT cheap CHECK (VALUE < 5);
ALTER DOMAIN price ADD CONSTRAINT cheap CHECK (VALUE < 5) NOT VALID;
SELECT 6::price;
ALTER DOMAIN price VALIDATE CONSTRAINT cheap;
ALTER DOMAIN price RENAME CONSTRAINT cheap TO low;
ALTER DOMAIN price DROP CONSTRAINT low;
ALTER DOMAIN price DROP CONSTRAINT IF EXISTS low;
ALTER DOMAIN pair SET NOT NULL;
ALTER DOMAIN positive ADD CHECK (VALUE < 100);
ALTER DOMAIN price SET DEFAULT 9;
ALTER DOMAIN small DROP NOT NULL;
INSERT INTO stock (id, count) VALUES (6, NULL) RETURNING *;
CREATE DOMAIN required AS text NOT NULL;
ALTER TABLE stock ADD COLUMN note required;
DROP DOMAIN price;
DROP DOMAIN price CASCADE;
SELECT * FROM stock WHERE id = 1;
CREATE TABLE derived (a int, b positive GENERATED ALWAYS AS (a - 1) STORED);
CREATE INDEX ON derived ((a::positive));
INSERT INTO derived VALUES (2) RETURNING *;
INSERT INTO derived VALUES (1);

-- Temporary types go with the other temporary objects.
CREATE TYPE pg_temp.fleeting AS ENUM ('a');
CREATE DOMAIN pg_temp.brief AS pg_temp.fleeting;
DISCARD TEMP;
SELECT count(*) FROM pg_type WHERE typname IN ('fleeting', 'brief');

-- SET CONSTRAINTS knows constraints of every kind.
CREATE DOMAIN prompt AS int CONSTRAINT at_once CHECK (VALUE > 0);
CREATE TABLE required (a int CONSTRAINT present NOT NULL);
BEGIN;
SET CONSTRAINTS at_once, present IMMEDIATE;
SET CONSTRAINTS at_once DEFERRED;
ROLLBACK;
