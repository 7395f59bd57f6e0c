-- A stable SQL function in FROM is planned as a subquery, and must give what a call would.
CREATE TABLE stock (id int PRIMARY KEY, shop int, price numeric(6, 2), name text);
INSERT INTO stock SELECT n, n % 3, n * 1.25, nullif('n' || n, 'n4') FROM generate_series(1, 7) n;
CREATE FUNCTION of_shop(shop int) RETURNS SETOF stock LANGUAGE sql STABLE AS 'SELECT * FROM stock WHERE shop = of_shop.shop';
CREATE FUNCTION totals(factor int) RETURNS TABLE (shop bigint, total numeric, fixed int) LANGUAGE sql STABLE
    AS 'SELECT shop, sum(price * factor) + sum(factor), factor FROM stock GROUP BY shop';
CREATE FUNCTION dearest(n int) RETURNS SETOF int LANGUAGE sql STABLE AS 'SELECT price FROM stock ORDER BY price DESC LIMIT n';
CREATE FUNCTION whole(n int) RETURNS SETOF stock LANGUAGE sql STABLE AS 'SELECT stock FROM stock WHERE id = n';
CREATE FUNCTION loose() RETURNS SETOF record LANGUAGE sql IMMUTABLE AS $$VALUES (1, 'a'), (2, 'b')$$;
CREATE FUNCTION below(n int) RETURNS SETOF int LANGUAGE sql IMMUTABLE
    AS 'WITH RECURSIVE c(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c WHERE i + 1 < n) SELECT i FROM c';
CREATE FUNCTION atomic(n int) RETURNS SETOF text LANGUAGE sql STABLE BEGIN ATOMIC SELECT name FROM stock WHERE id <= n; END;

SELECT * FROM of_shop(1) WHERE id > 1 ORDER BY id;
SELECT s, to_json(s) FROM of_shop(2) s ORDER BY id;
SELECT a.id, b.id FROM of_shop(0) a JOIN of_shop(1) b ON b.id = a.id + 1 ORDER BY 1;
SELECT n, id FROM generate_series(2, 3) n LEFT JOIN of_shop(n) ON true ORDER BY 1, 2;
SELECT n, t.* FROM generate_series(1, 2) n, totals(n) t ORDER BY 1, 2;
SELECT n, (SELECT max(total) FROM totals(n)) FROM generate_series(1, 2) n GROUP BY n ORDER BY 1;
SELECT (SELECT count(*) FROM totals(id)) FROM stock GROUP BY shop;
SELECT (SELECT count(*) FROM of_shop(min(shop))) FROM stock;
SELECT id, d FROM stock, dearest(shop) d WHERE id < 4 ORDER BY 1, 2;
SELECT * FROM dearest(3) WITH ORDINALITY;
SELECT * FROM whole(4);
SELECT * FROM loose() AS (n bigint, t text) ORDER BY 1;
SELECT * FROM loose() AS (n int);
SELECT n, sum(i) FROM generate_series(1, 4) n, below(n) i GROUP BY n ORDER BY 1;
WITH stock AS (SELECT 1) SELECT * FROM atomic(2) ORDER BY 1;
SELECT id FROM of_shop(0) FOR UPDATE;
UPDATE stock SET price = t.total FROM totals(1) t WHERE t.shop = stock.shop AND id = 1 RETURNING price;

-- The body is read as the caller, even below a view.
CREATE ROLE inlined_sets_reader;
CREATE VIEW all_totals AS SELECT * FROM totals(1);
GRANT SELECT ON all_totals TO inlined_sets_reader;
SET ROLE inlined_sets_reader;
SELECT * FROM all_totals;
RESET ROLE;
DROP VIEW all_totals;
DROP ROLE inlined_sets_reader;

CREATE VIEW first_shop AS SELECT * FROM of_shop(1);
ALTER TABLE stock ADD note text DEFAULT 'new';
SELECT * FROM first_shop ORDER BY id;
SELECT * FROM of_shop(0) ORDER BY id;
ALTER TABLE stock DROP note;
SELECT s FROM of_shop(0) s ORDER BY id;

CREATE FUNCTION rolled(x int, y int) RETURNS TABLE (k int, l int, m int) LANGUAGE sql STABLE AS 'SELECT x, y, 1 GROUP BY ROLLUP (x)';
SELECT * FROM rolled(1, 1) ORDER BY 1;

-- As in a dump, where the body's names cannot be found.
SET search_path = '';
CREATE VIEW public.restored AS SELECT * FROM public.dearest(1);
CREATE MATERIALIZED VIEW public.unfilled AS SELECT * FROM public.dearest(1) WITH NO DATA;
SELECT * FROM public.restored;
RESET search_path;
SELECT * FROM restored;
