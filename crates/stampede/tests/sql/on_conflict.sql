-- INSERT … ON CONFLICT.
CREATE TABLE stock (sku text PRIMARY KEY, bin int UNIQUE, amount int NOT NULL DEFAULT 0 CHECK (amount < 100));
INSERT INTO stock VALUES ('a', 1, 1), ('b', 2, 2), ('a', 3, 3), ('c', 2, 4), ('d', NULL, 5), ('e', NULL, 6) ON CONFLICT DO NOTHING RETURNING sku;
INSERT INTO stock VALUES ('f', 1, 1) ON CONFLICT (sku) DO NOTHING;
INSERT INTO stock AS s VALUES ('a', 7, 10), ('g', 8, 20) ON CONFLICT (sku) DO UPDATE SET amount = s.amount + excluded.amount
  RETURNING sku, bin, old.amount, new.amount;
INSERT INTO stock VALUES ('x', 2, 1), ('y', 8, 1) ON CONFLICT ON CONSTRAINT stock_bin_key DO UPDATE SET sku = excluded.sku WHERE stock.amount < 10 RETURNING *;
INSERT INTO stock VALUES ('a', 1, 1), ('a', 1, 2) ON CONFLICT (sku) DO UPDATE SET amount = excluded.amount;
INSERT INTO stock VALUES ('h', 9, 1), ('h', 10, 2) ON CONFLICT (sku) DO UPDATE SET amount = excluded.amount;
INSERT INTO stock VALUES ('a', 1, 1) ON CONFLICT (sku) DO UPDATE SET bin = 8;
INSERT INTO stock VALUES ('a', 1, 1) ON CONFLICT (sku) DO UPDATE SET amount = 100;
INSERT INTO stock VALUES ('a', 1, NULL) ON CONFLICT DO NOTHING;
INSERT INTO stock VALUES ('a', 1, 1) ON CONFLICT (amount) DO NOTHING;
INSERT INTO stock VALUES ('a', 1, 1) ON CONFLICT DO UPDATE SET amount = 1;
INSERT INTO stock VALUES ('a', 1, 1) ON CONFLICT (sku) DO UPDATE SET amount = amount;
SELECT * FROM stock ORDER BY sku;
-- Expression and partial indexes are found by what they say.
CREATE TABLE account (name varchar(10), active bool, logins int DEFAULT 0);
CREATE UNIQUE INDEX ON account (lower(name)) WHERE active;
INSERT INTO account VALUES ('Ann', true), ('ann', false), ('ann', false);
INSERT INTO account VALUES ('ANN', true) ON CONFLICT (lower(name)) DO NOTHING;
INSERT INTO account VALUES ('ANN', true), ('ANN', false) ON CONFLICT (lower(name)) WHERE active DO UPDATE SET logins = account.logins + 1;
SELECT * FROM account ORDER BY name, active;
-- Many rows.
CREATE TABLE tally (k int PRIMARY KEY, n int);
INSERT INTO tally SELECT i % 700, 1 FROM generate_series(1, 3000) i ON CONFLICT DO NOTHING;
INSERT INTO tally SELECT i, 1 FROM generate_series(500, 1500) i ON CONFLICT (k) DO UPDATE SET n = tally.n + 1;
SELECT count(*), sum(n) FROM tally;

-- Only a constraint with an index can arbitrate.
CREATE TABLE unindexed (a int CONSTRAINT positive CHECK (a > 0));
INSERT INTO unindexed VALUES (1) ON CONFLICT ON CONSTRAINT positive DO NOTHING;
