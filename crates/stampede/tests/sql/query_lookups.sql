-- Joins that look up a few rows in a view, a subquery or another join.
CREATE TABLE shops (id int PRIMARY KEY, name text UNIQUE, region int);
CREATE TABLE orders (id bigint PRIMARY KEY, shop int, item int, amount numeric(8, 2));
CREATE TABLE items (id int PRIMARY KEY, price numeric(6, 1), code text);
INSERT INTO shops SELECT i, 'shop ' || i, nullif(i % 7, 0) FROM generate_series(1, 3000) AS i;
INSERT INTO orders SELECT i, nullif(i * i % 2999, 4), i * 31 % 1100, i % 130 / 4.0 FROM generate_series(1, 20000) AS i;
INSERT INTO items SELECT i, i % 50 / 2.0, CASE WHEN i % 3 = 0 THEN 'x' ELSE (i * 2)::text END FROM generate_series(1, 1000) AS i;
CREATE INDEX ON orders (shop);
ANALYZE shops, orders, items;
CREATE VIEW priced AS SELECT orders.id, shop, amount * price AS total FROM orders JOIN items ON item = items.id;
CREATE VIEW doubled AS SELECT id, shop, coalesce(amount * 2, 0) AS twice, 'order' AS kind FROM orders;

-- Outer, semi and anti joins with a join.
SELECT s.id, o.id, price FROM shops s LEFT JOIN (orders o JOIN items i ON i.id = item) ON shop = s.id WHERE name IN ('shop 9', 'shop 4') ORDER BY 1, 2;
SELECT s.id, count(p.id) FROM shops s LEFT JOIN priced p ON shop = s.id AND region = 1 WHERE name IN ('shop 1', 'shop 9') GROUP BY 1 ORDER BY 1;
SELECT id FROM shops s WHERE EXISTS (SELECT FROM priced WHERE shop = s.id AND total > 500) ORDER BY id LIMIT 4;
SELECT id FROM shops s WHERE NOT EXISTS (SELECT FROM priced WHERE shop = s.id AND total > region) ORDER BY id DESC LIMIT 4;
SELECT id FROM orders WHERE EXISTS (SELECT FROM shops WHERE id = shop AND name LIKE '%77') ORDER BY id LIMIT 4;

-- Computed columns are NULL in a padded row.
SELECT s.id, max(twice), max(kind) FROM shops s LEFT JOIN doubled d ON shop = s.id WHERE name IN ('shop 9', 'shop 4') GROUP BY 1 ORDER BY 1;
SELECT d.id, twice, kind, name FROM doubled d JOIN shops s ON shop = s.id ORDER BY d.id LIMIT 3;
SELECT d.id, twice, name FROM doubled d LEFT JOIN shops s ON shop = s.id WHERE d.id < 4 ORDER BY twice DESC;
SELECT s.id, twice, kind FROM doubled d RIGHT JOIN shops s ON d.id = s.id * 10 WHERE s.id BETWEEN 2000 AND 2001 ORDER BY 1;
SELECT n, amount FROM (SELECT id, code::int AS n FROM items WHERE code <> 'x') AS i JOIN orders ON orders.id = i.id ORDER BY i.id LIMIT 3;

-- Groups, windows and limits see the same rows as without the join.
SELECT id FROM shops s WHERE (SELECT count(*) FROM orders WHERE shop = s.id) > 12 ORDER BY id LIMIT 3;
SELECT x FROM (VALUES (1), (4), (9), (NULL)) AS v (x) WHERE (SELECT count(*) FROM orders WHERE shop = x) = 0 ORDER BY 1;
SELECT x, id, place FROM (VALUES (9), (9), (4)) AS v (x) JOIN (SELECT id, shop, rank() OVER (PARTITION BY shop ORDER BY id DESC) AS place FROM orders) AS o ON shop = x AND place < 3 ORDER BY 2;
SELECT x, place FROM (VALUES (9), (70)) AS v (x) JOIN (SELECT id, rank() OVER (ORDER BY id DESC) AS place FROM orders) AS o ON id = x ORDER BY 1;
SELECT x, id FROM (VALUES (2), (70)) AS v (x) LEFT JOIN (SELECT id FROM orders ORDER BY id LIMIT 5) AS o ON id = x ORDER BY 1;
SELECT x, id FROM (VALUES (9), (4)) AS v (x) LEFT JOIN (SELECT DISTINCT ON (shop) shop, id FROM orders ORDER BY shop, id DESC) AS o ON shop = x ORDER BY 1;

-- The order comes from a query, or from a value that a join makes equal.
SELECT d.id, twice, name FROM doubled d JOIN shops s ON shop = s.id WHERE twice > 60 ORDER BY d.id DESC LIMIT 3;
SELECT shop, n, name FROM (SELECT shop, count(*) AS n FROM orders GROUP BY 1) AS o LEFT JOIN shops s ON s.id = shop ORDER BY shop DESC LIMIT 3;
SELECT shop, n, name FROM (SELECT shop, count(*) AS n FROM orders GROUP BY 1) AS o JOIN shops s ON s.id = shop ORDER BY shop LIMIT 3;
SELECT s.id, o.id FROM shops s JOIN orders o ON o.id = s.id AND o.item > 500 ORDER BY s.id DESC, amount LIMIT 3;
SELECT s.id, o.id FROM shops s LEFT JOIN orders o ON o.shop = s.id ORDER BY o.shop DESC, s.id LIMIT 3;
SELECT shop, count(*) FROM orders GROUP BY 1 HAVING count(*) > 13 ORDER BY 1 LIMIT 3;

-- Two leaves that the query could be searched for, and one that it is searched for twice.
SELECT p.id, total FROM shops s JOIN (SELECT * FROM priced WHERE total >= 0) AS p ON shop = s.id JOIN items i ON i.id = p.id WHERE name = 'shop 9' AND i.id < 10 ORDER BY 1;
SELECT a.id, n FROM shops a JOIN shops b ON a.id = b.id JOIN (SELECT shop, count(*) AS n FROM orders GROUP BY 1) AS o ON shop = b.id WHERE a.name = 'shop 9';

-- Repeated left values, where a semi join reads only some of the rows for each.
SELECT x, y, n FROM (VALUES (9, 1), (4, 2), (9, 3), (NULL, 4), (4, 5), (NULL, 6)) AS v (x, y) LEFT JOIN (SELECT shop, count(*) AS n FROM orders GROUP BY 1) AS o ON shop = x ORDER BY y;
SELECT y FROM (VALUES (9, 0), (9, 15000), (9, 30000), (9, 1)) AS v (x, y) WHERE EXISTS (SELECT FROM priced WHERE shop = x AND id + 0 > y) ORDER BY 1;
SELECT x, shown FROM (VALUES (2.5), (2.50), (2.5)) AS v (x), LATERAL (SELECT x::text AS shown FROM items ORDER BY id LIMIT 1) AS l ORDER BY 2;

-- Nothing fails on a row that a guard removes, or that no row asks for.
SELECT s.id FROM shops s JOIN (SELECT id, code FROM items GROUP BY 1 HAVING max(code) <> 'x') AS i ON i.id = s.id AND code::int > region ORDER BY s.id DESC LIMIT 2;
SELECT count(*) FROM (SELECT id, 0 AS zero FROM shops) AS s JOIN orders o ON o.id = s.id WHERE zero <> 0 AND item / zero > 1;
SELECT count((SELECT sum(item * 10000000) FROM orders WHERE shop = -o.id)) FROM orders o;
SELECT id FROM (SELECT id, 'x'::text AS z FROM items UNION ALL SELECT id, '1' FROM shops) AS u WHERE z <> 'x' AND id > z::int AND id < 4 ORDER BY 1;

-- A subquery for each row of a whole table.
SELECT sum((SELECT count(*) FROM orders WHERE shop = o.id)), sum((SELECT max(amount) FROM orders WHERE shop = o.item)) FROM orders o;
SELECT item % 3, count(*) FILTER (WHERE EXISTS (SELECT FROM shops WHERE id = shop)) FROM orders GROUP BY 1 ORDER BY 1;
SELECT (SELECT count(*) FROM orders WHERE shop = o.id) AS n, count(*) FROM orders o GROUP BY 1 ORDER BY 1;

-- A condition that reads no row is tested first.
CREATE FUNCTION says(answer boolean) RETURNS boolean LANGUAGE plpgsql STABLE AS 'BEGIN RETURN answer; END';
SELECT count(*) FROM orders WHERE EXISTS (SELECT FROM items WHERE id < 0) AND 1 / (id - 5) = 0;
SELECT count(*) FROM orders JOIN shops s ON s.id = shop WHERE says(NULL) AND 1 / (s.id - 5) = 0;
SELECT count(*) FROM orders JOIN shops s ON s.id = shop WHERE says(true) AND (SELECT count(*) FROM items) > 5;
SELECT count(*), count(s.id) FROM orders LEFT JOIN shops s ON s.id = shop AND says(false);
PREPARE guarded (int) AS SELECT count(*) FROM orders JOIN shops s ON s.id = shop WHERE $1 <> 0 AND says(1 / $1 > 0);
EXECUTE guarded (0);
SELECT count(*) FROM (SELECT id FROM items UNION ALL SELECT id FROM shops) AS ids WHERE length(current_user) < 0 AND (SELECT id FROM items) > 0;
SELECT count(*) FROM orders WHERE (id = 5 OR shop = 9) AND NOT says(length(current_user) + 1 > 0) AND (SELECT id FROM items) > 0;
SELECT id, (SELECT 1 WHERE s.id < 0 AND (SELECT id FROM items) = 1) FROM shops s WHERE id < 3 ORDER BY 1;
SELECT id, (SELECT count(*) FROM items WHERE says(s.id < 0) AND (SELECT id FROM items) = 1) FROM shops s WHERE id < 3 ORDER BY 1;
SELECT * FROM (SELECT count(*) FROM orders) AS counted WHERE says(false);
SELECT id FROM orders WHERE id < 0 AND (SELECT 1 / (id - 1) FROM items WHERE id = 1) > 0;
