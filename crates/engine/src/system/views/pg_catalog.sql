-- The listings in pg_catalog.

CREATE VIEW pg_tables WITH (oid = 12033) AS
SELECT n.nspname::name AS schemaname, c.relname::name AS tablename, pg_get_userbyid(c.relowner)::name AS tableowner,
    (SELECT s.spcname FROM pg_catalog.pg_tablespace s WHERE s.oid = c.reltablespace)::name AS tablespace,
    c.relhasindex::bool AS hasindexes, c.relhasrules::bool AS hasrules,
    c.relhastriggers::bool AS hastriggers, c.relrowsecurity::bool AS rowsecurity
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind = 'r';

CREATE VIEW pg_views WITH (oid = 12028) AS
SELECT n.nspname::name AS schemaname, c.relname::name AS viewname, pg_get_userbyid(c.relowner)::name AS viewowner,
    pg_get_viewdef(c.oid)::text AS definition
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind = 'v';

CREATE VIEW pg_matviews WITH (oid = 12038) AS
SELECT n.nspname::name AS schemaname, c.relname::name AS matviewname, pg_get_userbyid(c.relowner)::name AS matviewowner,
    (SELECT s.spcname FROM pg_catalog.pg_tablespace s WHERE s.oid = c.reltablespace)::name AS tablespace,
    c.relhasindex::bool AS hasindexes, c.relispopulated::bool AS ispopulated,
    pg_get_viewdef(c.oid)::text AS definition
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind = 'm';

CREATE VIEW pg_indexes WITH (oid = 12043) AS
SELECT n.nspname::name AS schemaname, t.relname::name AS tablename, c.relname::name AS indexname,
    (SELECT s.spcname FROM pg_catalog.pg_tablespace s WHERE s.oid = c.reltablespace)::name AS tablespace,
    pg_get_indexdef(i.indexrelid)::text AS indexdef
FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid
    JOIN pg_catalog.pg_class t ON t.oid = i.indrelid JOIN pg_catalog.pg_namespace n ON n.oid = t.relnamespace;

CREATE VIEW pg_sequences WITH (oid = 12048) AS
SELECT n.nspname::name AS schemaname, c.relname::name AS sequencename, pg_get_userbyid(c.relowner)::name AS sequenceowner,
    s.seqtypid::regtype AS data_type, s.seqstart::int8 AS start_value, s.seqmin::int8 AS min_value,
    s.seqmax::int8 AS max_value, s.seqincrement::int8 AS increment_by, s.seqcycle::bool AS cycle,
    s.seqcache::int8 AS cache_size, pg_sequence_last_value(c.oid)::int8 AS last_value
FROM pg_catalog.pg_sequence s JOIN pg_catalog.pg_class c ON c.oid = s.seqrelid
    JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace;

CREATE VIEW pg_available_extensions WITH (oid = 12081) AS
SELECT extname::name AS name, extversion::text AS default_version, extversion::text AS installed_version,
    obj_description(oid, 'pg_extension')::text AS comment
FROM pg_catalog.pg_extension;
