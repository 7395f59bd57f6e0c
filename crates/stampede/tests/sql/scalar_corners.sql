-- The name of a function in FROM stands for its value, whatever its column is called.
SELECT item, item -> 'a', to_json(item) FROM jsonb_array_elements('[{"a": 1}]') item;
SELECT g, ROW(g.*) FROM generate_series(1, 2) g (n) ORDER BY n;
SELECT g FROM generate_series(1, 1) WITH ORDINALITY g (n);
SELECT bit_and(b), bit_or(b), bit_xor(b) FROM (VALUES (B'1100'), (NULL), (B'1010')) v (b);
SELECT bit_or(b) FROM (VALUES (B'11'), (B'1')) v (b);
SELECT array_agg(DISTINCT t::char(2) ORDER BY t::char(2)) FROM (VALUES ('b'), ('a'), ('b')) v (t);
SELECT pg_lsn(255), 'a_'::bytea LIKE 'a$_' ESCAPE '$', 'ab'::bytea LIKE 'a$_' ESCAPE '$';
SELECT setseed(0.25);
SELECT random(-1.5, 2.25), random(0, 1e30), random(0.000, 1e-21), random(1.0, 1);
SELECT random(0, 'NaN'::numeric);
CREATE FUNCTION nothing_much() RETURNS void LANGUAGE sql AS 'SELECT 1';
SELECT nothing_much() IS NULL;
CREATE FUNCTION first_of(VARIADIC anyarray) RETURNS anyelement LANGUAGE sql AS 'SELECT $1[1]';
SELECT first_of(ARRAY[1]);
-- FREEZE needs a table that is new since the innermost savepoint.
CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
CREATE TABLE loaded (p positive);
BEGIN;
SAVEPOINT released;
TRUNCATE loaded;
RELEASE released;
COPY loaded FROM STDIN (FREEZE);
1
\.
SAVEPOINT later;
COPY loaded FROM STDIN (FREEZE);
\.
ROLLBACK;
COPY loaded FROM STDIN (ON_ERROR ignore);
0
2
\N
x
\.
SELECT * FROM loaded;
SELECT to_json(timetz '01:02+03');
CREATE VIEW elements AS SELECT item, g FROM jsonb_array_elements('[1]') item, generate_series(1, 1) g (n);
SELECT pg_get_viewdef('elements');
-- A day's time takes that day's offset.
SET timezone = 'America/Los_Angeles';
SELECT timestamptz(date '2020-07-01', time '1:00'), timestamptz(date '2020-01-01', time '1:00');
RESET timezone;
-- Values that have no equality or order.
CREATE TABLE unordered (doc json, id int);
SELECT count(DISTINCT doc) FROM unordered;
SELECT count(*) OVER (PARTITION BY doc) FROM unordered;
SELECT DISTINCT ON (doc) id FROM unordered;
SELECT DISTINCT unordered FROM unordered;
SELECT greatest('10'::json, '9'::json);
CREATE DOMAIN present AS int NOT NULL;
SELECT * FROM json_to_record('{}') AS x(a present);
SELECT * FROM json_to_recordset('[{"a": 1}, {}]') AS x(a present);
SELECT to_regprocedure('nope');
SELECT unordered.length FROM unordered;
