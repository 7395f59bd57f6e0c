-- Each USING reads the row as it was before the statement.
CREATE TABLE swapped (a int, b int, CHECK (a <> b));
INSERT INTO swapped VALUES (1, 2);
ALTER TABLE swapped ALTER a TYPE text USING b, ALTER b TYPE text USING a;
TABLE swapped;
ALTER TABLE swapped ALTER a TYPE varchar, ALTER a TYPE name;

-- A check that is not enforced follows its column.
CREATE TABLE lax (a int, b int, CHECK (a > 0) NOT ENFORCED, CHECK (b > 0) NOT ENFORCED);
ALTER TABLE lax RENAME a TO first;
ALTER TABLE lax DROP b;
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'lax'::regclass;

-- So does an operator class.
CREATE TABLE classed (a int, b text);
CREATE INDEX classed_a ON classed (a int4_ops);
CREATE INDEX classed_b ON classed (b text_pattern_ops);
ALTER TABLE classed ALTER a TYPE bigint;
SELECT pg_get_indexdef('classed_a'::regclass);
ALTER TABLE classed ALTER b TYPE int USING 0;

-- A chosen name avoids those of other constraints.
CREATE TABLE named (a int PRIMARY KEY, b int CONSTRAINT named_b_key REFERENCES named);
ALTER TABLE named ADD CONSTRAINT named_b_not_null CHECK (b > 0);
ALTER TABLE named ALTER b SET NOT NULL, ADD UNIQUE (b);
SELECT conname FROM pg_constraint WHERE conrelid = 'named'::regclass ORDER BY 1;
ALTER TABLE named REPLICA IDENTITY USING INDEX named_b_key1;
ALTER TABLE named ALTER b DROP NOT NULL;

CREATE TEMP SEQUENCE brief;
ALTER SEQUENCE brief SET LOGGED;

-- A field is not read by an expression that reads one with a longer name.
CREATE TYPE pair AS (x int, xy int);
CREATE TABLE pairs (p pair, q pair, CHECK ((p).xy > 0));
INSERT INTO pairs VALUES ((1, 2), (3, 4));
ALTER TYPE pair RENAME ATTRIBUTE x TO w;

-- Every column of a row type follows it, also in a materialised view that is not populated.
CREATE MATERIALIZED VIEW unfilled AS SELECT p FROM pairs WITH NO DATA;
CREATE TABLE lists (l pair[] DEFAULT '{}');
ALTER TYPE pair ADD ATTRIBUTE z int;
REFRESH MATERIALIZED VIEW unfilled;
SELECT * FROM pairs, unfilled;

-- The stored rows of a view's type gain the columns that a replacement adds.
CREATE VIEW narrow AS SELECT 1 AS a;
CREATE TABLE kept AS SELECT narrow AS whole FROM narrow;
CREATE OR REPLACE VIEW narrow AS SELECT 1 AS a, 'b'::text AS b, 3 AS c;
SELECT whole, (whole).c, whole = '(1,,)'::narrow FROM kept;
CREATE OR REPLACE VIEW narrow AS SELECT 1 AS a, 'b'::text AS b, 3 AS c, NULL::narrow AS d;

-- A renamed label is respelled, and one that ends in it is not.
CREATE TYPE mark AS ENUM ('s', 'it''s');
CREATE TABLE marks (a mark DEFAULT 's', b mark DEFAULT 'it''s', c mark[] DEFAULT '{s,it''s}', CHECK (a = 's' OR b = 's'));
ALTER TYPE mark RENAME VALUE 's' TO 'let''s';
INSERT INTO marks DEFAULT VALUES RETURNING *;

-- ON COMMIT DROP takes along all that rests on the table or on its sequence.
BEGIN;
CREATE TEMP TABLE fleeting (id serial) ON COMMIT DROP;
CREATE TEMP TABLE staying (id int DEFAULT nextval('fleeting_id_seq'));
CREATE TEMP VIEW counter AS SELECT last_value FROM fleeting_id_seq;
COMMIT;
INSERT INTO staying DEFAULT VALUES RETURNING id IS NULL;
SELECT to_regclass('counter') IS NULL;

-- A function that COPY calls cannot take the table from under it.
CREATE FUNCTION empties() RETURNS int LANGUAGE plpgsql AS 'BEGIN TRUNCATE loaded; RETURN 1; END';
CREATE TABLE loaded (a int, b int DEFAULT empties());
COPY loaded (a) FROM STDIN;
1
\.
SELECT count(*) FROM loaded;
