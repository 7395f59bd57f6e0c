-- Attributes, and who may hand them out.
CREATE ROLE r_admin CREATEROLE CREATEDB CONNECTION LIMIT 5 VALID UNTIL '2100-01-01';
CREATE USER r_plain NOINHERIT PASSWORD 'secret';
CREATE ROLE r_super SUPERUSER;
CREATE ROLE r_plain;
CREATE ROLE pg_mine;
CREATE ROLE r_bad CONNECTION LIMIT -2;
SELECT rolname, rolsuper, rolinherit, rolcreaterole, rolcreatedb, rolcanlogin, rolconnlimit, rolpassword, rolvaliduntil
    FROM pg_roles WHERE rolname LIKE 'r\_%' ORDER BY 1;
SELECT usename, left(passwd, 13) FROM pg_shadow WHERE usename = 'r_plain';
SET SESSION AUTHORIZATION r_plain;
SELECT session_user, current_user, current_setting('is_superuser');
SELECT rolpassword FROM pg_authid;
SELECT passwd FROM pg_shadow;
CREATE ROLE r_other;
CREATE DATABASE r_other;
ALTER ROLE r_plain PASSWORD 'changed';
ALTER ROLE r_plain SUPERUSER;
ALTER ROLE r_plain CONNECTION LIMIT 9;
ALTER ROLE r_admin PASSWORD 'stolen';
ALTER ROLE r_admin RENAME TO r_mine;
DROP ROLE r_admin;
GRANT r_admin TO r_plain;
SET ROLE r_admin;
SET SESSION AUTHORIZATION r_admin;
\set VERBOSITY default
CREATE ROLE r_made SUPERUSER;
CREATE ROLE r_made REPLICATION;
CREATE ROLE r_made BYPASSRLS;
CREATE ROLE r_made CREATEDB;
ALTER ROLE r_made LOGIN;
ALTER ROLE r_made REPLICATION;
ALTER ROLE r_plain LOGIN;
ALTER ROLE r_super PASSWORD NULL;
DROP ROLE r_super;
DROP ROLE r_admin;
GRANT r_super TO r_made;
GRANT pg_read_server_files TO r_made;
SET ROLE r_made;
ALTER ROLE r_made RENAME TO r_group;

-- Membership.
GRANT r_group TO r_plain WITH ADMIN OPTION;
GRANT r_group TO r_plain;
RESET SESSION AUTHORIZATION;
CREATE ROLE r_member;
GRANT r_plain TO r_group;
GRANT pg_database_owner TO r_plain;
SET ROLE r_plain;
GRANT r_group TO r_member WITH SET FALSE;
GRANT r_group TO r_plain WITH ADMIN TRUE;
RESET ROLE;
SELECT pg_get_userbyid(roleid), pg_get_userbyid(member), pg_get_userbyid(grantor), admin_option, inherit_option, set_option
    FROM pg_auth_members WHERE pg_get_userbyid(roleid) = 'r_group' ORDER BY 2;
SELECT m, pg_has_role(m, 'r_group', 'MEMBER'), pg_has_role(m, 'r_group', 'USAGE'), pg_has_role(m, 'r_group', 'SET'),
    pg_has_role(m, 'r_group', 'MEMBER WITH ADMIN OPTION')
    FROM unnest('{r_admin,r_plain,r_member,r_super}'::name[]) m ORDER BY 1;
DROP ROLE r_plain;
REVOKE r_group FROM r_plain;
REVOKE ADMIN OPTION FOR r_group FROM r_plain GRANTED BY r_admin;
REVOKE ADMIN OPTION FOR r_group FROM r_plain GRANTED BY r_admin CASCADE;
SELECT pg_has_role('r_member', 'r_group', 'MEMBER'), pg_has_role('r_plain', 'r_group', 'MEMBER');
\set VERBOSITY sqlstate

-- The role is a setting, which rolls back.
SET SESSION AUTHORIZATION r_plain;
BEGIN;
SET LOCAL ROLE r_group;
SELECT session_user, current_user;
COMMIT;
BEGIN;
SET ROLE r_group;
ROLLBACK;
SELECT current_user, set_config('role', 'r_group', false);
RESET ALL;
SELECT current_user;
DISCARD ALL;
SELECT session_user, current_user;

-- Settings and the server.
SET ROLE r_plain;
SET log_statement = 'all';
SELECT set_config('session_replication_role', 'replica', false);
SHOW data_directory;
SELECT count(*) FROM pg_settings WHERE name = 'data_directory';
ALTER SYSTEM SET work_mem = '1MB';
SELECT pg_reload_conf();
CHECKPOINT;
ALTER ROLE r_plain SET log_statement = 'none';
ALTER ROLE r_admin SET work_mem = '1MB';
ALTER ROLE r_plain SET work_mem = 'much';
ALTER ROLE r_plain SET work_mem = '2MB';
ALTER ROLE r_plain SET search_path = a, "B";
RESET ROLE;
ALTER ROLE r_plain SET log_statement = 'ddl';
SELECT rolconfig FROM pg_roles WHERE rolname = 'r_plain';
GRANT pg_checkpoint, pg_read_all_settings TO r_plain WITH INHERIT TRUE;
SET ROLE r_plain;
ALTER ROLE r_plain RESET ALL;
CHECKPOINT;
SELECT current_setting('data_directory') <> '';
RESET ROLE;
SELECT setconfig FROM pg_db_role_setting WHERE pg_get_userbyid(setrole) = 'r_plain';

-- Databases.
CREATE DATABASE r_base OWNER r_admin CONNECTION LIMIT 3;
SET ROLE r_plain;
ALTER DATABASE r_base SET work_mem = '1MB';
ALTER DATABASE r_base RENAME TO r_taken;
ALTER DATABASE r_base OWNER TO r_plain;
DROP DATABASE r_base;
SET ROLE r_admin;
REVOKE CONNECT ON DATABASE r_base FROM PUBLIC;
ALTER DATABASE r_base RENAME TO r_named;
ALTER DATABASE r_named IS_TEMPLATE true;
DROP DATABASE r_named;
ALTER DATABASE r_named IS_TEMPLATE false;
SELECT has_database_privilege('r_plain', 'r_named', 'CONNECT'), has_database_privilege('r_plain', 'r_named', 'TEMP');
RESET ROLE;
DROP ROLE r_admin;
DROP DATABASE r_named;
DROP ROLE r_admin, r_plain, r_super, r_group, r_member;
DROP ROLE IF EXISTS r_admin;
DROP ROLE pg_monitor;
