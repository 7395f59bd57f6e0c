\set VERBOSITY default

CREATE TABLE t (id serial PRIMARY KEY, n int GENERATED ALWAYS AS IDENTITY);
DROP TABLE nothing;
DROP TABLE IF EXISTS nothing, nowhere.nothing;
DROP INDEX nothing;
DROP INDEX t;
DROP TABLE t_pkey;
DROP TABLE pg_class;
DROP SCHEMA pg_catalog;
DROP SCHEMA IF EXISTS nowhere;

-- Parts go only with their whole.
DROP INDEX t_pkey;
DROP SEQUENCE t_n_seq;
DROP SEQUENCE t_id_seq;

-- Defaults depend on their sequences.
CREATE TABLE borrower (id int DEFAULT nextval('t_id_seq'), other int DEFAULT 2);
DROP TABLE t;
DROP TABLE t CASCADE;
INSERT INTO borrower DEFAULT VALUES RETURNING *;
SELECT count(*) FROM pg_class WHERE relname LIKE 't\_%';

-- Schemas, and the search path.
CREATE SCHEMA s;
CREATE SCHEMA s;
CREATE SCHEMA IF NOT EXISTS s;
CREATE SCHEMA pg_mine;
CREATE TABLE s.borrower (a serial PRIMARY KEY);
CREATE SEQUENCE s.counter;
SELECT 's.borrower'::regclass, 'borrower'::regclass;
SELECT * FROM borrower;
SET search_path = nowhere, s, public;
SELECT current_schemas(false), 's.borrower'::regclass, 'public.borrower'::regclass;
SELECT * FROM borrower;
SET search_path = nowhere;
CREATE TABLE homeless (a int);
RESET search_path;
DROP SCHEMA s;
DROP SCHEMA s CASCADE;
SELECT * FROM s.borrower;

-- A cursor keeps its table.
BEGIN;
DECLARE c CURSOR FOR SELECT * FROM borrower;
DROP TABLE borrower;
ROLLBACK;

DROP DATABASE nothing;
DROP DATABASE IF EXISTS nothing;
CREATE DATABASE postgres;
BEGIN;
CREATE DATABASE inside;
ROLLBACK;
