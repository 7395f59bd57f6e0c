-- The shell lays out tables and errors as psql does.
\a
SELECT 1 AS number, 'two' AS "a long name", NULL AS missing, 4.50 AS last;
SELECT E'two\nlines' AS "in\nlines", '日本語' AS wide, E'a\tb\x01\r' AS control, E'x\ny\nz' AS last;
SELECT i, repeat('x', i) AS text FROM generate_series(8, 10) AS i;
SELECT 1 AS nothing WHERE false;
\t
SELECT 'only', 'rows';
\t
\set VERBOSITY default
SELECT 1 +
  FROM t;
SELECT 'a line that is too long to be shown whole, and so is cut', no_such_column, 'on both sides of the error';
\set VERBOSITY terse
SELECT no_such_column;
\set VERBOSITY sqlstate
CREATE TABLE t (a int);
COPY t FROM STDIN;
1
SELECT 'data, not a statement';
\.
COPY t FROM STDIN;
2
\.
SELECT * FROM t; \echo done
