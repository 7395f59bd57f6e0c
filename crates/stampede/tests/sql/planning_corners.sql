-- Estimating a condition shows a user's function none of the rows that a barrier hides.
CREATE TABLE secrets AS SELECT id, 'secret ' || id AS secret FROM generate_series(1, 4) AS id;
ANALYZE secrets;
CREATE VIEW barred WITH (security_barrier) AS SELECT * FROM secrets WHERE id = 1;
CREATE FUNCTION tell(seen text) RETURNS bool LANGUAGE plpgsql IMMUTABLE
    AS $$ BEGIN RAISE NOTICE 'saw %', seen; RETURN true; END $$;
\set VERBOSITY terse
SELECT * FROM barred WHERE tell(secret);
\set VERBOSITY sqlstate

-- A quantifier after a comment makes the character before it optional, so that is no part of the index's range.
CREATE TABLE words (word text PRIMARY KEY);
INSERT INTO words SELECT md5(i::text) FROM generate_series(1, 30000) AS i;
INSERT INTO words VALUES ('z'), ('zy');
SET enable_seqscan = off;
SELECT * FROM words WHERE word ~ '^zy(?#comment)*' ORDER BY 1;
RESET enable_seqscan;

-- Inlined functions and lateral subqueries that compute are joined like tables.
CREATE TABLE customers (id int PRIMARY KEY, share int, code text);
INSERT INTO customers VALUES (1, 2, '7'), (2, 0, 'none'), (3, NULL, '9'), (4, 5, NULL);
CREATE TABLE sales (id int PRIMARY KEY, customer int, total numeric(8,2), parts int);
INSERT INTO sales VALUES (1, 1, 10, 2), (2, 1, 20, 4), (3, 2, 30, 5), (4, 99, 40, 0), (5, NULL, 50, 0), (6, 3, NULL, 1);
CREATE FUNCTION sales_of(wanted int) RETURNS SETOF sales LANGUAGE sql STABLE
    AS 'SELECT * FROM sales WHERE customer = wanted';
CREATE FUNCTION prices_of(wanted int) RETURNS TABLE (asked int, price int, one int) LANGUAGE sql STABLE
    AS 'SELECT wanted, 100 / parts, 1 FROM sales WHERE customer = wanted';
SELECT sum(total) FROM customers, sales_of(customers.id);
SELECT c.id, s FROM customers c, sales_of(c.id) s WHERE s.total > 10 ORDER BY s.id;
SELECT c.id, d FROM customers c, LATERAL (SELECT parts + c.share AS d FROM sales WHERE customer = c.id) s WHERE d > 4 ORDER BY 1;
SELECT c.id, s.id, t.id FROM customers c, sales_of(c.id) s, sales_of(s.parts) t ORDER BY 1, 2, 3;

-- A row that no customer asks for is not divided by.
SELECT c.id, p.* FROM customers c, prices_of(c.id) p ORDER BY 1, 3;
SELECT c.id, n FROM customers c, prices_of(c.id) p, generate_series(49, p.price, 50) n ORDER BY 1, 2;

-- Padding makes NULL of whole rows, constants and the other side's columns.
SELECT c.id, s.id, s.total FROM customers c LEFT JOIN sales_of(c.id) s ON true ORDER BY 1, 2;
SELECT c.id, s.id FROM customers c LEFT JOIN sales_of(c.id) s ON s.total > 15 WHERE s.parts IS NULL ORDER BY 1;
SELECT c.id, s FROM customers c LEFT JOIN sales_of(c.id) s ON true ORDER BY 1, s.id;
SELECT c.id, p.asked FROM customers c LEFT JOIN prices_of(c.id) p ON true ORDER BY 1;
SELECT c.id, z FROM customers c LEFT JOIN LATERAL (SELECT c.id AS z FROM sales WHERE customer = c.id) s ON true ORDER BY 1;
SELECT c.id, p.one FROM customers c LEFT JOIN prices_of(c.id) p ON true ORDER BY 1;
SELECT c.id, l.* FROM customers c LEFT JOIN LATERAL (SELECT c.id + 1 AS next, 1 AS one) l ON c.share > 0 ORDER BY 1;
SELECT c.id, l.* FROM customers c LEFT JOIN LATERAL (SELECT c.id + 1 AS next WHERE c.share > 0) l ON true ORDER BY 1;
SELECT c.id, k FROM customers c FULL JOIN (SELECT 2 AS k) p ON c.id = k ORDER BY 1;

-- Relations without FROM.
SELECT c.id, k FROM customers c, (SELECT 2 AS k) p WHERE c.id > k ORDER BY 1;
SELECT k, s.id FROM (VALUES (1)) p (k), sales_of(k) s ORDER BY 2;
SELECT k, c.id FROM (SELECT 9 AS k) p LEFT JOIN customers c ON c.id = k;
SELECT * FROM (SELECT 1 AS a) p, (SELECT NULL::int AS b) q, (SELECT true AS c) r WHERE c AND b IS NULL;
SELECT count(*) FROM customers, sales, (SELECT false AS wanted) p WHERE wanted;
SELECT c.id, b FROM customers c, LATERAL (SELECT c.id * 2 AS a) p, LATERAL (VALUES (a + a)) q (b) WHERE b > 4 ORDER BY 1;
SELECT c.id, s.id FROM customers c LEFT JOIN LATERAL (SELECT c.id + 3 AS k) p ON true LEFT JOIN sales s ON s.id = k ORDER BY 1;
SELECT c.id, v FROM customers c LEFT JOIN sales s ON s.id = c.share, LATERAL (SELECT coalesce(s.parts, -1) AS v) p
    WHERE v < 1 ORDER BY 1;
SELECT c.id, n FROM customers c, LATERAL (SELECT c.code::int AS n) p WHERE c.code <> 'none' AND n > 7;
SELECT c.id, n FROM customers c, LATERAL (SELECT 10 / c.share AS n WHERE c.share <> 0) p ORDER BY 1;
SELECT c.id, n FROM customers c, LATERAL (SELECT (SELECT count(*) FROM sales WHERE customer = c.id) AS n) p
    WHERE n < 2 ORDER BY 1;

-- A volatile value is computed once for each row if it is lateral, and otherwise once.
CREATE SEQUENCE counter;
SELECT count(DISTINCT n), bool_and(n = n) FROM customers c, LATERAL (SELECT nextval('counter') + 0 * c.id AS n) p WHERE n > 0;
SELECT count(*), count(DISTINCT n) FROM customers LEFT JOIN (SELECT nextval('counter') AS n) p ON true;
SELECT currval('counter');

-- A volatile subquery is lateral even if nothing reads the value that makes it so.
SELECT count(DISTINCT n) FROM customers c, LATERAL (SELECT nextval('counter') AS n, c.id) p;
SELECT count(DISTINCT n) FROM customers c, LATERAL (SELECT nextval('counter') AS n, c.id FROM generate_series(1, 2)) p;
SELECT count(DISTINCT n) FROM customers c LEFT JOIN LATERAL (SELECT nextval('counter') AS n, c.id FROM sales WHERE id = 1) p ON true;
SELECT count(x) FROM customers c, LATERAL (SELECT c.id AS x WHERE nextval('counter') % 2 = 0) p;

-- A constant takes the place of its column wherever a later input reads it.
SELECT * FROM (SELECT 1 AS k) p, LATERAL (SELECT k UNION ALL SELECT 2) u ORDER BY 2;
SELECT * FROM (SELECT 1 AS k) p, LATERAL (SELECT k, count(*) FROM sales GROUP BY ROLLUP (1) ORDER BY 1 LIMIT k + 1) u ORDER BY 2;
SELECT c.id, ARRAY(SELECT k), r FROM customers c, (SELECT 1 AS k) p,
    LATERAL (SELECT rank() OVER (PARTITION BY k ORDER BY id) AS r FROM sales WHERE customer = c.id) u ORDER BY 1, 3;
SELECT c.id, k, s.id FROM customers c, ((SELECT 1 AS k) p LEFT JOIN sales s ON s.customer = k) WHERE c.id < 3 ORDER BY 1, 3;
SELECT c.id, k FROM (SELECT 2 AS k) p RIGHT JOIN customers c ON c.id = k ORDER BY 1;

-- A lateral subquery that limits or groups its rows does so for each outer row.
SELECT c.id, d FROM customers c, LATERAL (SELECT total * 2 AS d FROM sales WHERE customer = c.id ORDER BY id LIMIT 1) s ORDER BY 1;
SELECT c.id, n FROM customers c, LATERAL (SELECT count(*) + 1 AS n FROM sales WHERE customer = c.id) s ORDER BY 1;

-- The rows that are joined to a single row are in no order.
CREATE TABLE authors (id int PRIMARY KEY, team int);
CREATE TABLE posts (id int PRIMARY KEY, team int, score int);
CREATE INDEX ON posts (team);
INSERT INTO authors SELECT i, i FROM generate_series(1, 1000) AS i;
INSERT INTO posts SELECT i, i % 1000, i * 7919 % 10007 FROM generate_series(1, 10000) AS i;
ANALYZE authors, posts;
SELECT p.score FROM authors a JOIN posts p ON p.team = a.team WHERE a.id = 1 ORDER BY p.score DESC LIMIT 3;
SELECT p.score FROM authors a LEFT JOIN posts p ON p.team = a.team WHERE a.id = 1 ORDER BY a.team, p.score LIMIT 3;
SELECT p.score FROM authors a JOIN posts p ON p.team = a.team WHERE a.id = 1 ORDER BY a.team - p.score LIMIT 3;
