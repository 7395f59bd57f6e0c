-- Queries that an index's order lets stop at their LIMIT.
CREATE TABLE shops (id int PRIMARY KEY, name text, code int UNIQUE, tags int[]);
CREATE TABLE orders (id int PRIMARY KEY, shop int, at int, amount int);
INSERT INTO shops SELECT i, 'shop ' || i * 7 % 100, CASE WHEN i > 3 THEN i END, ARRAY[i, -i] FROM generate_series(1, 2000) AS i;
INSERT INTO orders SELECT i, i * i % 1999 + 1, i * 31 % 10007, i % 13 FROM generate_series(1, 10000) AS i;
CREATE INDEX ON orders (shop, at);
ANALYZE shops, orders;

SELECT DISTINCT ON (shop) shop, at FROM orders ORDER BY shop, at LIMIT 3 OFFSET 1;
SELECT DISTINCT ON (shop) shop, at FROM orders ORDER BY shop DESC, at DESC LIMIT 2;
SELECT DISTINCT ON (shop) shop, at FROM orders ORDER BY shop, at DESC LIMIT 2;
SELECT * FROM (SELECT DISTINCT ON (shop) shop, at FROM orders ORDER BY shop, at) AS first ORDER BY shop DESC LIMIT 2;

-- Groups of a join.
SELECT shops.id, name, count(orders.id) FROM shops LEFT JOIN orders ON shop = shops.id GROUP BY shops.id ORDER BY shops.id LIMIT 4;
SELECT shops.id, name, sum(amount) FROM shops JOIN orders ON shop = shops.id GROUP BY name, shops.id ORDER BY shops.id DESC LIMIT 3;
SELECT shops.id, amount, count(*) FROM shops JOIN orders ON shop = shops.id GROUP BY 1, 2 ORDER BY 1, 2 LIMIT 8;
SELECT count(*), sum(n) FROM (SELECT count(*) AS n FROM shops JOIN orders ON shop = shops.id WHERE shops.id < 9 GROUP BY shops.id, amount % 2 LIMIT 50) AS few;
SELECT shops.id, count(*) FROM shops JOIN orders ON shop = shops.id GROUP BY 1 HAVING count(*) > 10 ORDER BY 1 LIMIT 3;

-- Ties in a unique key.
SELECT id, name FROM shops ORDER BY id DESC, name LIMIT 2;
SELECT code, id FROM shops ORDER BY code DESC, id LIMIT 4;
SELECT code, id FROM shops ORDER BY code DESC, id DESC LIMIT 4;
SELECT shops.id, at FROM shops JOIN orders ON shop = shops.id ORDER BY shops.id, amount, at LIMIT 4;
CREATE TABLE places (place int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, who int);
INSERT INTO places SELECT i, i FROM generate_series(1, 2000) AS i;
ANALYZE places;
BEGIN;
INSERT INTO places VALUES (1, 0);
SELECT * FROM places ORDER BY place, who LIMIT 2;
ROLLBACK;

-- A subquery's order serves the query around it only if it is the same.
CREATE VIEW sorted AS SELECT id AS number, -id AS negated, at FROM orders ORDER BY id;
SELECT * FROM sorted ORDER BY number LIMIT 2;
SELECT * FROM sorted WHERE at > 9000 ORDER BY number LIMIT 2;
SELECT * FROM sorted ORDER BY number DESC LIMIT 2;
SELECT * FROM sorted ORDER BY negated LIMIT 2;
SELECT id FROM (SELECT id, amount FROM orders ORDER BY id LIMIT 100) AS few WHERE amount = 3 ORDER BY id LIMIT 2 OFFSET 6;
SELECT id FROM (SELECT id, amount FROM orders ORDER BY amount, id LIMIT 5) AS few ORDER BY amount, id LIMIT 9;
SELECT id FROM (SELECT id, amount FROM orders ORDER BY amount) AS every ORDER BY amount, id DESC LIMIT 2;

-- Lateral subqueries and functions.
SELECT id, tag FROM shops, unnest(tags) AS tag WHERE tag < 0 ORDER BY id DESC LIMIT 3;
SELECT shops.id, last.at FROM shops LEFT JOIN LATERAL (SELECT at FROM orders WHERE shop = shops.id ORDER BY at DESC LIMIT 1) AS last ON true
    ORDER BY shops.id LIMIT 4;
SELECT shops.id, total, other.name FROM shops
    CROSS JOIN LATERAL (SELECT sum(amount)::int AS total FROM orders WHERE shop = shops.id) AS sold
    JOIN shops AS other ON other.id = total ORDER BY shops.id LIMIT 3;
SELECT id, tag FROM shops, unnest(tags) AS tag ORDER BY id, tag LIMIT 3;

-- A unique key stands for the other keys of a group, unless it can be NULL.
SELECT code, id, count(*) FROM shops GROUP BY code, id ORDER BY code DESC, id DESC LIMIT 4;
