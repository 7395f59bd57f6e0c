CREATE ROLE g_owner;
CREATE ROLE g_first;
CREATE ROLE "g second";
GRANT CREATE ON SCHEMA public TO g_owner;
CREATE VIEW acls AS SELECT relname, relacl FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relname <> 'acls';
GRANT SELECT ON acls TO PUBLIC;
SET ROLE g_owner;
CREATE TABLE t (a int, b serial);
SELECT * FROM acls ORDER BY 1;
\set VERBOSITY default

-- Grant options form a tree under the owner.
GRANT SELECT, UPDATE ON t TO g_first WITH GRANT OPTION;
GRANT SELECT ON t TO PUBLIC WITH GRANT OPTION;
GRANT USAGE ON t TO g_first;
GRANT EXECUTE ON t TO g_first;
GRANT everything ON t TO g_first;
GRANT DELETE (a) ON t TO g_first;
GRANT SELECT (c) ON t TO g_first;
GRANT SELECT ON t TO nobody;
SET ROLE g_first;
GRANT SELECT, DELETE ON t TO "g second" WITH GRANT OPTION;
GRANT INSERT ON t TO "g second";
GRANT UPDATE (a) ON t TO "g second";
SET ROLE "g second";
GRANT SELECT ON t TO g_first WITH GRANT OPTION;
SET ROLE g_owner;
SELECT * FROM acls ORDER BY 1;
SELECT attname, attacl FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY 1;
SELECT has_table_privilege('g second', 't', 'select with grant option'), has_table_privilege('g second', 't', 'UPDATE, DELETE'),
    has_any_column_privilege('g second', 't', 'UPDATE'), has_column_privilege('g second', 't', 'b', 'UPDATE'),
    has_column_privilege('g second', 't', 1::int2, 'UPDATE'), has_column_privilege('t', 9::int2, 'SELECT'),
    has_table_privilege('public', 't', 'SELECT'), has_table_privilege(0, 'SELECT'), has_sequence_privilege('t_b_seq', 'USAGE'),
    has_schema_privilege('g_first', 'public', 'CREATE'), has_language_privilege('sql', 'USAGE'),
    has_function_privilege('abs(int)', 'EXECUTE'), has_type_privilege('int', 'USAGE');
SELECT has_table_privilege('t', 'USAGE');
SELECT has_sequence_privilege('t', 'USAGE');
REVOKE GRANT OPTION FOR SELECT ON t FROM g_first;
REVOKE GRANT OPTION FOR SELECT ON t FROM g_first CASCADE;
SELECT * FROM acls ORDER BY 1;

-- Default privileges.
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO g_first;
ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT INSERT ON TABLES TO PUBLIC;
ALTER DEFAULT PRIVILEGES GRANT USAGE ON SEQUENCES TO g_first;
ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
ALTER DEFAULT PRIVILEGES FOR ROLE g_first GRANT SELECT ON TABLES TO g_owner;
CREATE TABLE u (a serial);
CREATE FUNCTION f() RETURNS int LANGUAGE sql RETURN 1;
SELECT * FROM acls ORDER BY 1;
SELECT has_function_privilege('g_first', 'f()', 'EXECUTE');
ALTER DEFAULT PRIVILEGES REVOKE USAGE ON SEQUENCES FROM g_first;
SELECT defaclnamespace, defaclobjtype, defaclacl FROM pg_default_acl ORDER BY 1, 2;

-- A change of owner rewrites the privileges.
ALTER TABLE u OWNER TO g_first;
RESET ROLE;
ALTER SEQUENCE u_a_seq OWNER TO g_first;
ALTER TABLE u OWNER TO g_first;
SELECT * FROM acls WHERE relname LIKE 'u%' ORDER BY 1;
DROP ROLE "g second";
\set VERBOSITY sqlstate
DROP ROLE g_owner;
BEGIN;
REASSIGN OWNED BY g_owner TO "g second";
SELECT tablename, tableowner FROM pg_tables WHERE schemaname = 'public' ORDER BY 1;
ROLLBACK;
SET ROLE g_first;
REASSIGN OWNED BY g_owner TO g_first;
DROP OWNED BY g_owner;
RESET ROLE;
DROP OWNED BY g_first;
SELECT * FROM acls ORDER BY 1;
DROP OWNED BY g_owner, "g second";
SELECT count(*) FROM pg_default_acl;

-- The type.
SELECT acldefault('r', 10), acldefault('f', 10), acldefault('n', 10), acldefault('c', 10);
SELECT '"g second"=r*w/g_first'::aclitem, makeaclitem(0, 10, 'select, insert', false), acldefault('d', 10) @> '=c/postgres'::aclitem;
SELECT * FROM aclexplode('{=U/postgres,postgres=U*C/postgres}');
SELECT 'nobody=r/postgres'::aclitem;
SELECT 'postgres=z/postgres'::aclitem;
DROP ROLE g_owner, g_first, "g second";
