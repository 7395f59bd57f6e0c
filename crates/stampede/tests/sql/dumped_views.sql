-- A view's definition, read back, means what the view means.
CREATE TABLE parent (id int, label name);
CREATE TABLE child (id int, size int);
CREATE VIEW with_children AS SELECT id FROM parent WHERE EXISTS (SELECT 1 FROM child WHERE child.id = parent.id);
SELECT pg_get_viewdef('with_children');
CREATE VIEW outer_star AS SELECT (SELECT count(*) FROM (SELECT parent.* FROM child) copies) AS total FROM parent;
SELECT pg_get_viewdef('outer_star');
CREATE VIEW whole_rows AS SELECT parent AS whole, label[0] AS initial FROM parent;
SELECT pg_get_viewdef('whole_rows'), pg_get_viewdef('whole_rows', true);
CREATE VIEW read_back AS SELECT parent.*::parent AS whole FROM parent;
SELECT attname, atttypid::regtype FROM pg_attribute WHERE attrelid = 'read_back'::regclass AND attnum > 0;
-- A star stands for the fields that there were.
CREATE TYPE pair AS (x int, y text);
CREATE TABLE pairs (p pair, i int);
INSERT INTO pairs VALUES ((1, 'a'), 2);
CREATE VIEW spread AS SELECT (p).*, i FROM pairs;
SELECT pg_get_viewdef('spread');
ALTER TYPE pair ADD ATTRIBUTE z int;
TABLE spread;
SELECT pg_get_viewdef('spread');
INSERT INTO child VALUES (1, 5);
CREATE FUNCTION children() RETURNS SETOF child LANGUAGE sql AS 'SELECT * FROM child';
CREATE VIEW called AS SELECT *, 7 AS k FROM children();
CREATE VIEW projected AS SELECT (children()).*, 7 AS k;
ALTER TABLE child ADD later int;
TABLE called;
TABLE projected;
SELECT pg_get_viewdef('projected');
