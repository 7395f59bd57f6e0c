-- Both ends of a key are checked, and a NULL refers to nothing.
CREATE TABLE parent (id int PRIMARY KEY, name text UNIQUE);
CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES parent);
INSERT INTO parent SELECT i, 'p' || i FROM generate_series(1, 3000) i;
INSERT INTO child SELECT i, nullif(i % 2500, 0) FROM generate_series(1, 5000) i;
INSERT INTO child VALUES (0, 0);
INSERT INTO child SELECT -i, i FROM generate_series(1, 3001) i;
UPDATE child SET parent = 9000 WHERE id = 1;
DELETE FROM parent WHERE id = 7;
UPDATE parent SET id = -7 WHERE id = 7;
UPDATE parent SET id = id, name = 'seven' WHERE id = 7;
DELETE FROM parent WHERE id >= 2500;
COPY child FROM stdin;
6000	1
6001	2999
\.
INSERT INTO child VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET parent = -1;
WITH made AS (INSERT INTO parent VALUES (-1) RETURNING id) INSERT INTO child SELECT id, id FROM made;
TRUNCATE parent;
DROP TABLE parent;
ALTER TABLE parent DROP CONSTRAINT parent_pkey;
ALTER TABLE parent DROP COLUMN id;
ALTER TABLE parent SET UNLOGGED;
ALTER TABLE child ALTER parent TYPE text;
ALTER TABLE child ALTER parent TYPE bigint USING parent * 100000 / 100000 + (parent = 5)::int * 9000;
TRUNCATE parent CASCADE;
DROP TABLE parent CASCADE;
INSERT INTO child VALUES (1, 1);

-- Every action, over a key of two columns in another order than its index.
CREATE TABLE pair (a int, b text, PRIMARY KEY (b, a));
INSERT INTO pair VALUES (0, 'none'), (1, 'x'), (2, 'y'), (3, 'z');
CREATE TABLE cascades (a int, b text, FOREIGN KEY (a, b) REFERENCES pair (a, b) ON UPDATE CASCADE ON DELETE CASCADE);
CREATE TABLE nulls (a int, b text, FOREIGN KEY (a, b) REFERENCES pair (a, b) ON UPDATE SET NULL ON DELETE SET NULL (b));
CREATE TABLE defaults (a int DEFAULT 0, b text DEFAULT 'none',
    FOREIGN KEY (b, a) REFERENCES pair ON UPDATE SET DEFAULT ON DELETE SET DEFAULT);
CREATE TABLE restricts (a int, b text, FOREIGN KEY (b, a) REFERENCES pair MATCH FULL ON UPDATE RESTRICT ON DELETE RESTRICT);
INSERT INTO cascades SELECT * FROM pair WHERE a IN (1, 2);
INSERT INTO nulls SELECT * FROM pair WHERE a IN (1, 2);
INSERT INTO defaults SELECT * FROM pair WHERE a IN (1, 2);
INSERT INTO restricts VALUES (3, 'z'), (NULL, NULL);
INSERT INTO restricts VALUES (3, NULL);
UPDATE pair SET a = 10 WHERE a = 1;
DELETE FROM pair WHERE a = 2;
SELECT 'cascades', * FROM cascades UNION ALL SELECT 'nulls', * FROM nulls UNION ALL SELECT 'defaults', * FROM defaults ORDER BY 1, 2;
DELETE FROM pair WHERE a = 0;
DELETE FROM pair WHERE a = 3;

-- NO ACTION accepts another row that takes the key over.
CREATE TABLE slot (id int UNIQUE);
CREATE TABLE holder (slot int REFERENCES slot (id));
INSERT INTO slot VALUES (1), (2);
INSERT INTO holder VALUES (1);
UPDATE slot SET id = id - 1;

-- A long chain of self references takes no stack.
CREATE TABLE node (id int PRIMARY KEY, up int REFERENCES node ON DELETE CASCADE ON UPDATE CASCADE);
CREATE INDEX ON node (up);
INSERT INTO node SELECT i, nullif(i - 1, 0) FROM generate_series(300, 1, -1) i;
UPDATE node SET id = id + 1000;
SELECT min(up), max(up) FROM node;
DELETE FROM node WHERE id = 1003;
SELECT * FROM node ORDER BY 1;

-- The columns' types may differ.
CREATE TABLE typed (i int UNIQUE, n numeric(6, 2) UNIQUE, t text UNIQUE, d timestamp UNIQUE);
INSERT INTO typed VALUES (1, 2, 'a', '2020-01-01');
CREATE TABLE other (i bigint REFERENCES typed (i), n int REFERENCES typed (n), t char(3) REFERENCES typed (t), d date REFERENCES typed (d));
INSERT INTO other VALUES (1, 2, 'a', '2020-01-01');
INSERT INTO other (i) VALUES (4294967297);
INSERT INTO other (n) VALUES (100000);
UPDATE typed SET t = 'b';
CREATE TABLE wrong (i numeric REFERENCES typed (i));
CREATE TABLE wrong (i int REFERENCES typed);
CREATE TABLE wrong (i int REFERENCES other (i));
CREATE TEMP TABLE wrong (i int REFERENCES typed (i));

-- NOT VALID and NOT ENFORCED.
CREATE TABLE late (slot int);
INSERT INTO late VALUES (1), (5);
ALTER TABLE late ADD FOREIGN KEY (slot) REFERENCES slot (id);
ALTER TABLE late ADD CONSTRAINT k FOREIGN KEY (slot) REFERENCES slot (id) NOT VALID;
INSERT INTO late VALUES (6);
ALTER TABLE late VALIDATE CONSTRAINT k;
ALTER TABLE late ALTER CONSTRAINT k NOT ENFORCED;
INSERT INTO late VALUES (6);
ALTER TABLE late ALTER CONSTRAINT k ENFORCED;
DELETE FROM late WHERE slot > 1;
ALTER TABLE late ALTER CONSTRAINT k ENFORCED;
ALTER TABLE late ALTER CONSTRAINT k DEFERRABLE INITIALLY DEFERRED;

-- A deferred check waits for the commit, and follows savepoints.
BEGIN;
INSERT INTO late VALUES (7), (8);
INSERT INTO slot VALUES (7);
DELETE FROM late WHERE slot = 8;
SAVEPOINT s;
INSERT INTO late SELECT generate_series(100, 3000);
ROLLBACK TO s;
INSERT INTO late VALUES (1);
COMMIT;
BEGIN;
INSERT INTO late VALUES (9);
SAVEPOINT s;
INSERT INTO slot VALUES (9);
SET CONSTRAINTS k IMMEDIATE;
ROLLBACK TO s;
COMMIT;
BEGIN;
INSERT INTO late VALUES (9);
TRUNCATE late;
ROLLBACK;
BEGIN;
DELETE FROM slot WHERE id = 7;
SET CONSTRAINTS ALL IMMEDIATE;
ROLLBACK;
SET session_replication_role = replica;
INSERT INTO late VALUES (10);
RESET session_replication_role;
ALTER TABLE late DISABLE TRIGGER ALL;
INSERT INTO late VALUES (11);
ALTER TABLE late ENABLE TRIGGER ALL;
INSERT INTO late VALUES (12);

-- Deferrable keys.
CREATE TABLE ranks (r int PRIMARY KEY DEFERRABLE, s int UNIQUE INITIALLY DEFERRED);
INSERT INTO ranks SELECT i, i FROM generate_series(1, 5) i;
UPDATE ranks SET r = r + 1;
UPDATE ranks SET r = 2 WHERE r = 3;
BEGIN;
UPDATE ranks SET s = 1 WHERE r = 3;
SELECT r FROM ranks WHERE s = 1 ORDER BY 1;
UPDATE ranks SET s = 2 WHERE r = 2;
COMMIT;
INSERT INTO ranks VALUES (0, 1);
INSERT INTO ranks VALUES (2, 0) ON CONFLICT DO NOTHING;
CREATE TABLE wrong (r int REFERENCES ranks);

-- A check that is not valid holds for every row that is written.
ALTER TABLE ranks ADD note text, ADD CHECK (r > 2) NOT VALID, ADD CHECK (r > 100) NOT ENFORCED;
UPDATE ranks SET note = 'x' WHERE r = 2;
UPDATE ranks SET note = 'x' WHERE r = 3;
