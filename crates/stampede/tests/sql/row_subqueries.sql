-- A written row compared with a subquery's row.
CREATE TABLE steps (day int, rank int, label text COLLATE "en-x-icu", price numeric(6, 2), PRIMARY KEY (day, rank));
INSERT INTO steps SELECT i / 100, i % 100, chr(97 + i % 26), i / 4.0 FROM generate_series(0, 2999) AS i;
ANALYZE steps;
CREATE SEQUENCE calls;

-- It runs once, however many rows it is compared with.
SELECT day, rank FROM steps WHERE (day, rank) = (SELECT nextval('calls')::int, 0);
SELECT count(*) FILTER (WHERE (day, rank) < (SELECT nextval('calls')::int, 5)) FROM steps;
SELECT count(*) FROM steps WHERE day = 0 OR (day, rank) >= (SELECT nextval('calls')::int + 26, 90);
SELECT currval('calls');
DELETE FROM steps WHERE (day, rank) =
    (SELECT day, rank FROM steps WHERE price IN (0, 749.75) ORDER BY day LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING day, rank;
UPDATE steps SET label = 'Z' WHERE (day, rank) =
    (SELECT day, rank FROM steps WHERE label = 'b' ORDER BY day, rank LIMIT 1 FOR UPDATE) RETURNING day, rank;

-- The next page after a row.
SELECT day, rank FROM steps WHERE (day, rank) > (SELECT day, rank FROM steps WHERE price = 49.5) ORDER BY day, rank LIMIT 3;
SELECT count(*) FROM steps AS a LEFT JOIN steps AS b ON (b.day, b.rank) = (SELECT 3, 4) AND a.day = b.day WHERE b.day IS NULL;
SELECT count(*) FROM steps WHERE (day, price) <> (SELECT day, price FROM steps WHERE rank = 7 AND day = 1);

-- No row, NULLs, too many rows, and the wrong number of columns.
SELECT (1, 2) = (SELECT 1, 2 WHERE false), (1, 2) <> (SELECT 1, 2 WHERE false), (1, 2) < (SELECT 1, 2 WHERE false);
SELECT (1, 2) = (SELECT 2, NULL::int), (1, 2) = (SELECT 1, NULL::int), (1, 2) < (SELECT 2, NULL::int), ROW(1) = (SELECT 1);
SELECT count(*) FROM steps WHERE (day, rank) = (SELECT day, rank FROM steps);
SELECT (1, 2) = (SELECT 1, 2, 3);

-- A field keeps its collation and its type.
SELECT ('a', 0) < (SELECT label, day FROM steps WHERE price = 0.25), ('a', 0) < (SELECT 'Z' COLLATE "C", 0);
SELECT (0.250, 0::bigint) = (SELECT price, day FROM steps WHERE price = 0.25), (ROW(1, 'x'::text), 2) = (SELECT ROW(1, 'x'::text), 2);

-- It may read the outer row.
SELECT count(*) FROM steps AS a WHERE (rank, price) = (SELECT max(rank), max(price) FROM steps WHERE day = a.day);
SELECT day, (day, 1) = (SELECT day, 1 WHERE day > 0) FROM steps WHERE rank = 5 AND day < 2 ORDER BY day;
WITH last AS MATERIALIZED (SELECT 2 AS day) SELECT price FROM steps WHERE (day, rank) = (SELECT day, 9 FROM last);
CREATE VIEW early AS SELECT day, rank FROM steps WHERE (day, rank) <= (SELECT 0, 2);
SELECT * FROM early ORDER BY rank;

-- An array of a domain over arrays has one dimension.
CREATE DOMAIN numbers AS int[];
SELECT pg_typeof(ARRAY(SELECT ARRAY[1]::numbers)), ARRAY(SELECT ARRAY[1, 2]::numbers UNION ALL SELECT ARRAY[3]::numbers);
