-- plain only
\set VERBOSITY default
CREATE TABLESPACE near LOCATION '';
CREATE TABLESPACE near LOCATION 'relative';
CREATE TABLESPACE near LOCATION '/no/such/directory/';
CREATE TABLESPACE near LOCATION '/it''s';
SET allow_in_place_tablespaces = on;
CREATE TABLESPACE pg_near LOCATION '';
CREATE TABLESPACE near LOCATION '' WITH (colour = 1);
BEGIN;
CREATE TABLESPACE near LOCATION '';
ROLLBACK;
CREATE ROLE space_keeper;
CREATE ROLE space_guest;
GRANT CREATE ON SCHEMA public TO space_guest;
CREATE TABLESPACE near LOCATION '' WITH (random_page_cost = 1.5);
CREATE TABLESPACE near LOCATION '';
CREATE TABLESPACE distant OWNER space_keeper LOCATION '';
ALTER TABLESPACE distant RENAME TO near;
ALTER TABLESPACE distant RENAME TO far;
ALTER TABLESPACE far SET (seq_page_cost = 2, effective_io_concurrency = 4);
ALTER TABLESPACE far RESET (seq_page_cost);
COMMENT ON TABLESPACE far IS 'slow disks';
GRANT USAGE ON TABLESPACE far TO space_guest;
GRANT CREATE ON TABLESPACE far TO space_guest;
CREATE VIEW spaces AS SELECT spcname, spcowner::regrole::text = 'space_keeper' AS is_kept, spcacl, spcoptions,
    shobj_description(oid, 'pg_tablespace') AS note, pg_tablespace_location(oid) = 'pg_tblspc/' || oid AS is_in_place
FROM pg_tablespace WHERE spcname IN ('near', 'far', 'pg_default', 'pg_global') ORDER BY 1;
TABLE spaces;
DROP ROLE space_keeper;
SELECT has_tablespace_privilege('space_guest', 'far', 'create'), has_tablespace_privilege('space_guest', 'near', 'create');

-- Where relations start.
CREATE VIEW places AS SELECT relname, spcname FROM pg_class c LEFT JOIN pg_tablespace s ON s.oid = reltablespace
WHERE relnamespace IN ('public'::regnamespace, pg_my_temp_schema()) AND relkind <> 'v' ORDER BY 1;
CREATE TABLE t (id serial PRIMARY KEY USING INDEX TABLESPACE far, v text UNIQUE) TABLESPACE near;
INSERT INTO t (v) SELECT md5(i::text) FROM generate_series(1, 3000) AS i;
CREATE INDEX t_hash ON t USING hash (v) TABLESPACE near;
CREATE MATERIALIZED VIEW m TABLESPACE far AS SELECT id FROM t;
CREATE MATERIALIZED VIEW unfilled AS SELECT id FROM t WITH NO DATA;
CREATE TABLE copied (LIKE t INCLUDING INDEXES);
CREATE TABLE bad () TABLESPACE pg_global;
SET default_tablespace = nowhere;
SET temp_tablespaces = near, nowhere;
SET default_tablespace = far;
SET temp_tablespaces = near;
CREATE TABLE by_default (id serial PRIMARY KEY);
CREATE TABLE by_name TABLESPACE pg_default AS SELECT 1 AS one;
CREATE TEMP TABLE passing (id int PRIMARY KEY);
RESET default_tablespace;
TABLE places;
SELECT indexname, tablespace FROM pg_indexes WHERE tablename = 't' ORDER BY 1;
SELECT tablespace FROM pg_tables WHERE tablename IN ('t', 'pg_database') ORDER BY 1;
SELECT pg_tablespace_size('near') >= pg_relation_size('t');
SELECT pg_tablespace_size('nowhere');

-- Rewrites leave them there.
TRUNCATE by_default;
ALTER TABLE t ALTER v TYPE varchar(40);
ALTER TABLE by_default ALTER id TYPE bigint;
VACUUM FULL t;
REINDEX TABLE t;
REFRESH MATERIALIZED VIEW m;
TABLE places;

-- Moves.
BEGIN;
DELETE FROM t WHERE id > 10;
ALTER TABLE t SET TABLESPACE far;
SELECT count(*) FROM t;
ROLLBACK;
ALTER TABLE t ADD n int DEFAULT 2, SET TABLESPACE pg_default;
ALTER INDEX t_pkey SET TABLESPACE near;
ALTER MATERIALIZED VIEW unfilled SET TABLESPACE near;
REINDEX (TABLESPACE far) INDEX t_hash;
REINDEX (TABLESPACE near, CONCURRENTLY) INDEX t_v_key;
INSERT INTO passing VALUES (1);
ALTER TABLE passing SET TABLESPACE far;
TABLE passing;
TABLE places;
SELECT count(*), sum(n), (SELECT id FROM t WHERE v = md5('7')), (SELECT v FROM t WHERE id = 8) FROM t;

-- Privileges.
SET ROLE space_guest;
CREATE TABLESPACE own LOCATION '';
CREATE TABLE guest () TABLESPACE near;
CREATE TABLE guest () TABLESPACE far;
ALTER TABLE guest SET TABLESPACE near;
SET temp_tablespaces = near;
SELECT pg_tablespace_size('near');
ALTER TABLESPACE far RENAME TO mine;
DROP TABLESPACE far;
ALTER TABLE ALL IN TABLESPACE far SET TABLESPACE pg_default;
RESET ROLE;
ALTER TABLE ALL IN TABLESPACE far OWNED BY space_guest SET TABLESPACE near NOWAIT;
SELECT * FROM places WHERE relname IN ('guest', 'by_default');
ALTER TABLESPACE far OWNER TO space_guest;
SELECT spcacl FROM spaces WHERE spcname = 'far';

-- Emptying and dropping.
CREATE DATABASE lodger TABLESPACE near;
SELECT spcname FROM pg_database JOIN pg_tablespace s ON s.oid = dattablespace WHERE datname = 'lodger';
DROP TABLE passing;
DROP TABLESPACE far;
ALTER TABLE ALL IN TABLESPACE far SET TABLESPACE pg_global;
ALTER TABLE ALL IN TABLESPACE far SET TABLESPACE pg_default;
ALTER TABLE ALL IN TABLESPACE far SET TABLESPACE pg_default;
ALTER INDEX ALL IN TABLESPACE far SET TABLESPACE pg_default;
ALTER MATERIALIZED VIEW ALL IN TABLESPACE far SET TABLESPACE pg_default;
DROP TABLESPACE far;
DROP TABLESPACE far;
DROP TABLESPACE IF EXISTS far;
DROP TABLESPACE pg_default;
SELECT count(*) FROM m;
DROP MATERIALIZED VIEW m, unfilled;
DROP TABLE t, copied, guest;
DROP TABLESPACE near;
DROP DATABASE lodger;
DROP TABLESPACE near;
CREATE TEMP TABLE homeless ();
TABLE places;
TABLE spaces;
DROP OWNED BY space_guest;
DROP ROLE space_keeper, space_guest;
