-- The standard's descriptions of constraints and triggers.

CREATE VIEW table_constraints WITH (oid = 13531) AS
SELECT current_database()::name AS constraint_catalog, n.nspname::name AS constraint_schema,
    k.conname::name AS constraint_name, current_database()::name AS table_catalog,
    n.nspname::name AS table_schema, c.relname::name AS table_name,
    CASE k.contype WHEN 'f' THEN 'FOREIGN KEY' WHEN 'p' THEN 'PRIMARY KEY' WHEN 'u' THEN 'UNIQUE' ELSE 'CHECK' END::varchar
        AS constraint_type,
    CASE WHEN k.condeferrable THEN 'YES' ELSE 'NO' END::varchar(3) AS is_deferrable,
    CASE WHEN k.condeferred THEN 'YES' ELSE 'NO' END::varchar(3) AS initially_deferred,
    CASE WHEN k.conenforced THEN 'YES' ELSE 'NO' END::varchar(3) AS enforced,
    CASE WHEN k.contype <> 'u' THEN NULL WHEN i.indnullsnotdistinct THEN 'NO' ELSE 'YES' END::varchar(3) AS nulls_distinct
FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_namespace n ON n.oid = k.connamespace
    JOIN pg_catalog.pg_class c ON c.oid = k.conrelid LEFT JOIN pg_catalog.pg_index i ON i.indexrelid = k.conindid
WHERE k.contype <> 't' AND (pg_has_role(c.relowner, 'USAGE') OR has_any_column_privilege(c.oid, 'INSERT, UPDATE, REFERENCES')
    OR has_table_privilege(c.oid, 'DELETE, TRUNCATE, TRIGGER'));

CREATE VIEW key_column_usage WITH (oid = 13449) AS
SELECT current_database()::name AS constraint_catalog, n.nspname::name AS constraint_schema,
    k.conname::name AS constraint_name, current_database()::name AS table_catalog,
    n.nspname::name AS table_schema, c.relname::name AS table_name, a.attname::name AS column_name,
    key.place::int4 AS ordinal_position,
    (array_position(i.indkey::int2[], k.confkey[key.place]) + 1)::int4 AS position_in_unique_constraint
FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_namespace n ON n.oid = k.connamespace
    JOIN pg_catalog.pg_class c ON c.oid = k.conrelid CROSS JOIN unnest(k.conkey) WITH ORDINALITY key (attnum, place)
    JOIN pg_catalog.pg_attribute a ON (a.attrelid, a.attnum) = (c.oid, key.attnum)
    LEFT JOIN pg_catalog.pg_index i ON i.indexrelid = k.conindid AND k.contype = 'f'
WHERE k.contype IN ('p', 'u', 'f')
    AND (pg_has_role(c.relowner, 'USAGE') OR has_column_privilege(c.oid, a.attnum, 'SELECT, INSERT, UPDATE, REFERENCES'));

CREATE VIEW referential_constraints WITH (oid = 13459) AS
SELECT current_database()::name AS constraint_catalog, n.nspname::name AS constraint_schema,
    k.conname::name AS constraint_name,
    CASE WHEN u.oid IS NOT NULL THEN current_database() END::name AS unique_constraint_catalog,
    un.nspname::name AS unique_constraint_schema, u.conname::name AS unique_constraint_name,
    CASE k.confmatchtype WHEN 'f' THEN 'FULL' ELSE 'NONE' END::varchar AS match_option,
    CASE k.confupdtype WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT'
        WHEN 'r' THEN 'RESTRICT' ELSE 'NO ACTION' END::varchar AS update_rule,
    CASE k.confdeltype WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT'
        WHEN 'r' THEN 'RESTRICT' ELSE 'NO ACTION' END::varchar AS delete_rule
FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_namespace n ON n.oid = k.connamespace
    JOIN pg_catalog.pg_class c ON c.oid = k.conrelid LEFT JOIN pg_catalog.pg_constraint u ON u.oid = k.conindid
    LEFT JOIN pg_catalog.pg_namespace un ON un.oid = u.connamespace
WHERE k.contype = 'f' AND (pg_has_role(c.relowner, 'USAGE') OR has_any_column_privilege(c.oid, 'INSERT, UPDATE, REFERENCES')
    OR has_table_privilege(c.oid, 'DELETE, TRUNCATE, TRIGGER'));

CREATE VIEW constraint_column_usage WITH (oid = 13421) AS
SELECT current_database()::name AS table_catalog, n.nspname::name AS table_schema,
    c.relname::name AS table_name, a.attname::name AS column_name,
    current_database()::name AS constraint_catalog, kn.nspname::name AS constraint_schema,
    k.conname::name AS constraint_name
FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_namespace kn ON kn.oid = k.connamespace
    JOIN pg_catalog.pg_class c ON c.oid = CASE k.contype WHEN 'f' THEN k.confrelid ELSE k.conrelid END
    JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum = ANY (coalesce(k.confkey, k.conkey))
WHERE pg_has_role(c.relowner, 'USAGE');

CREATE VIEW constraint_table_usage WITH (oid = 13426) AS
SELECT current_database()::name AS table_catalog, n.nspname::name AS table_schema,
    c.relname::name AS table_name, current_database()::name AS constraint_catalog,
    kn.nspname::name AS constraint_schema, k.conname::name AS constraint_name
FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_namespace kn ON kn.oid = k.connamespace
    JOIN pg_catalog.pg_class c ON c.oid = CASE k.contype WHEN 'f' THEN k.confrelid ELSE k.conrelid END
    JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE k.contype IN ('p', 'u', 'f') AND pg_has_role(c.relowner, 'USAGE');

CREATE VIEW check_constraints WITH (oid = 13381) AS
SELECT current_database()::name AS constraint_catalog, n.nspname::name AS constraint_schema,
    k.conname::name AS constraint_name,
    CASE k.contype WHEN 'n' THEN coalesce(a.attname, 'VALUE') || ' IS NOT NULL'
        ELSE substring(pg_get_constraintdef(k.oid) FROM '^CHECK \((.*)\)[A-Z ]*$') END::varchar AS check_clause
FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_namespace n ON n.oid = k.connamespace
    JOIN pg_catalog.pg_type t ON t.oid = greatest(k.conrelid, k.contypid)
    LEFT JOIN pg_catalog.pg_attribute a ON (a.attrelid, a.attnum) = (k.conrelid, k.conkey[1])
WHERE k.contype IN ('c', 'n') AND pg_has_role(t.typowner, 'USAGE');

CREATE VIEW domain_constraints WITH (oid = 13431) AS
SELECT current_database()::name AS constraint_catalog, n.nspname::name AS constraint_schema,
    k.conname::name AS constraint_name, current_database()::name AS domain_catalog,
    n.nspname::name AS domain_schema, t.typname::name AS domain_name,
    CASE WHEN k.condeferrable THEN 'YES' ELSE 'NO' END::varchar(3) AS is_deferrable,
    CASE WHEN k.condeferred THEN 'YES' ELSE 'NO' END::varchar(3) AS initially_deferred
FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_namespace n ON n.oid = k.connamespace
    JOIN pg_catalog.pg_type t ON t.oid = k.contypid
WHERE has_type_privilege(t.oid, 'USAGE');

CREATE VIEW triggers WITH (oid = 13560) AS
SELECT current_database()::name AS trigger_catalog, n.nspname::name AS trigger_schema,
    g.tgname::name AS trigger_name, e.name::varchar AS event_manipulation,
    current_database()::name AS event_object_catalog, n.nspname::name AS event_object_schema,
    c.relname::name AS event_object_table,
    rank() OVER (PARTITION BY n.nspname, c.relname, e.bit, g.tgtype & 67 ORDER BY g.tgname)::int4 AS action_order,
    CASE WHEN g.tgqual IS NOT NULL AND pg_has_role(c.relowner, 'USAGE') THEN pg_get_expr(g.tgqual, c.oid) END::varchar
        AS action_condition,
    substring(pg_get_triggerdef(g.oid) FROM 'EXECUTE FUNCTION .*$')::varchar AS action_statement,
    CASE g.tgtype & 1 WHEN 1 THEN 'ROW' ELSE 'STATEMENT' END::varchar AS action_orientation,
    CASE g.tgtype & 66 WHEN 2 THEN 'BEFORE' WHEN 64 THEN 'INSTEAD OF' ELSE 'AFTER' END::varchar AS action_timing,
    g.tgoldtable::name AS action_reference_old_table, g.tgnewtable::name AS action_reference_new_table,
    NULL::name AS action_reference_old_row, NULL::name AS action_reference_new_row,
    NULL::timestamptz AS created
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_catalog.pg_trigger g ON g.tgrelid = c.oid
    JOIN (VALUES (4, 'INSERT'), (8, 'DELETE'), (16, 'UPDATE')) e (bit, name) ON g.tgtype & e.bit <> 0
WHERE (pg_has_role(c.relowner, 'USAGE') OR has_any_column_privilege(c.oid, 'INSERT, UPDATE, REFERENCES')
    OR has_table_privilege(c.oid, 'DELETE, TRUNCATE, TRIGGER'));
