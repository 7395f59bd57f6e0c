-- Makes a table of two million rows, builds an index on it in parallel, and uses it.
--
--     cargo run --release -- sql data -f examples/index.sql

SET client_min_messages = warning;
DROP TABLE IF EXISTS readings;
\timing on

\echo Loading two million rows
CREATE TABLE readings AS
SELECT i AS id, hashint8(i) AS value, md5(i::text) AS label
FROM generate_series(1, 2000000::bigint) AS i;

\echo
\echo Building the index
CREATE INDEX readings_by_value ON readings (value);

\echo
\echo Reading a range from it
EXPLAIN (COSTS OFF) SELECT * FROM readings WHERE value BETWEEN 0 AND 15000 ORDER BY value;
SELECT * FROM readings WHERE value BETWEEN 0 AND 15000 ORDER BY value;
