-- A table's sequences are logged when it is, unless they are told otherwise.
CREATE VIEW persistence AS SELECT relname, relpersistence FROM pg_class WHERE relname LIKE 'staged%' ORDER BY 1;
CREATE UNLOGGED TABLE staged (a serial, b int GENERATED ALWAYS AS IDENTITY);
INSERT INTO staged DEFAULT VALUES;
ALTER TABLE staged SET LOGGED;
TABLE persistence;
INSERT INTO staged DEFAULT VALUES RETURNING *;
ALTER TABLE staged SET UNLOGGED;
ALTER SEQUENCE staged_a_seq SET LOGGED;
ALTER TABLE staged ADD c int GENERATED ALWAYS AS IDENTITY (LOGGED);
TABLE persistence;
INSERT INTO staged DEFAULT VALUES RETURNING *;
