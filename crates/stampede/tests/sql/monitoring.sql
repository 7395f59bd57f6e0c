-- plain only
CREATE TABLE t (id serial PRIMARY KEY);
CREATE VIEW v AS TABLE t;
SELECT attrelid::regclass::text, attname, attnum, typname, attlen, attnotnull, attalign
FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
WHERE attrelid IN ('t'::regclass, 'v'::regclass, 't_pkey'::regclass, 't_id_seq'::regclass) ORDER BY 1, attnum;
SELECT relname FROM pg_statio_user_tables;
SELECT indexrelname FROM pg_statio_user_indexes;
SELECT relname FROM pg_statio_user_sequences;
SELECT (SELECT count(*) FROM pg_stat_bgwriter), (SELECT count(*) FROM pg_stat_checkpointer);
SELECT catcode, catdesc, barelabel, baredesc, count(*), md5(string_agg(word, ' ' ORDER BY word COLLATE "C"))
FROM pg_get_keywords() GROUP BY 1, 2, 3, 4 ORDER BY 1, 3;
SELECT * FROM pg_timezone_abbrevs WHERE abbrev IN ('CEST', 'EST', 'MSK', 'NPT', 'UTC') ORDER BY 1;
SELECT pg_column_size(1), pg_column_size(1::int8), pg_column_size('abc'::text), pg_column_size(NULL::int);

INSERT INTO t VALUES (1), (2);
SELECT pg_stat_force_next_flush();
SELECT n_tup_ins FROM pg_stat_user_tables;
SELECT pg_stat_reset_single_table_counters('t'::regclass);
SELECT n_tup_ins FROM pg_stat_user_tables;
INSERT INTO t VALUES (3);
SELECT pg_stat_force_next_flush();
SELECT pg_stat_reset();
SELECT n_tup_ins, stats_reset IS NOT NULL FROM pg_stat_user_tables, pg_stat_database WHERE datname = current_database();

CREATE FUNCTION deeper() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO t VALUES (new.id + 10 * pg_trigger_depth()); RETURN NULL; END';
CREATE TRIGGER deeper AFTER INSERT ON t FOR EACH ROW WHEN (pg_trigger_depth() < 2) EXECUTE FUNCTION deeper();
INSERT INTO t VALUES (100);
SELECT id, pg_trigger_depth() FROM t WHERE id >= 100 ORDER BY 1;

CREATE EXTENSION plpgsql;
CREATE EXTENSION IF NOT EXISTS plpgsql WITH SCHEMA pg_catalog;
CREATE EXTENSION nothing;
DROP EXTENSION IF EXISTS nothing CASCADE;
DROP EXTENSION nothing;
SELECT obj_description(oid, 'pg_extension') FROM pg_extension;
COMMENT ON EXTENSION plpgsql IS 'ours';
COMMENT ON EXTENSION nothing IS 'ours';
SELECT description FROM pg_description WHERE classoid = 'pg_extension'::regclass;
SELECT name, installed_version FROM pg_available_extensions WHERE name = 'plpgsql';

SELECT pg_describe_object(classid, objid, objsubid), pg_describe_object(refclassid, refobjid, refobjsubid)
FROM pg_depend WHERE refobjid = 't'::regclass AND deptype <> 'i' ORDER BY 1, 2;
SELECT pg_describe_object('pg_proc'::regclass, 'deeper'::regproc, 0), pg_describe_object('pg_class'::regclass, 0, 0);
SELECT column_name FROM information_schema.columns WHERE table_name = 't';

CREATE TABLE tuned (a text NOT NULL) WITH (fillfactor = 50, toast.autovacuum_enabled = false);
SELECT t.reloptions, o.reloptions FROM pg_class t LEFT JOIN pg_class o ON o.oid = t.reltoastrelid
WHERE t.relname = 'tuned';
CREATE TABLE alike (LIKE tuned);
SELECT conname FROM pg_constraint WHERE conrelid = 'alike'::regclass;
