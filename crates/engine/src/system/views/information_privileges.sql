-- The standard's descriptions of roles and privileges. A grant shows to its grantor and its grantee.

CREATE VIEW enabled_roles WITH (oid = 13445) AS
SELECT r.rolname::name AS role_name
FROM pg_catalog.pg_roles r WHERE pg_has_role(r.oid, 'USAGE');

CREATE VIEW applicable_roles WITH (oid = 13357) AS
SELECT pg_get_userbyid(m.member)::name AS grantee, pg_get_userbyid(m.roleid)::name AS role_name,
    CASE WHEN m.admin_option THEN 'YES' ELSE 'NO' END::varchar(3) AS is_grantable
FROM pg_catalog.pg_auth_members m WHERE pg_has_role(m.member, 'USAGE');

CREATE VIEW table_privileges WITH (oid = 13536) AS
SELECT pg_get_userbyid(g.grantor)::name AS grantor,
    CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE pg_get_userbyid(g.grantee) END::name AS grantee,
    current_database()::name AS table_catalog, n.nspname::name AS table_schema, c.relname::name AS table_name,
    g.privilege_type::varchar AS privilege_type,
    CASE WHEN g.is_grantable OR g.grantee = c.relowner THEN 'YES' ELSE 'NO' END::varchar(3) AS is_grantable,
    CASE WHEN g.privilege_type = 'SELECT' THEN 'YES' ELSE 'NO' END::varchar(3) AS with_hierarchy
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    CROSS JOIN aclexplode(coalesce(c.relacl, acldefault('r', c.relowner))) g
WHERE c.relkind IN ('r', 'v') AND g.privilege_type <> 'MAINTAIN'
    AND CASE g.grantee WHEN 0 THEN true ELSE pg_has_role(g.grantor, 'USAGE') OR pg_has_role(g.grantee, 'USAGE') END;

CREATE VIEW column_privileges WITH (oid = 13406) AS
SELECT DISTINCT pg_get_userbyid(g.grantor)::name AS grantor,
    CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE pg_get_userbyid(g.grantee) END::name AS grantee,
    current_database()::name AS table_catalog, n.nspname::name AS table_schema, c.relname::name AS table_name,
    a.attname::name AS column_name, g.privilege_type::varchar AS privilege_type,
    CASE WHEN g.is_grantable OR g.grantee = c.relowner THEN 'YES' ELSE 'NO' END::varchar(3) AS is_grantable
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    CROSS JOIN aclexplode(coalesce(c.relacl, acldefault('r', c.relowner)) || a.attacl) g
WHERE c.relkind IN ('r', 'v') AND g.privilege_type IN ('SELECT', 'INSERT', 'UPDATE', 'REFERENCES')
    AND CASE g.grantee WHEN 0 THEN true ELSE pg_has_role(g.grantor, 'USAGE') OR pg_has_role(g.grantee, 'USAGE') END;

CREATE VIEW routine_privileges WITH (oid = 13473) AS
SELECT pg_get_userbyid(g.grantor)::name AS grantor,
    CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE pg_get_userbyid(g.grantee) END::name AS grantee,
    current_database()::name AS specific_catalog, n.nspname::name AS specific_schema,
    (p.proname || '_' || p.oid)::name AS specific_name, current_database()::name AS routine_catalog,
    n.nspname::name AS routine_schema, p.proname::name AS routine_name,
    g.privilege_type::varchar AS privilege_type,
    CASE WHEN g.is_grantable OR g.grantee = p.proowner THEN 'YES' ELSE 'NO' END::varchar(3) AS is_grantable
FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
    CROSS JOIN aclexplode(coalesce(p.proacl, acldefault('f', p.proowner))) g
WHERE CASE g.grantee WHEN 0 THEN true ELSE pg_has_role(g.grantor, 'USAGE') OR pg_has_role(g.grantee, 'USAGE') END;

CREATE VIEW role_table_grants WITH (oid = 13541) AS
SELECT grantor::name, grantee::name, table_catalog::name, table_schema::name, table_name::name,
    privilege_type::varchar, is_grantable::varchar(3), with_hierarchy::varchar(3)
FROM information_schema.table_privileges
WHERE EXISTS (SELECT FROM information_schema.enabled_roles WHERE role_name IN (grantor, grantee));

CREATE VIEW role_column_grants WITH (oid = 13464) AS
SELECT grantor::name, grantee::name, table_catalog::name, table_schema::name, table_name::name,
    column_name::name, privilege_type::varchar, is_grantable::varchar(3)
FROM information_schema.column_privileges
WHERE EXISTS (SELECT FROM information_schema.enabled_roles WHERE role_name IN (grantor, grantee));

CREATE VIEW role_routine_grants WITH (oid = 13478) AS
SELECT grantor::name, grantee::name, specific_catalog::name, specific_schema::name, specific_name::name,
    routine_catalog::name, routine_schema::name, routine_name::name, privilege_type::varchar,
    is_grantable::varchar(3)
FROM information_schema.routine_privileges
WHERE EXISTS (SELECT FROM information_schema.enabled_roles WHERE role_name IN (grantor, grantee));
