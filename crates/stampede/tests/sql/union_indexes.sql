-- Unions and full joins whose tables can be read by index.
CREATE TABLE shops (id int PRIMARY KEY, name text UNIQUE, region int);
CREATE TABLE orders (id bigint PRIMARY KEY, shop int, item int, amount numeric(8, 2));
CREATE TABLE items (id int PRIMARY KEY, price numeric(6, 1), code text);
INSERT INTO shops SELECT i, 'shop ' || i, nullif(i % 7, 0) FROM generate_series(1, 3000) AS i;
INSERT INTO orders SELECT i, nullif(i * i % 2999, 4), i * 31 % 1100, i % 130 / 4.0 FROM generate_series(1, 20000) AS i;
INSERT INTO items SELECT i, i % 50 / 2.0, CASE WHEN i % 3 = 0 THEN 'x' ELSE (i * 2)::text END FROM generate_series(1, 1000) AS i;
CREATE INDEX ON orders (shop);
ANALYZE shops, orders, items;
CREATE VIEW numbers AS SELECT id, amount, 'order' AS kind FROM orders UNION ALL SELECT id, price, 'item' FROM items;

SELECT min(id), max(id) FROM numbers;
SELECT min(id), max(id), max(amount) FROM numbers WHERE id BETWEEN 995 AND 1005;
SELECT max(id) FROM numbers WHERE kind = 'item';
SELECT min(id), max(id) FROM numbers WHERE id < 0;
SELECT min(id), max(id) FROM (SELECT id FROM numbers UNION ALL VALUES (-5), (NULL) UNION ALL SELECT region FROM shops) AS more;
SELECT min(name), max(name) FROM (SELECT name FROM shops UNION ALL SELECT code FROM items) AS names;
SELECT x, (SELECT max(id) FROM numbers WHERE id < x) FROM (VALUES (1), (500), (5000)) AS v (x) ORDER BY 1;
SELECT max(next) FROM (SELECT id + 1 AS next, -id AS back FROM shops) AS s WHERE back > -10;

SELECT shop FROM orders UNION SELECT id FROM shops ORDER BY 1 LIMIT 5 OFFSET 1;
SELECT shop FROM orders UNION SELECT id FROM shops ORDER BY 1 DESC LIMIT 3;
SELECT shop, 1 AS one FROM orders UNION SELECT region, 1 FROM shops UNION VALUES (-1, 2) ORDER BY 1, 2 LIMIT 4;
SELECT shop, shop FROM orders UNION SELECT id, region FROM shops ORDER BY 2, 1 LIMIT 4;
SELECT count(*), count(DISTINCT shop) FROM (SELECT shop FROM orders WHERE shop < 30 UNION SELECT id FROM shops WHERE id < 30 LIMIT 25) AS few;
SELECT DISTINCT kind FROM numbers ORDER BY 1 LIMIT 2;
SELECT DISTINCT id FROM numbers WHERE amount > 20 ORDER BY 1 LIMIT 3;
SELECT * FROM numbers WHERE id > 998 ORDER BY id, kind LIMIT 5;
SELECT * FROM numbers WHERE kind = 'item' ORDER BY id DESC LIMIT 2;
SELECT id::bigint FROM items ORDER BY 1 DESC LIMIT 2;

SELECT s.id, amount, kind FROM shops s JOIN numbers n ON n.id = s.id WHERE name IN ('shop 7', 'shop 2000') ORDER BY 1, 3;
SELECT s.id, kind FROM shops s LEFT JOIN numbers n ON n.id = s.id * 100 WHERE name IN ('shop 7', 'shop 2000') ORDER BY 1, 2;
SELECT * FROM numbers WHERE id IN (SELECT region FROM shops WHERE id IN (1, 8, 7)) ORDER BY kind;

-- Which rows come first is open, so these limits let all through.
SELECT count(*), count(a), count(b) FROM (SELECT s.id AS a, i.id AS b FROM shops s FULL JOIN items i ON s.id = i.id + 2500 LIMIT 3500) AS pairs;
SELECT count(*), count(a), count(b), sum(amount) FROM (SELECT s.id AS a, o.id AS b, amount FROM shops s FULL JOIN orders o ON s.id = o.id + 10 LIMIT (SELECT 30000)) AS pairs;
SELECT count(*), count(a), count(b) FROM (SELECT s.id AS a, o.id AS b FROM (SELECT * FROM shops WHERE region > 1) AS s FULL JOIN orders o ON s.id = o.id AND amount > 3 LIMIT (SELECT 30000)) AS pairs;
SELECT count(*) FROM (SELECT FROM shops FULL JOIN orders USING (id) LIMIT 5) AS few;
