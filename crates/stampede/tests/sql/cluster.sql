\set VERBOSITY default
CREATE TABLE c (id int PRIMARY KEY, gone int, name text, score int);
INSERT INTO c SELECT i, i, md5(i::text), nullif(i * 7 % 11, 0) FROM generate_series(1, 3000) AS i;
ALTER TABLE c DROP gone, ADD extra text DEFAULT 'old';
UPDATE c SET extra = repeat(name, 500) WHERE id % 500 = 0;
DELETE FROM c WHERE id % 7 = 0;
CREATE INDEX c_score ON c (score DESC, id);
CREATE INDEX c_reversed ON c (reverse(name));
CREATE INDEX c_partial ON c (id) WHERE score > 3;
CREATE VIEW clustered AS
    SELECT indexrelid::regclass FROM pg_index WHERE indisclustered AND indrelid = 'c'::regclass;
CREATE VIEW stored_order AS SELECT md5(string_agg(id || extra, ',')) FROM (SELECT * FROM c OFFSET 0) AS rows;

CLUSTER c;
CLUSTER c USING c_score;
SELECT id, score, extra FROM c LIMIT 3;
TABLE stored_order;
TABLE clustered;
CLUSTER c_reversed ON c;
TABLE stored_order;
TABLE clustered;
INSERT INTO c VALUES (1);

-- The choice of index, and a rewrite, go with their transaction
BEGIN;
INSERT INTO c VALUES (0, 'new', 5);
CLUSTER c USING c_pkey;
SELECT id, extra FROM c LIMIT 2;
SAVEPOINT s;
CLUSTER c USING c_score;
ROLLBACK TO s;
UPDATE c SET score = 100 WHERE id = 2;
SELECT id FROM c WHERE score = 100;
CLUSTER;
ROLLBACK;
TABLE stored_order;
ALTER TABLE c CLUSTER ON c_pkey;
REINDEX TABLE c;
CLUSTER;
TABLE stored_order;
ALTER TABLE c SET WITHOUT CLUSTER;
TABLE clustered;

CREATE TEMP TABLE other (a int UNIQUE);
CLUSTER other USING other_a_key;
INSERT INTO other VALUES (2), (1);
CLUSTER other;
TABLE other;
CLUSTER c USING c_partial;
CLUSTER c USING nothing;
CLUSTER c USING clustered;
CLUSTER clustered;
CLUSTER (FAST) c;
CREATE TABLE nothing_in_it ();
CREATE TABLE neighbour (a int UNIQUE);
ALTER TABLE c CLUSTER ON neighbour_a_key;

-- VACUUM FULL gives the room of deleted rows back
CREATE TABLE size AS SELECT pg_relation_size('c') AS bytes;
DELETE FROM c WHERE id > 100;
VACUUM FULL c;
SELECT pg_relation_size('c') * 5 < bytes AS is_smaller FROM size;
INSERT INTO nothing_in_it DEFAULT VALUES;
VACUUM (FULL, ANALYZE) c, nothing_in_it, other;
TABLE stored_order;
SELECT count(*) FROM nothing_in_it;
BEGIN;
VACUUM FULL c;
ROLLBACK;

-- The concurrent statements
CREATE INDEX CONCURRENTLY c_name ON c (name);
CREATE INDEX CONCURRENTLY IF NOT EXISTS c_name ON c (name);
CREATE UNIQUE INDEX CONCURRENTLY ON other (a);
REINDEX INDEX CONCURRENTLY c_pkey;
REINDEX (CONCURRENTLY) TABLE c;
REINDEX TABLE CONCURRENTLY nothing_in_it;
REINDEX SCHEMA CONCURRENTLY public;
REINDEX SYSTEM CONCURRENTLY;
REINDEX TABLE clustered;
SELECT id FROM c WHERE name = md5('5');
DROP INDEX CONCURRENTLY c_name, c_score;
DROP INDEX CONCURRENTLY c_name CASCADE;
DROP INDEX CONCURRENTLY c_pkey;
DROP INDEX CONCURRENTLY c_name;
DROP INDEX CONCURRENTLY IF EXISTS c_name;
BEGIN;
CREATE INDEX CONCURRENTLY ON c (name);
ROLLBACK;
BEGIN;
REINDEX INDEX CONCURRENTLY c_pkey;
ROLLBACK;
BEGIN;
DROP INDEX CONCURRENTLY c_score;
ROLLBACK;
SELECT indexname FROM pg_indexes WHERE tablename = 'c' ORDER BY 1;

-- A rewrite fires no trigger and checks no row, and statistics outlast it
CREATE TABLE ruled (a int, b int GENERATED ALWAYS AS (a * 2) STORED);
INSERT INTO ruled VALUES (3), (-1), (NULL);
ALTER TABLE ruled ADD CHECK (a > 0) NOT VALID;
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''fired''; END';
CREATE TRIGGER refuse BEFORE INSERT ON ruled FOR EACH ROW EXECUTE FUNCTION refuse();
VACUUM FULL ANALYZE ruled;
SELECT reltuples FROM pg_class WHERE relname = 'ruled';
CREATE INDEX ruled_index ON ruled ((a + 1), a) INCLUDE (b);
CLUSTER ruled USING ruled_index;
TABLE ruled;
SELECT reltuples FROM pg_class WHERE relname = 'ruled';

ALTER INDEX ruled_index ALTER 1 SET STATISTICS 500;
ALTER INDEX ruled_index ALTER 2 SET STATISTICS 500;
ALTER INDEX ruled_index ALTER 3 SET STATISTICS 500;
ALTER INDEX ruled_index ALTER 4 SET STATISTICS 500;
ALTER TABLE ruled ALTER 1 SET STATISTICS 500;

-- These need MAINTAIN
SET ROLE pg_read_all_data;
CLUSTER ruled;
CLUSTER;
REINDEX INDEX ruled_index;
REINDEX TABLE ruled;
REINDEX SCHEMA public;
VACUUM FULL ruled;
SET ROLE pg_maintain;
CLUSTER ruled;
REINDEX INDEX CONCURRENTLY ruled_index;
VACUUM FULL ruled;
RESET ROLE;

-- A restore, then VACUUM FULL ANALYZE of the whole database, with workers for every table
SET min_parallel_table_scan_size = 0;
SET max_parallel_maintenance_workers = 4;
SELECT set_config('search_path', '', false);
CREATE FUNCTION public.folded(text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE AS 'SELECT lower($1)';
CREATE TABLE public.restored (id int NOT NULL, name text);
COPY public.restored FROM stdin;
1	One
2	\N
\.
INSERT INTO public.restored SELECT i, upper(md5(i::text)) FROM generate_series(3, 3000) AS i;
ALTER TABLE ONLY public.restored ADD CONSTRAINT restored_pkey PRIMARY KEY (id);
CREATE INDEX restored_folded ON public.restored USING hash (public.folded(name));
ALTER TABLE public.restored CLUSTER ON restored_pkey;
VACUUM FULL ANALYZE;
REINDEX DATABASE;
SELECT id FROM public.restored WHERE public.folded(name) IN ('one', md5('77')) ORDER BY id;
SELECT reltuples FROM pg_class WHERE relname = 'restored';
