-- The built-in functions that are written in SQL. COST holds each one's id.

CREATE FUNCTION pg_catalog.pg_options_to_table(options_array text[], OUT option_name text, OUT option_value text)
RETURNS SETOF record COST 2289 AS $$
    SELECT split_part(pair, '=', 1), substring(pair FROM '=(.*)') FROM pg_catalog.unnest($1) pair $$;

CREATE FUNCTION information_schema._pg_expandarray(anyarray, OUT x anyelement, OUT n int4) RETURNS SETOF record COST 13329 AS $$
    SELECT element, place::int4 FROM pg_catalog.unnest($1) WITH ORDINALITY elements (element, place) $$;

CREATE FUNCTION information_schema._pg_char_max_length(typid oid, typmod int4) RETURNS int4 COST 13333 AS $$
    SELECT CASE WHEN $2 < 0 THEN NULL WHEN $1 IN (1042, 1043) THEN $2 - 4 WHEN $1 IN (1560, 1562) THEN $2 END $$;

CREATE FUNCTION information_schema._pg_char_octet_length(typid oid, typmod int4) RETURNS int4 COST 13334 AS $$
    SELECT CASE WHEN $1 NOT IN (25, 1042, 1043) THEN NULL WHEN $2 < 0 THEN 1 << 30 ELSE 4 * ($2 - 4) END $$;

CREATE FUNCTION information_schema._pg_numeric_precision(typid oid, typmod int4) RETURNS int4 COST 13335 AS $$
    SELECT CASE WHEN $1 = 1700 AND $2 >= 0 THEN ($2 - 4) >> 16
        ELSE ('{16,32,64,24,53}'::int4[])[array_position('{21,23,20,700,701}'::oid[], $1)] END $$;

CREATE FUNCTION information_schema._pg_numeric_precision_radix(typid oid, typmod int4) RETURNS int4 COST 13336 AS $$
    SELECT CASE WHEN $1 = 1700 THEN 10 WHEN $1 IN (20, 21, 23, 700, 701) THEN 2 END $$;

CREATE FUNCTION information_schema._pg_numeric_scale(typid oid, typmod int4) RETURNS int4 COST 13337 AS $$
    SELECT CASE WHEN $1 = 1700 AND $2 >= 0 THEN ($2 - 4) % 65536 WHEN $1 IN (20, 21, 23) THEN 0 END $$;

CREATE FUNCTION information_schema._pg_datetime_precision(typid oid, typmod int4) RETURNS int4 COST 13338 AS $$
    SELECT CASE WHEN $1 = 1082 THEN 0 WHEN $1 IN (1083, 1114, 1184, 1186, 1266) THEN least($2 & 65535, 6) END $$;

CREATE FUNCTION information_schema._pg_interval_type(typid oid, mod int4) RETURNS text COST 13339 AS $$
    SELECT CASE $1 WHEN 1186 THEN upper(substring(format_type($1, $2) FROM ' (.*)')) END $$;

CREATE FUNCTION pg_catalog.pg_partition_ancestors(partitionid regclass, OUT relid regclass) RETURNS SETOF regclass COST 3425 AS $$
    SELECT $1 WHERE false $$;

CREATE FUNCTION pg_catalog.pg_my_temp_schema() RETURNS oid COST 2854 AS $$
    SELECT coalesce(pg_catalog.to_regnamespace('pg_temp')::oid, 0) $$;

CREATE FUNCTION pg_catalog.pg_relation_filenode(regclass) RETURNS oid COST 2999 AS $$
    SELECT nullif(relfilenode, 0) FROM pg_catalog.pg_class WHERE oid = $1 $$;

CREATE FUNCTION pg_catalog.pg_available_extensions(OUT name name, OUT default_version text, OUT comment text)
RETURNS SETOF record COST 3082 AS $$
    SELECT extname, extversion, NULL::text FROM pg_catalog.pg_extension $$;

CREATE FUNCTION pg_catalog.pg_describe_object(classid oid, objid oid, objsubid int4) RETURNS text COST 3537 AS $$
    SELECT CASE (SELECT relname FROM pg_catalog.pg_class WHERE oid = $1)
        WHEN 'pg_class' THEN (
            SELECT concat('column ' || a.attname || ' of ',
                CASE c.relkind WHEN 'i' THEN 'index' WHEN 'S' THEN 'sequence' WHEN 'v' THEN 'view'
                    WHEN 'm' THEN 'materialized view' WHEN 'c' THEN 'composite type' ELSE 'table' END, ' ', $2::regclass)
            FROM pg_catalog.pg_class c LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = $2 AND a.attnum = $3
            WHERE c.oid = $2 AND ($3 = 0 OR a.attnum IS NOT NULL))
        WHEN 'pg_attrdef' THEN (SELECT 'default value for ' || pg_catalog.pg_describe_object(1259, adrelid, adnum)
            FROM pg_catalog.pg_attrdef WHERE oid = $2)
        WHEN 'pg_constraint' THEN (
            SELECT concat('constraint ', conname, ' on ' || pg_catalog.pg_describe_object(1259, conrelid, 0))
            FROM pg_catalog.pg_constraint WHERE oid = $2)
        WHEN 'pg_trigger' THEN (SELECT concat('trigger ', tgname, ' on ', pg_catalog.pg_describe_object(1259, tgrelid, 0))
            FROM pg_catalog.pg_trigger WHERE oid = $2)
        WHEN 'pg_rewrite' THEN 'rule _RETURN on ' || pg_catalog.pg_describe_object(1259, $2, 0)
        WHEN 'pg_proc' THEN (SELECT 'function ' || $2::regprocedure FROM pg_catalog.pg_proc WHERE oid = $2)
        WHEN 'pg_type' THEN (SELECT 'type ' || $2::regtype FROM pg_catalog.pg_type WHERE oid = $2)
        WHEN 'pg_collation' THEN (SELECT 'collation ' || $2::regcollation FROM pg_catalog.pg_collation WHERE oid = $2)
        WHEN 'pg_cast' THEN (SELECT concat('cast from ', castsource::regtype, ' to ', casttarget::regtype)
            FROM pg_catalog.pg_cast WHERE oid = $2)
        WHEN 'pg_namespace' THEN (SELECT 'schema ' || nspname FROM pg_catalog.pg_namespace WHERE oid = $2)
        WHEN 'pg_language' THEN (SELECT 'language ' || lanname FROM pg_catalog.pg_language WHERE oid = $2)
        WHEN 'pg_extension' THEN (SELECT 'extension ' || extname FROM pg_catalog.pg_extension WHERE oid = $2)
        WHEN 'pg_authid' THEN (SELECT 'role ' || rolname FROM pg_catalog.pg_roles WHERE oid = $2)
        WHEN 'pg_database' THEN (SELECT 'database ' || datname FROM pg_catalog.pg_database WHERE oid = $2)
        WHEN 'pg_tablespace' THEN (SELECT 'tablespace ' || spcname FROM pg_catalog.pg_tablespace WHERE oid = $2)
        WHEN 'pg_default_acl' THEN (
            SELECT concat('default privileges on new ',
                CASE defaclobjtype WHEN 'r' THEN 'relations' WHEN 'S' THEN 'sequences' WHEN 'f' THEN 'functions'
                    WHEN 'T' THEN 'types' ELSE 'schemas' END,
                ' belonging to role ', pg_get_userbyid(defaclrole),
                ' in ' || pg_catalog.pg_describe_object(2615, defaclnamespace, 0))
            FROM pg_catalog.pg_default_acl WHERE oid = $2)
        END $$;

CREATE FUNCTION pg_catalog.row_security_active(regclass) RETURNS bool COST 3298 AS $$
    SELECT false WHERE $1 IS NOT NULL $$;
