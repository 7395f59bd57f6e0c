CREATE TABLE stock (id int PRIMARY KEY, qty int);

-- A version that does not exist is NULL as a whole, and in its system columns.
INSERT INTO stock VALUES (1, 1), (2, 2) RETURNING old, new, old.ctid, old.xmin, old.tableoid, new.tableoid::regclass;
DELETE FROM stock WHERE id = 2 RETURNING old, new, new.ctid, new.xmax, new.tableoid;

-- xmax tells which rows an upsert inserted.
INSERT INTO stock VALUES (1, 5), (3, 5) ON CONFLICT (id) DO UPDATE SET qty = excluded.qty RETURNING id, xmax = 0, old;
INSERT INTO stock VALUES (3, 5), (4, 5) ON CONFLICT DO NOTHING RETURNING id, xmax;
UPDATE stock SET qty = 0 WHERE id = 4 RETURNING xmax;
