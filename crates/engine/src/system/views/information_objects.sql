-- The standard's descriptions of schemas, tables, columns, types and routines. Each shows only what the reader may use.

CREATE VIEW information_schema_catalog_name WITH (oid = 13348) AS
SELECT current_database()::name AS catalog_name;

-- Each type as the standard classes it. A domain is described by its base, which is then `base`.
CREATE VIEW _pg_types WITH (oid = 13340) AS
SELECT t.oid::oid AS oid, n.nspname::name AS nspname, t.typname::name AS name,
    (t.typtype = 'd')::bool AS is_domain, t.typnotnull::bool AS not_null, t.typtypmod::int4 AS modifier,
    b.oid::oid AS base, bn.nspname::name AS base_schema, b.typname::name AS base_name,
    CASE WHEN b.typelem <> 0 AND b.typlen = -1 THEN 'ARRAY' WHEN b.typnamespace <> 11 THEN 'USER-DEFINED'
        ELSE format_type(b.oid, NULL) END::varchar AS data_type
FROM pg_catalog.pg_type t JOIN pg_catalog.pg_namespace n ON n.oid = t.typnamespace
    JOIN pg_catalog.pg_type b ON b.oid = CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.oid END
    JOIN pg_catalog.pg_namespace bn ON bn.oid = b.typnamespace;

CREATE VIEW schemata WITH (oid = 13502) AS
SELECT current_database()::name AS catalog_name, n.nspname::name AS schema_name,
    pg_get_userbyid(n.nspowner)::name AS schema_owner, NULL::name AS default_character_set_catalog,
    NULL::name AS default_character_set_schema, NULL::name AS default_character_set_name,
    NULL::varchar AS sql_path
FROM pg_catalog.pg_namespace n WHERE pg_has_role(n.nspowner, 'USAGE') OR has_schema_privilege(n.oid, 'CREATE, USAGE');

CREATE VIEW tables WITH (oid = 13545) AS
SELECT current_database()::name AS table_catalog, n.nspname::name AS table_schema,
    c.relname::name AS table_name,
    CASE WHEN c.relpersistence = 't' THEN 'LOCAL TEMPORARY' WHEN c.relkind = 'r' THEN 'BASE TABLE' ELSE 'VIEW' END::varchar
        AS table_type,
    NULL::name AS self_referencing_column_name, NULL::varchar AS reference_generation,
    NULL::name AS user_defined_type_catalog, NULL::name AS user_defined_type_schema,
    NULL::name AS user_defined_type_name,
    CASE WHEN c.relkind = 'r' OR pg_relation_is_updatable(c.oid, false) & 8 = 8 THEN 'YES' ELSE 'NO' END::varchar(3) AS is_insertable_into,
    'NO'::varchar(3) AS is_typed, NULL::varchar AS commit_action
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'v') AND (pg_has_role(c.relowner, 'USAGE') OR has_any_column_privilege(c.oid, 'SELECT, INSERT, UPDATE, REFERENCES')
    OR has_table_privilege(c.oid, 'DELETE, TRUNCATE, TRIGGER'));

CREATE VIEW views WITH (oid = 13603) AS
SELECT current_database()::name AS table_catalog, n.nspname::name AS table_schema,
    c.relname::name AS table_name,
    CASE WHEN pg_has_role(c.relowner, 'USAGE') THEN pg_get_viewdef(c.oid) END::varchar AS view_definition,
    CASE WHEN 'check_option=cascaded' = ANY (c.reloptions) THEN 'CASCADED'
        WHEN 'check_option=local' = ANY (c.reloptions) THEN 'LOCAL' ELSE 'NONE' END::varchar AS check_option,
    CASE WHEN pg_relation_is_updatable(c.oid, false) & 20 = 20 THEN 'YES' ELSE 'NO' END::varchar(3) AS is_updatable,
    CASE WHEN pg_relation_is_updatable(c.oid, false) & 8 = 8 THEN 'YES' ELSE 'NO' END::varchar(3) AS is_insertable_into,
    CASE WHEN EXISTS (SELECT FROM pg_catalog.pg_trigger g WHERE g.tgrelid = c.oid AND g.tgtype & 81 = 81)
        THEN 'YES' ELSE 'NO' END::varchar(3) AS is_trigger_updatable,
    CASE WHEN EXISTS (SELECT FROM pg_catalog.pg_trigger g WHERE g.tgrelid = c.oid AND g.tgtype & 73 = 73)
        THEN 'YES' ELSE 'NO' END::varchar(3) AS is_trigger_deletable,
    CASE WHEN EXISTS (SELECT FROM pg_catalog.pg_trigger g WHERE g.tgrelid = c.oid AND g.tgtype & 69 = 69)
        THEN 'YES' ELSE 'NO' END::varchar(3) AS is_trigger_insertable_into
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind = 'v' AND (pg_has_role(c.relowner, 'USAGE') OR has_any_column_privilege(c.oid, 'SELECT, INSERT, UPDATE, REFERENCES')
    OR has_table_privilege(c.oid, 'DELETE, TRUNCATE, TRIGGER'));

CREATE VIEW columns WITH (oid = 13416) AS
SELECT current_database()::name AS table_catalog, n.nspname::name AS table_schema,
    c.relname::name AS table_name, a.attname::name AS column_name, a.attnum::int4 AS ordinal_position,
    CASE a.attgenerated WHEN '' THEN pg_get_expr(d.adbin, c.oid) END::varchar AS column_default,
    CASE WHEN NOT (a.attnotnull OR t.not_null) THEN 'YES' ELSE 'NO' END::varchar(3) AS is_nullable,
    t.data_type::varchar AS data_type,
    information_schema._pg_char_max_length(t.base, greatest(a.atttypmod, t.modifier))::int4 AS character_maximum_length,
    information_schema._pg_char_octet_length(t.base, greatest(a.atttypmod, t.modifier))::int4 AS character_octet_length,
    information_schema._pg_numeric_precision(t.base, greatest(a.atttypmod, t.modifier))::int4 AS numeric_precision,
    information_schema._pg_numeric_precision_radix(t.base, greatest(a.atttypmod, t.modifier))::int4 AS numeric_precision_radix,
    information_schema._pg_numeric_scale(t.base, greatest(a.atttypmod, t.modifier))::int4 AS numeric_scale,
    information_schema._pg_datetime_precision(t.base, greatest(a.atttypmod, t.modifier))::int4 AS datetime_precision,
    information_schema._pg_interval_type(t.base, greatest(a.atttypmod, t.modifier))::varchar AS interval_type,
    NULL::int4 AS interval_precision, NULL::name AS character_set_catalog, NULL::name AS character_set_schema,
    NULL::name AS character_set_name,
    CASE WHEN l.oid IS NOT NULL THEN current_database() END::name AS collation_catalog,
    ln.nspname::name AS collation_schema, l.collname::name AS collation_name,
    CASE WHEN t.is_domain THEN current_database() END::name AS domain_catalog,
    CASE WHEN t.is_domain THEN t.nspname END::name AS domain_schema,
    CASE WHEN t.is_domain THEN t.name END::name AS domain_name, current_database()::name AS udt_catalog,
    t.base_schema::name AS udt_schema, t.base_name::name AS udt_name, NULL::name AS scope_catalog,
    NULL::name AS scope_schema, NULL::name AS scope_name, NULL::int4 AS maximum_cardinality,
    a.attnum::name AS dtd_identifier, 'NO'::varchar(3) AS is_self_referencing,
    CASE WHEN a.attidentity <> '' THEN 'YES' ELSE 'NO' END::varchar(3) AS is_identity,
    CASE a.attidentity WHEN 'a' THEN 'ALWAYS' WHEN 'd' THEN 'BY DEFAULT' END::varchar AS identity_generation,
    s.seqstart::varchar AS identity_start, s.seqincrement::varchar AS identity_increment,
    s.seqmax::varchar AS identity_maximum, s.seqmin::varchar AS identity_minimum,
    CASE WHEN s.seqcycle THEN 'YES' ELSE 'NO' END::varchar(3) AS identity_cycle,
    CASE a.attgenerated WHEN '' THEN 'NEVER' ELSE 'ALWAYS' END::varchar AS is_generated,
    CASE WHEN a.attgenerated <> '' THEN pg_get_expr(d.adbin, c.oid) END::varchar AS generation_expression,
    CASE WHEN c.relkind = 'r' OR pg_column_is_updatable(c.oid, a.attnum, false) THEN 'YES' ELSE 'NO' END::varchar(3) AS is_updatable
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0
    JOIN information_schema._pg_types t ON t.oid = a.atttypid
    LEFT JOIN pg_catalog.pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
    LEFT JOIN pg_catalog.pg_collation l ON l.oid = a.attcollation AND l.oid <> 100
    LEFT JOIN pg_catalog.pg_namespace ln ON ln.oid = l.collnamespace
    LEFT JOIN pg_catalog.pg_sequence s ON s.seqrelid = CASE WHEN a.attidentity <> ''
        THEN pg_get_serial_sequence(c.oid::text, a.attname)::regclass::oid END
WHERE c.relkind IN ('r', 'v') AND NOT a.attisdropped
    AND (pg_has_role(c.relowner, 'USAGE') OR has_column_privilege(c.oid, a.attnum, 'SELECT, INSERT, UPDATE, REFERENCES'));

CREATE VIEW attributes WITH (oid = 13366) AS
SELECT current_database()::name AS udt_catalog, n.nspname::name AS udt_schema, c.relname::name AS udt_name,
    a.attname::name AS attribute_name, a.attnum::int4 AS ordinal_position, NULL::varchar AS attribute_default,
    CASE WHEN NOT t.not_null THEN 'YES' ELSE 'NO' END::varchar(3) AS is_nullable,
    CASE WHEN t.is_domain THEN 'USER-DEFINED' ELSE t.data_type END::varchar AS data_type,
    information_schema._pg_char_max_length(t.base, greatest(a.atttypmod, t.modifier))::int4 AS character_maximum_length,
    information_schema._pg_char_octet_length(t.base, greatest(a.atttypmod, t.modifier))::int4 AS character_octet_length,
    NULL::name AS character_set_catalog, NULL::name AS character_set_schema, NULL::name AS character_set_name,
    CASE WHEN l.oid IS NOT NULL THEN current_database() END::name AS collation_catalog,
    ln.nspname::name AS collation_schema, l.collname::name AS collation_name,
    information_schema._pg_numeric_precision(t.base, greatest(a.atttypmod, t.modifier))::int4 AS numeric_precision,
    information_schema._pg_numeric_precision_radix(t.base, greatest(a.atttypmod, t.modifier))::int4 AS numeric_precision_radix,
    information_schema._pg_numeric_scale(t.base, greatest(a.atttypmod, t.modifier))::int4 AS numeric_scale,
    information_schema._pg_datetime_precision(t.base, greatest(a.atttypmod, t.modifier))::int4 AS datetime_precision,
    information_schema._pg_interval_type(t.base, greatest(a.atttypmod, t.modifier))::varchar AS interval_type,
    NULL::int4 AS interval_precision, current_database()::name AS attribute_udt_catalog,
    t.nspname::name AS attribute_udt_schema, t.name::name AS attribute_udt_name, NULL::name AS scope_catalog,
    NULL::name AS scope_schema, NULL::name AS scope_name, NULL::int4 AS maximum_cardinality,
    a.attnum::name AS dtd_identifier, 'NO'::varchar(3) AS is_derived_reference_attribute
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0
    JOIN information_schema._pg_types t ON t.oid = a.atttypid
    LEFT JOIN pg_catalog.pg_collation l ON l.oid = a.attcollation AND l.oid <> 100
    LEFT JOIN pg_catalog.pg_namespace ln ON ln.oid = l.collnamespace
WHERE c.relkind = 'c' AND NOT a.attisdropped AND has_type_privilege(c.reltype, 'USAGE');

CREATE VIEW domains WITH (oid = 13440) AS
SELECT current_database()::name AS domain_catalog, t.nspname::name AS domain_schema,
    t.name::name AS domain_name, t.data_type::varchar AS data_type,
    information_schema._pg_char_max_length(t.base, t.modifier)::int4 AS character_maximum_length,
    information_schema._pg_char_octet_length(t.base, t.modifier)::int4 AS character_octet_length,
    NULL::name AS character_set_catalog, NULL::name AS character_set_schema, NULL::name AS character_set_name,
    CASE WHEN l.oid IS NOT NULL THEN current_database() END::name AS collation_catalog,
    ln.nspname::name AS collation_schema, l.collname::name AS collation_name,
    information_schema._pg_numeric_precision(t.base, t.modifier)::int4 AS numeric_precision,
    information_schema._pg_numeric_precision_radix(t.base, t.modifier)::int4 AS numeric_precision_radix,
    information_schema._pg_numeric_scale(t.base, t.modifier)::int4 AS numeric_scale,
    information_schema._pg_datetime_precision(t.base, t.modifier)::int4 AS datetime_precision,
    information_schema._pg_interval_type(t.base, t.modifier)::varchar AS interval_type, NULL::int4 AS interval_precision,
    d.typdefault::varchar AS domain_default, current_database()::name AS udt_catalog,
    t.base_schema::name AS udt_schema, t.base_name::name AS udt_name, NULL::name AS scope_catalog,
    NULL::name AS scope_schema, NULL::name AS scope_name, NULL::int4 AS maximum_cardinality,
    '1'::name AS dtd_identifier
FROM information_schema._pg_types t JOIN pg_catalog.pg_type d ON d.oid = t.oid
    LEFT JOIN pg_catalog.pg_collation l ON l.oid = d.typcollation AND l.oid <> 100
    LEFT JOIN pg_catalog.pg_namespace ln ON ln.oid = l.collnamespace
WHERE t.is_domain AND has_type_privilege(d.oid, 'USAGE');

CREATE VIEW sequences WITH (oid = 13506) AS
SELECT current_database()::name AS sequence_catalog, n.nspname::name AS sequence_schema,
    c.relname::name AS sequence_name, format_type(s.seqtypid, NULL)::varchar AS data_type,
    information_schema._pg_numeric_precision(s.seqtypid, -1)::int4 AS numeric_precision, 2::int4 AS numeric_precision_radix,
    0::int4 AS numeric_scale, s.seqstart::varchar AS start_value, s.seqmin::varchar AS minimum_value,
    s.seqmax::varchar AS maximum_value, s.seqincrement::varchar AS increment,
    CASE WHEN s.seqcycle THEN 'YES' ELSE 'NO' END::varchar(3) AS cycle_option
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_catalog.pg_sequence s ON s.seqrelid = c.oid
WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_depend d WHERE d.objid = c.oid AND d.deptype = 'i')
    AND (pg_has_role(c.relowner, 'USAGE') OR has_sequence_privilege(c.oid, 'SELECT, UPDATE, USAGE'));

CREATE VIEW routines WITH (oid = 13497) AS
SELECT current_database()::name AS specific_catalog, n.nspname::name AS specific_schema,
    (p.proname || '_' || p.oid)::name AS specific_name, current_database()::name AS routine_catalog,
    n.nspname::name AS routine_schema, p.proname::name AS routine_name,
    CASE p.prokind WHEN 'f' THEN 'FUNCTION' WHEN 'p' THEN 'PROCEDURE' END::varchar AS routine_type,
    NULL::name AS module_catalog, NULL::name AS module_schema, NULL::name AS module_name,
    NULL::name AS udt_catalog, NULL::name AS udt_schema, NULL::name AS udt_name,
    CASE WHEN t.is_domain THEN 'USER-DEFINED' ELSE t.data_type END::varchar AS data_type,
    NULL::int4 AS character_maximum_length, NULL::int4 AS character_octet_length,
    NULL::name AS character_set_catalog, NULL::name AS character_set_schema, NULL::name AS character_set_name,
    NULL::name AS collation_catalog, NULL::name AS collation_schema, NULL::name AS collation_name,
    NULL::int4 AS numeric_precision, NULL::int4 AS numeric_precision_radix, NULL::int4 AS numeric_scale,
    NULL::int4 AS datetime_precision, NULL::varchar AS interval_type, NULL::int4 AS interval_precision,
    current_database()::name AS type_udt_catalog, t.nspname::name AS type_udt_schema,
    t.name::name AS type_udt_name, NULL::name AS scope_catalog, NULL::name AS scope_schema,
    NULL::name AS scope_name, NULL::int4 AS maximum_cardinality, '0'::name AS dtd_identifier,
    CASE l.lanname WHEN 'sql' THEN 'SQL' ELSE 'EXTERNAL' END::varchar AS routine_body,
    CASE WHEN pg_has_role(p.proowner, 'USAGE') THEN p.prosrc END::varchar AS routine_definition,
    NULL::varchar AS external_name, upper(l.lanname)::varchar AS external_language,
    'GENERAL'::varchar AS parameter_style,
    CASE WHEN p.provolatile = 'i' THEN 'YES' ELSE 'NO' END::varchar(3) AS is_deterministic,
    'MODIFIES'::varchar AS sql_data_access,
    CASE WHEN p.proisstrict THEN 'YES' ELSE 'NO' END::varchar(3) AS is_null_call, NULL::varchar AS sql_path,
    'YES'::varchar(3) AS schema_level_routine, 0::int4 AS max_dynamic_result_sets,
    NULL::varchar AS is_user_defined_cast, NULL::varchar AS is_implicitly_invocable,
    CASE WHEN p.prosecdef THEN 'DEFINER' ELSE 'INVOKER' END::varchar AS security_type,
    NULL::name AS to_sql_specific_catalog, NULL::name AS to_sql_specific_schema,
    NULL::name AS to_sql_specific_name, 'NO'::varchar(3) AS as_locator, NULL::timestamptz AS created,
    NULL::timestamptz AS last_altered
FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
    JOIN pg_catalog.pg_language l ON l.oid = p.prolang
    LEFT JOIN information_schema._pg_types t ON t.oid = p.prorettype AND p.prokind <> 'p'
WHERE (pg_has_role(p.proowner, 'USAGE') OR has_function_privilege(p.oid, 'EXECUTE'));

CREATE VIEW parameters WITH (oid = 13454) AS
SELECT current_database()::name AS specific_catalog, n.nspname::name AS specific_schema,
    (p.proname || '_' || p.oid)::name AS specific_name, a.number::int4 AS ordinal_position,
    CASE WHEN p.proargmodes[a.number] IN ('o', 't') THEN 'OUT' WHEN p.proargmodes[a.number] = 'b' THEN 'INOUT'
        ELSE 'IN' END::varchar AS parameter_mode,
    'NO'::varchar(3) AS is_result, 'NO'::varchar(3) AS as_locator,
    nullif(p.proargnames[a.number], '')::name AS parameter_name,
    CASE WHEN t.is_domain THEN 'USER-DEFINED' ELSE t.data_type END::varchar AS data_type,
    NULL::int4 AS character_maximum_length, NULL::int4 AS character_octet_length,
    NULL::name AS character_set_catalog, NULL::name AS character_set_schema, NULL::name AS character_set_name,
    NULL::name AS collation_catalog, NULL::name AS collation_schema, NULL::name AS collation_name,
    NULL::int4 AS numeric_precision, NULL::int4 AS numeric_precision_radix, NULL::int4 AS numeric_scale,
    NULL::int4 AS datetime_precision, NULL::varchar AS interval_type, NULL::int4 AS interval_precision,
    current_database()::name AS udt_catalog, t.nspname::name AS udt_schema, t.name::name AS udt_name,
    NULL::name AS scope_catalog, NULL::name AS scope_schema, NULL::name AS scope_name,
    NULL::int4 AS maximum_cardinality, a.number::name AS dtd_identifier,
    CASE WHEN pg_has_role(p.proowner, 'USAGE') THEN pg_get_function_arg_default(p.oid, a.number::int4) END::varchar
        AS parameter_default
FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
    CROSS JOIN unnest(coalesce(p.proallargtypes, p.proargtypes::oid[])) WITH ORDINALITY a (type, number)
    JOIN information_schema._pg_types t ON t.oid = a.type
WHERE (pg_has_role(p.proowner, 'USAGE') OR has_function_privilege(p.oid, 'EXECUTE'));

CREATE VIEW collations WITH (oid = 13386) AS
SELECT current_database()::name AS collation_catalog, n.nspname::name AS collation_schema,
    l.collname::name AS collation_name, 'NO PAD'::varchar AS pad_attribute
FROM pg_catalog.pg_collation l JOIN pg_catalog.pg_namespace n ON n.oid = l.collnamespace;

CREATE VIEW view_table_usage WITH (oid = 13598) AS
SELECT DISTINCT current_database()::name AS view_catalog, vn.nspname::name AS view_schema,
    v.relname::name AS view_name, current_database()::name AS table_catalog, n.nspname::name AS table_schema,
    c.relname::name AS table_name
FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_class v ON v.oid = d.objid JOIN pg_catalog.pg_namespace vn ON vn.oid = v.relnamespace
    JOIN pg_catalog.pg_class c ON c.oid = d.refobjid JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE d.classid = 'pg_catalog.pg_rewrite'::regclass AND d.deptype = 'n' AND v.relkind = 'v' AND c.relkind IN ('r', 'v')
    AND pg_has_role(c.relowner, 'USAGE');

CREATE VIEW view_column_usage WITH (oid = 13588) AS
SELECT current_database()::name AS view_catalog, vn.nspname::name AS view_schema,
    v.relname::name AS view_name, current_database()::name AS table_catalog, n.nspname::name AS table_schema,
    c.relname::name AS table_name, a.attname::name AS column_name
FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_class v ON v.oid = d.objid JOIN pg_catalog.pg_namespace vn ON vn.oid = v.relnamespace
    JOIN pg_catalog.pg_class c ON c.oid = d.refobjid JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_catalog.pg_attribute a ON (a.attrelid, a.attnum) = (c.oid, d.refobjsubid)
WHERE d.classid = 'pg_catalog.pg_rewrite'::regclass AND d.deptype = 'n' AND v.relkind = 'v' AND c.relkind IN ('r', 'v')
    AND pg_has_role(c.relowner, 'USAGE');
