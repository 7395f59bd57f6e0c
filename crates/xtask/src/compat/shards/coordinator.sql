-- Runs on PostgreSQL. It must print the same whichever kind of server the shards are.
CREATE EXTENSION postgres_fdw;
CREATE SERVER shard_0 FOREIGN DATA WRAPPER postgres_fdw
    OPTIONS (host '127.0.0.1', port :'port_0', dbname :'database_0', async_capable 'on', batch_size '500');
CREATE SERVER shard_1 FOREIGN DATA WRAPPER postgres_fdw
    OPTIONS (host '127.0.0.1', port :'port_1', dbname :'database_1', async_capable 'on', parallel_commit 'on',
        parallel_abort 'on');
CREATE USER MAPPING FOR CURRENT_USER SERVER shard_0 OPTIONS (password :'password_0');
CREATE USER MAPPING FOR CURRENT_USER SERVER shard_1 OPTIONS (password :'password_1');
CREATE TABLE orders (id bigint NOT NULL, customer int NOT NULL, total numeric(10, 2), placed timestamptz, note text)
    PARTITION BY HASH (customer);
CREATE FOREIGN TABLE orders_0 PARTITION OF orders FOR VALUES WITH (MODULUS 2, REMAINDER 0)
    SERVER shard_0 OPTIONS (table_name 'orders');
CREATE FOREIGN TABLE orders_1 PARTITION OF orders FOR VALUES WITH (MODULUS 2, REMAINDER 1)
    SERVER shard_1 OPTIONS (table_name 'orders');
SET enable_partitionwise_aggregate = on;

\echo inserts: in batches, singly and by COPY
INSERT INTO orders SELECT i, i % 50, i / 4.0, timestamptz '2025-01-01' + i * interval '1 hour', md5(i::text)
FROM generate_series(1, 3000) AS i;
INSERT INTO orders VALUES (3001, 1, 5, NULL, E'it''s\\') RETURNING *;
INSERT INTO orders VALUES (1, 1, 5) ON CONFLICT DO NOTHING;
INSERT INTO orders VALUES (1, 1, 5);
COPY orders (id, customer, note) FROM STDIN (FORMAT csv);
3002,2,"a,b"
3003,3,
3004,4,é
\.

\echo reads
EXPLAIN (VERBOSE, COSTS OFF) SELECT id FROM orders WHERE total < 2 AND note LIKE 'c%';
SELECT id FROM orders WHERE total < 2 AND note LIKE 'c%' ORDER BY 1;
EXPLAIN (VERBOSE, COSTS OFF) SELECT customer, sum(total) FROM orders GROUP BY 1 HAVING count(*) > 60;
SELECT customer, sum(total), avg(id), max(placed), count(DISTINCT note), count(*) FILTER (WHERE id % 3 = 0)
FROM orders GROUP BY 1 HAVING count(*) > 60 ORDER BY 1;
SELECT count(*), sum(total), md5(string_agg(orders::text, '' ORDER BY id)) FROM orders;
SELECT * FROM orders WHERE customer = 7 AND placed > '2025-02-01' AND id = ANY ('{757,807,1}') ORDER BY id DESC LIMIT 1;
SELECT customer, percentile_disc(0.5) WITHIN GROUP (ORDER BY total), (array_agg(id ORDER BY id DESC))[1]
FROM orders WHERE customer IN (1, 2) GROUP BY 1 ORDER BY 1;
SET plan_cache_mode = force_generic_plan;
PREPARE one (int, bigint) AS SELECT note FROM orders WHERE customer = $1 AND id = $2;
EXECUTE one (7, 57);
SELECT i, (SELECT max(id) FROM orders WHERE customer = i) FROM generate_series(1, 3) AS i;
SET enable_material = off;
SELECT i, count(o.id) FROM generate_series(1, 3) AS i LEFT JOIN orders_0 o ON o.id < i * 100 GROUP BY 1 ORDER BY 1;
RESET enable_material;

\echo writes that are pushed down
EXPLAIN (VERBOSE, COSTS OFF) UPDATE orders SET total = total + 1 WHERE id <= 100;
UPDATE orders SET total = total + 1 WHERE id <= 100;
DELETE FROM orders WHERE id = 3002 RETURNING id, note;
UPDATE orders SET total = -1 WHERE id = 5;

\echo writes that go row by row, by ctid
EXPLAIN (VERBOSE, COSTS OFF) UPDATE orders SET note = concat(note, '!') WHERE id <= 500;
UPDATE orders SET note = concat(note, repeat('!', 300)) WHERE id <= 500;
DELETE FROM orders WHERE id > 2800 AND random() >= 0;
BEGIN;
UPDATE orders SET total = total + 1 + 0 * random() WHERE id <= 300;
UPDATE orders SET total = total + 1 + 0 * random() WHERE id <= 300;
SAVEPOINT before_mistake;
DELETE FROM orders;
INSERT INTO orders VALUES (0, 0, -1);
ROLLBACK TO before_mistake;
SELECT id FROM orders WHERE id = 9 FOR UPDATE;
COMMIT;
SELECT count(*), sum(total), md5(string_agg(orders::text, '' ORDER BY id)) FROM orders;

\echo IMPORT FOREIGN SCHEMA, and joins on one shard
CREATE SCHEMA remote;
IMPORT FOREIGN SCHEMA public FROM SERVER shard_0 INTO remote OPTIONS (import_default 'on');
\d remote.*
TABLE remote.samples;
SELECT * FROM remote.busy ORDER BY 1 LIMIT 2;
SELECT c.name, sum(o.total) FROM remote.customers c JOIN remote.orders o ON o.customer = c.id GROUP BY 1 ORDER BY 2 LIMIT 2;
SELECT count(*) FROM remote.customers c FULL JOIN (SELECT * FROM remote.orders WHERE id < 9) o ON o.customer = c.id;
SELECT count(*) FROM remote.customers c WHERE EXISTS (SELECT FROM remote.orders WHERE customer = c.id);
SELECT c, o.id FROM remote.customers c JOIN remote.orders o ON o.customer = c.id ORDER BY 2 LIMIT 1 FOR UPDATE OF o;
UPDATE remote.orders o SET note = c.name FROM remote.customers c WHERE c.id = o.customer AND o.id = 2 RETURNING o.note, c;
DELETE FROM remote.orders o USING remote.customers c WHERE c.id = o.customer AND o.id < 20 AND random() >= 0;

\echo estimates
ANALYZE orders;
SELECT relname, reltuples FROM pg_class WHERE relname LIKE 'orders\__' ORDER BY 1;
ALTER SERVER shard_0 OPTIONS (use_remote_estimate 'on', analyze_sampling 'system');
ALTER SERVER shard_1 OPTIONS (use_remote_estimate 'on', analyze_sampling 'random');
SET default_statistics_target = 1;
ANALYZE orders_0, orders_1;
SELECT customer, count(*) FROM orders WHERE id < 200 GROUP BY 1 ORDER BY 1 LIMIT 3;
SELECT o.id, o.total FROM (VALUES (107), (208)) AS wanted (id) JOIN orders o USING (id) ORDER BY 1;
SELECT count(*) FROM remote.customers c JOIN remote.orders o ON o.customer = c.id WHERE c.id < 5;
EXECUTE one (7, 607);

\echo TRUNCATE
TRUNCATE orders;
SELECT count(*) FROM orders;
