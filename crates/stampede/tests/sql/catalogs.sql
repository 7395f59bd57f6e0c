\set VERBOSITY default

CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name varchar(10) NOT NULL DEFAULT 'x', tags text[]);
SELECT c.relname, c.relkind, n.nspname, pg_get_userbyid(c.relowner), am.amname, c.relhasindex, pg_table_is_visible(c.oid) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace LEFT JOIN pg_am am ON am.oid = c.relam WHERE n.nspname = 'public' ORDER BY 1;
SELECT attname, attnum, format_type(atttypid, atttypmod), attlen, attalign, attstorage, attnotnull, atthasdef, attidentity FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum;
SELECT indexrelid::regclass, indisprimary, indisvalid FROM pg_index WHERE indrelid = 't'::regclass;
SELECT * FROM pg_tables WHERE schemaname = 'public';
SELECT oid, typname, typlen, typbyval, typtype, typcategory, typarray, typalign, typstorage, typcollation FROM pg_type WHERE typname IN ('bool', 'int2', 'int8', '_int8', 'numeric', 'text', '_text', 'name', 'uuid', 'interval', 'tid', 'record', 'void') ORDER BY 1;
SELECT pg_encoding_to_char(encoding), datcollate FROM pg_database WHERE datname = current_database();
SELECT rolname, rolsuper, rolcanlogin FROM pg_roles WHERE oid = 10;
SELECT relname, relkind FROM pg_class WHERE relname IN ('pg_class', 'pg_locks') ORDER BY 1;

-- The way that pgbench looks for partitions.
SELECT o.n, p.partstrat, count(i.inhparent) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace CROSS JOIN LATERAL (SELECT array_position(current_schemas(true), n.nspname)) o(n) LEFT JOIN pg_partitioned_table p ON p.partrelid = c.oid LEFT JOIN pg_inherits i ON c.oid = i.inhparent WHERE c.relname = 't' AND o.n IS NOT NULL GROUP BY 1, 2 ORDER BY 1 LIMIT 1;

-- A call that was spelled with keywords is shown with them.
CREATE TABLE spelled (a int CHECK (extract(year FROM current_date) > a));
SELECT pg_get_expr(conbin, conrelid) FROM pg_constraint WHERE conrelid = 'spelled'::regclass;
SELECT pg_typeof(client_addr) FROM pg_stat_activity WHERE pid = pg_backend_pid();
SELECT oid, datname, datistemplate, datallowconn, datacl FROM pg_database WHERE datname LIKE 'template_' ORDER BY 1;
CREATE DATABASE orphan TEMPLATE absent;
CREATE TABLE tuned (a int);
CREATE INDEX tuned_next ON tuned (a, (a + 1));
ALTER INDEX tuned_next ALTER COLUMN 2 SET STATISTICS 50;
SELECT attnum, attstattarget FROM pg_attribute WHERE attrelid = 'tuned_next'::regclass ORDER BY 1;
CREATE PROCEDURE gives_one(INOUT b int) LANGUAGE sql AS 'SELECT b';
SELECT prorettype::regtype FROM pg_proc WHERE proname = 'gives_one';
