-- What each shard starts with.
CREATE TABLE orders (
    id bigint PRIMARY KEY, customer int NOT NULL, total numeric(10, 2) CHECK (total >= 0), placed timestamptz, note text
);
CREATE INDEX ON orders (customer);
CREATE TABLE customers (id int PRIMARY KEY, name varchar(20) COLLATE "C" NOT NULL DEFAULT 'unknown');
INSERT INTO customers SELECT i, 'customer ' || i FROM generate_series(0, 49) AS i;
CREATE TABLE samples (
    n int GENERATED ALWAYS AS IDENTITY, f float8, d date, span interval, doc jsonb, tags text[], raw bytea, key uuid,
    flag boolean, code char(3), twice float8 GENERATED ALWAYS AS (f * 2) STORED
);
INSERT INTO samples (f, d, span, doc, tags, raw, key, flag, code) VALUES
    (0.1, '2024-02-29', '1 mon -2 days 03:00', '{"a": [1, null]}', '{x,"y z"}', '\x00ff', md5('')::uuid, true, 'a');
CREATE VIEW busy AS SELECT customer, count(*) FROM orders GROUP BY 1;
