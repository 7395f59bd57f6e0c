-- Lookups of every form, under updates, deletes and rollbacks
CREATE TABLE h (id int, big bigint, word text, amount numeric, code char(4), f float8);
INSERT INTO h SELECT i, i % 100, 'word ' || i, i / 4.0, i % 10, i % 3 FROM generate_series(1, 6000) AS i;
INSERT INTO h VALUES (NULL, NULL, NULL, NULL, NULL, '-0');
CREATE INDEX h_id ON h USING hash (id);
CREATE INDEX h_big ON h USING hash (big) WITH (fillfactor = 50);
CREATE INDEX h_word ON h USING hash (upper(word));
CREATE INDEX h_amount ON h USING hash (amount numeric_ops) WHERE id < 100;
CREATE INDEX h_code ON h USING hash (code);
CREATE INDEX h_f ON h USING hash (f);
SET enable_seqscan = off;
SELECT word FROM h WHERE id = 4321;
SELECT word FROM h WHERE id = 4321::bigint AND id = 4321.0;
SELECT word FROM h WHERE id = 10000000000;
SELECT id FROM h WHERE id IN (7, 5999, 7, 7000, NULL) ORDER BY id DESC;
SELECT id FROM h WHERE id IN (7, 8, 9) AND id > 7 ORDER BY id;
SELECT id FROM h WHERE id = 3 OR upper(word) = 'WORD 77' ORDER BY id;
SELECT count(*), sum(id) FROM h WHERE big = 42;
SELECT id, amount FROM h WHERE amount = 2.5 AND id < 100;
SELECT count(*) FROM h WHERE code = '7 ';
SELECT count(*), count(*) FILTER (WHERE f::text = '-0') FROM h WHERE f = 0;
SELECT count(*) FROM h WHERE id IS NULL;
SELECT id FROM h WHERE id < 4 ORDER BY id;
SELECT min(id), max(id) FROM h;
SELECT id FROM h ORDER BY id LIMIT 2;
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SELECT count(*), sum(big) FROM generate_series(-5, 7000) AS i JOIN h ON id = i;
SELECT count(*), sum(id) FROM generate_series(90, 110) AS i JOIN h ON big = i;
SELECT count(*) FROM generate_series(90, 110) AS i WHERE EXISTS (SELECT FROM h WHERE big = i);
BEGIN;
UPDATE h SET id = id + 10000 WHERE big < 20;
SAVEPOINT s;
DELETE FROM h WHERE big = 5;
SELECT count(*) FROM generate_series(10000, 16000) AS i JOIN h ON id = i;
ROLLBACK TO s;
SELECT count(*) FROM generate_series(10000, 16000) AS i JOIN h ON id = i;
ROLLBACK;
INSERT INTO h (id, big) SELECT i, 42 FROM generate_series(6001, 12000) AS i;
DELETE FROM h WHERE id % 3 = 0;
VACUUM h;
SELECT count(*), sum(big) FROM generate_series(1, 16000) AS i JOIN h ON id = i;
SELECT count(*) FROM h WHERE big = 42;

-- Long values
CREATE TABLE long (t text);
CREATE INDEX ON long USING hash (t);
INSERT INTO long SELECT repeat(md5(i::text), 20 * i) FROM generate_series(1, 20) AS i;
SELECT count(*) FROM generate_series(1, 30) AS i JOIN long ON t = repeat(md5(i::text), 20 * i);

-- The method outlasts copies and rewrites
CREATE TABLE copied (LIKE long INCLUDING INDEXES);
ALTER TABLE h ALTER id TYPE bigint;
REINDEX INDEX h_big;
TRUNCATE long;
SELECT word FROM h WHERE id = 4321;
SELECT indexdef FROM pg_indexes WHERE indexname IN ('h_id', 'h_big', 'copied_t_idx') ORDER BY 1;

\set VERBOSITY default
CREATE INDEX ON h USING hash (id DESC);
CREATE INDEX ON h USING hash (id NULLS FIRST);
CREATE INDEX ON h USING hash (id) INCLUDE (big);
CREATE INDEX ON h USING hash (id) WITH (deduplicate_items = on);
CREATE INDEX ON h USING hash (id) WITH (fillfactor = 9);
CLUSTER h USING h_id;
