CREATE ROLE b_user;
CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, n int);
CREATE TABLE counted (id serial);
CREATE VIEW v AS SELECT * FROM t;
GRANT INSERT, UPDATE ON t, v, counted TO b_user;
GRANT CREATE ON SCHEMA public TO b_user;

-- An identity column draws for whoever writes it. Nothing else does.
SET ROLE b_user;
INSERT INTO t (n) VALUES (1);
INSERT INTO v (n) VALUES (2);
COPY t (n) FROM STDIN;
3
\.
UPDATE t SET id = DEFAULT;
INSERT INTO counted DEFAULT VALUES;
SELECT nextval('t_id_seq');
INSERT INTO t (n) VALUES (nextval('t_id_seq'));
CREATE TABLE own (a bigint DEFAULT nextval('t_id_seq'));
INSERT INTO own DEFAULT VALUES;
RESET ROLE;
SELECT * FROM t ORDER BY n;

-- Some functions need a grant.
SELECT proname, proacl FROM pg_proc WHERE proname IN ('pg_reload_conf', 'pg_stat_reset', 'pg_sleep') ORDER BY 1;
SET ROLE b_user;
SELECT pg_reload_conf();
SELECT pg_stat_reset();
SELECT pg_backup_start('label');
SELECT pg_switch_wal() WHERE false;
GRANT EXECUTE ON FUNCTION pg_reload_conf() TO b_user;
CREATE VIEW reloading AS SELECT pg_reload_conf();
TABLE reloading;
SELECT pg_get_viewdef('reloading');
RESET ROLE;
GRANT EXECUTE ON FUNCTION pg_reload_conf, pg_catalog.pg_backup_start(label text, fast boolean), pg_backup_stop TO b_user;
GRANT EXECUTE ON FUNCTION pg_reload_conf(int) TO b_user;
GRANT EXECUTE ON FUNCTION abs TO b_user;
SELECT has_function_privilege('b_user', f, 'EXECUTE')
FROM unnest('{pg_reload_conf(),pg_switch_wal(),"pg_backup_start(text,bool)",now()}'::text[]) f;
SET ROLE b_user;
TABLE reloading;
SELECT pg_backup_stop();
RESET ROLE;

-- Any other can be taken away.
SET ROLE b_user;
PREPARE sleeping AS SELECT pg_sleep(0);
EXECUTE sleeping;
CREATE TABLE defaulted (a text DEFAULT pg_sleep(0)::text);
RESET ROLE;
REVOKE EXECUTE ON FUNCTION pg_sleep(float8), repeat, concat("any") FROM PUBLIC;
SELECT proacl FROM pg_proc WHERE proname = 'pg_sleep';
SET ROLE b_user;
EXECUTE sleeping;
INSERT INTO defaulted DEFAULT VALUES;
SELECT repeat('a', 2);
SELECT concat(VARIADIC '{a}'::text[]);
DO 'BEGIN PERFORM pg_sleep(0); END';
RESET ROLE;

SELECT classid::regclass::text, objsubid, deptype, count(*) FROM pg_shdepend WHERE refobjid = 'b_user'::regrole
GROUP BY 1, 2, 3 ORDER BY 1, 2, 3;
DROP ROLE b_user;
DROP OWNED BY b_user;
DROP ROLE b_user;
