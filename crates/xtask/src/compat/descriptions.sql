SET search_path = shop;
\d customers
\d+ customers
\d+ products
\d+ orders
\d lines
\d+ "Audit Trail".changes
\d+ big_orders
\d+ report
\d+ names
\d+ referrals
\d+ sales
\d+ by_theme
\d+ by_bytes
\d open_orders
\d+ tickets
\d customers_id_seq
\d+ address
\d
\dt
\di
\dv
\dm
\ds
\df
\df+ twice
\da
\dn+
\du shop*
\drg shop*
\dT+
\dD+
\dO
\dp
\ddp
\dd
\sf total
\sf best
\sf count_in
\sf twice
\sv report
\l application
\l template*
RESET search_path;
\d shop.orders
\d+ shop.report
SELECT * FROM information_schema.schemata WHERE schema_name = 'shop';
SELECT * FROM information_schema.tables WHERE table_schema = 'shop' ORDER BY 3;
SELECT * FROM information_schema.columns WHERE table_schema = 'shop' ORDER BY 3, 5;
SELECT * FROM information_schema.views WHERE table_schema = 'shop' ORDER BY 3;
SELECT * FROM information_schema.attributes WHERE udt_schema = 'shop' ORDER BY 3, 5;
SELECT * FROM information_schema.domains WHERE domain_schema = 'shop' ORDER BY 3;
SELECT * FROM information_schema.sequences ORDER BY 3;
SELECT * FROM information_schema.table_constraints WHERE table_schema = 'shop' ORDER BY 3;
SELECT * FROM information_schema.key_column_usage WHERE table_schema = 'shop' ORDER BY 3, 8;
SELECT * FROM information_schema.referential_constraints ORDER BY 3;
SELECT * FROM information_schema.constraint_column_usage WHERE table_schema = 'shop' ORDER BY 7, 4;
SELECT * FROM information_schema.check_constraints WHERE constraint_schema = 'shop' ORDER BY 3;
SELECT * FROM information_schema.triggers ORDER BY 3, 4;
SELECT * FROM information_schema.table_privileges WHERE grantee = 'shop_clerk' ORDER BY 5, 6;
SELECT * FROM information_schema.column_privileges WHERE grantee = 'shop_clerk' ORDER BY 5, 6, 7;
SELECT * FROM information_schema.view_column_usage WHERE view_schema = 'shop' ORDER BY 3, 6, 7;
SELECT routine_name, routine_type, r.data_type, parameter_mode, parameter_name, p.udt_name, parameter_default
FROM information_schema.routines r JOIN information_schema.parameters p USING (specific_name)
WHERE routine_schema = 'shop' ORDER BY 1, ordinal_position;
SELECT * FROM pg_indexes WHERE schemaname = 'shop' ORDER BY 3;
SELECT * FROM pg_sequences ORDER BY 2;
