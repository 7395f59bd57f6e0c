\set VERBOSITY default

CREATE SEQUENCE s;
SELECT lastval();
SELECT currval('s');
SELECT nextval('s'), nextval('s'), currval('s'), lastval();
SELECT setval('s', 10), nextval('s'), setval('s', 20, false), currval('s'), nextval('s');
SELECT setval('s', 0);

CREATE SEQUENCE down AS smallint INCREMENT -2 MINVALUE -4;
SELECT nextval('down'), nextval('down');
SELECT nextval('down');
ALTER SEQUENCE down CYCLE;
SELECT nextval('down');
CREATE SEQUENCE widened AS smallint;
ALTER SEQUENCE widened AS int;
SELECT sequencename, data_type, start_value, min_value, max_value, increment_by, cycle, last_value FROM pg_sequences ORDER BY 1;

CREATE SEQUENCE bad INCREMENT 0;
CREATE SEQUENCE bad AS text;
CREATE SEQUENCE bad AS smallint MAXVALUE 100000;
CREATE SEQUENCE bad MINVALUE 5 MAXVALUE 5;
CREATE SEQUENCE bad START 0;
CREATE SEQUENCE bad CACHE 0;
ALTER SEQUENCE s MAXVALUE 5;

-- Drawing a value does not roll back, and a restart does.
BEGIN;
SELECT nextval('s');
ALTER SEQUENCE s RESTART 1000;
SELECT nextval('s');
ROLLBACK;
SELECT nextval('s');

CREATE TABLE t (a int DEFAULT nextval('s'), b serial);
ALTER SEQUENCE s OWNED BY t.a;
INSERT INTO t DEFAULT VALUES RETURNING *;
TRUNCATE t RESTART IDENTITY;
INSERT INTO t DEFAULT VALUES RETURNING *;
SELECT nextval('t');
DISCARD SEQUENCES;
SELECT currval('s');
DROP TABLE t;
SELECT to_regclass('s');
