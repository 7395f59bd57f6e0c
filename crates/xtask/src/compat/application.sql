-- A schema with one of everything that applications hold, and some rows. The roles are made apart.

CREATE SCHEMA shop AUTHORIZATION shop_owner;
CREATE SCHEMA "Audit Trail";
COMMENT ON SCHEMA shop IS 'What is sold, and to whom';

CREATE TYPE shop.status AS ENUM ('new', 'paid', 'it''s shipped');
ALTER TYPE shop.status ADD VALUE 'packed' AFTER 'paid';
CREATE DOMAIN shop.email AS varchar(80) NOT NULL CHECK (VALUE LIKE '%@%');
CREATE DOMAIN shop.amount AS numeric(12, 2) DEFAULT 0 CONSTRAINT not_negative CHECK (VALUE >= 0);
CREATE TYPE shop.address AS (street text, city varchar(40) COLLATE "C", zip int);
CREATE COLLATION shop.natural_order (provider = icu, locale = 'en-u-kn');
COMMENT ON TYPE shop.status IS 'Where an order is';
COMMENT ON DOMAIN shop.email IS 'Never checked further';
COMMENT ON CONSTRAINT not_negative ON DOMAIN shop.amount IS 'Refunds are orders';
COMMENT ON COLUMN shop.address.zip IS 'Digits only';

CREATE SEQUENCE shop.tickets AS smallint START 10 INCREMENT 5 MAXVALUE 1000 CACHE 2 CYCLE;
CREATE TABLE shop.customers (
    id bigint GENERATED ALWAYS AS IDENTITY (START WITH 100) PRIMARY KEY,
    obsolete int,
    name varchar(60) COLLATE shop.natural_order NOT NULL CHECK (length(trim(name)) > 0),
    email shop.email UNIQUE,
    home shop.address,
    tags text[] DEFAULT '{}',
    profile jsonb DEFAULT '{"theme": "dark"}',
    raw json,
    last_address inet,
    calls_at time(0),
    token uuid DEFAULT gen_random_uuid(),
    joined timestamptz(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "Referred By" bigint REFERENCES shop.customers ON DELETE SET NULL
) WITH (fillfactor = 90, autovacuum_enabled = false);
ALTER TABLE shop.customers DROP COLUMN obsolete, ALTER name SET STATISTICS 200, ALTER raw SET STORAGE EXTERNAL;
CREATE TABLE shop.products (
    sku char(8) PRIMARY KEY,
    title text CONSTRAINT has_title NOT NULL,
    price shop.amount,
    with_tax numeric GENERATED ALWAYS AS (price * 1.2) STORED,
    shouted text GENERATED ALWAYS AS (upper(title)) VIRTUAL,
    weight real DEFAULT -1,
    lasts interval day to second DEFAULT '1 day',
    picture bytea,
    CONSTRAINT sensible CHECK (NOT (title IS NULL) AND weight BETWEEN -1 AND 100 OR sku IN ('a', 'b'))
);
CREATE TABLE shop.orders (
    id serial PRIMARY KEY,
    customer bigint NOT NULL REFERENCES shop.customers ON UPDATE CASCADE ON DELETE RESTRICT,
    status shop.status NOT NULL DEFAULT 'new',
    ticket smallint DEFAULT nextval('shop.tickets'),
    placed date DEFAULT CURRENT_DATE CHECK (placed > '2000-01-01'),
    note text,
    UNIQUE NULLS NOT DISTINCT (customer, ticket) INCLUDE (status) DEFERRABLE
);
CREATE TABLE shop.lines (
    "order" int,
    sku char(8) DEFAULT 'none',
    quantity int NOT NULL,
    PRIMARY KEY ("order", sku),
    FOREIGN KEY ("order") REFERENCES shop.orders MATCH FULL ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    FOREIGN KEY (sku) REFERENCES shop.products ON UPDATE SET DEFAULT ON DELETE SET DEFAULT (sku)
);
ALTER TABLE shop.lines ADD CONSTRAINT few CHECK (quantity < 1000) NOT VALID, REPLICA IDENTITY FULL;
CREATE UNLOGGED TABLE "Audit Trail".changes (at timestamp DEFAULT (now() AT TIME ZONE 'UTC'), what text);
ALTER TABLE shop.orders RENAME note TO remark;
COMMENT ON TABLE shop.customers IS 'People';
COMMENT ON COLUMN shop.customers.name IS 'As they write it';
COMMENT ON CONSTRAINT sensible ON shop.products IS 'Mostly';
COMMENT ON CONSTRAINT orders_pkey ON shop.orders IS 'Never reused';
COMMENT ON SEQUENCE shop.tickets IS 'For the queue';

CREATE INDEX ON shop.customers (lower(name), joined DESC NULLS LAST) WITH (fillfactor = 80);
CREATE INDEX by_prefix ON shop.customers (name varchar_pattern_ops);
CREATE INDEX by_theme ON shop.customers ((profile ->> 'theme')) WHERE profile IS NOT NULL;
CREATE UNIQUE INDEX open_orders ON shop.orders (customer) INCLUDE (placed) WHERE status = 'new';
CREATE INDEX by_title ON shop.products USING hash (title);
CREATE INDEX by_bytes ON shop.products (title COLLATE "C", (weight + 1));
ALTER TABLE shop.orders CLUSTER ON orders_pkey;
COMMENT ON INDEX shop.by_prefix IS 'For LIKE';

CREATE FUNCTION shop.total(wanted int, discount numeric DEFAULT 0.0) RETURNS numeric LANGUAGE sql STABLE STRICT AS $$
    SELECT sum(quantity * price) * (1 - discount) FROM shop.lines JOIN shop.products USING (sku) WHERE "order" = wanted $$;
CREATE FUNCTION shop.twice(n int) RETURNS int IMMUTABLE PARALLEL SAFE RETURN n * 2;
CREATE FUNCTION shop.count_in(s shop.status) RETURNS bigint BEGIN ATOMIC
    SELECT count(*) FROM shop.orders WHERE status = s;
END;
CREATE FUNCTION shop.best(VARIADIC skus text[]) RETURNS TABLE (sku text, sold bigint) LANGUAGE plpgsql
SECURITY DEFINER SET search_path = shop, pg_temp COST 50 ROWS 10 AS $$
BEGIN
    RETURN QUERY SELECT l.sku::text, sum(quantity) FROM lines l WHERE l.sku = ANY (skus) GROUP BY 1;
END $$;
CREATE FUNCTION shop.split(INOUT a int, OUT b text) LANGUAGE sql AS 'SELECT a, a::text';
CREATE FUNCTION shop.add(a numeric, b numeric) RETURNS numeric IMMUTABLE RETURN a + b;
CREATE AGGREGATE shop.added(numeric) (SFUNC = shop.add, STYPE = numeric, INITCOND = '0');
CREATE FUNCTION "Audit Trail".note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO "Audit Trail".changes VALUES ('2020-01-01', TG_OP);
    RETURN NEW;
END $$;
COMMENT ON FUNCTION shop.total(int, numeric) IS 'Before tax';

CREATE VIEW shop.big_orders WITH (security_barrier) AS
    SELECT * FROM shop.orders WHERE status <> 'new' AND ticket > 5 WITH LOCAL CHECK OPTION;
CREATE VIEW shop.report (who, orders, spent) AS
    WITH sums AS (SELECT o.customer, shop.total(o.id) AS total FROM shop.orders o WHERE o.status IN ('paid', 'packed'))
    SELECT c.name, count(s.total), coalesce(sum(s.total) FILTER (WHERE s.total > 0), 0),
        CASE WHEN c.tags @> ARRAY['vip'] THEN 'yes' WHEN c.email LIKE '%.org' THEN 'maybe' END AS favoured,
        rank() OVER (PARTITION BY c.home ORDER BY c.id DESC ROWS 2 PRECEDING), (c.home).city,
        extract(year FROM c.joined) AS year
    FROM shop.customers c LEFT JOIN sums s ON s.customer = c.id
    WHERE EXISTS (SELECT 1 FROM shop.orders WHERE customer = c.id) OR c.id NOT IN (SELECT customer FROM sums)
    GROUP BY c.id HAVING count(*) >= 1 ORDER BY 2 DESC, c.name LIMIT 10;
CREATE VIEW shop.names AS
    SELECT name, 1 AS source FROM shop.customers UNION SELECT title, NULL FROM shop.products
    UNION ALL SELECT word || n, n FROM (VALUES ('a'), ('b')) words (word), generate_series(1, 3) n ORDER BY 1;
CREATE RECURSIVE VIEW shop.referrals (id, depth) AS
    SELECT id, 0 FROM shop.customers WHERE "Referred By" IS NULL
    UNION ALL SELECT c.id, depth + 1 FROM shop.customers c JOIN referrals r ON c."Referred By" = r.id;
CREATE MATERIALIZED VIEW shop.sales AS
    SELECT sku, sum(quantity) AS sold FROM shop.lines JOIN shop.products USING (sku) GROUP BY sku WITH NO DATA;
CREATE UNIQUE INDEX ON shop.sales (sku);
ALTER TABLE shop.lines RENAME quantity TO pieces;
ALTER TABLE shop.lines RENAME pieces TO quantity;
COMMENT ON VIEW shop.report IS 'For Mondays';
COMMENT ON MATERIALIZED VIEW shop.sales IS 'Refreshed nightly';

CREATE TRIGGER noted BEFORE INSERT OR UPDATE OF status, remark ON shop.orders
    FOR EACH ROW WHEN (NEW.status <> 'new') EXECUTE FUNCTION "Audit Trail".note('a', 'b''c');
CREATE TRIGGER counted AFTER UPDATE ON shop.lines REFERENCING OLD TABLE AS before NEW TABLE AS after
    FOR EACH STATEMENT EXECUTE FUNCTION "Audit Trail".note();
CREATE CONSTRAINT TRIGGER late AFTER DELETE ON shop.products DEFERRABLE INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION "Audit Trail".note();
CREATE TRIGGER instead INSTEAD OF INSERT ON shop.names FOR EACH ROW EXECUTE FUNCTION "Audit Trail".note();
ALTER TABLE shop.lines DISABLE TRIGGER counted;
COMMENT ON TRIGGER noted ON shop.orders IS 'For the auditors';

ALTER TABLE shop.customers OWNER TO shop_owner;
ALTER FUNCTION shop.twice OWNER TO shop_owner;
ALTER TYPE shop.status OWNER TO shop_owner;
GRANT USAGE ON SCHEMA shop TO shop_clerk;
GRANT SELECT, INSERT ON shop.orders TO shop_clerk WITH GRANT OPTION;
GRANT SELECT (id, name), UPDATE (name) ON shop.customers TO shop_clerk;
GRANT SELECT ON shop.report TO PUBLIC;
GRANT USAGE ON SEQUENCE shop.orders_id_seq TO shop_clerk;
REVOKE EXECUTE ON FUNCTION shop.best FROM PUBLIC;
REVOKE USAGE ON TYPE shop.address FROM PUBLIC;
ALTER DEFAULT PRIVILEGES FOR ROLE shop_owner IN SCHEMA shop GRANT SELECT ON TABLES TO shop_clerk;

INSERT INTO shop.customers (name, email, home, tags, raw, last_address, calls_at, token, joined) VALUES
    ('Ada', 'ada@example.org', ('1 "Main" St', 'Oslo', 150), '{vip,"a b",NULL}', '{"a":  [1]}', '10.0.0.1/8', '09:30',
        '00000000-0000-0000-0000-000000000001', '2024-02-29 12:00:00.123+01'),
    (E'Tab\tand\\slash', 'é@example.com', NULL, NULL, NULL, '::1', NULL, NULL, 'infinity');
INSERT INTO shop.products (sku, title, price, weight, picture) VALUES ('tea', 'Tea', 3.5, 0.1, '\x00ff'), ('none', '', 0, 1, '');
INSERT INTO shop.orders (customer, status, placed) VALUES (100, 'paid', '2024-03-01'), (101, 'new', '2024-03-02');
INSERT INTO shop.lines VALUES (1, 'tea', 2), (2, 'tea', 1);
REFRESH MATERIALIZED VIEW shop.sales;
