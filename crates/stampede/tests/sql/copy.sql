\set VERBOSITY default

CREATE TABLE t (id serial PRIMARY KEY, a int NOT NULL DEFAULT 9 CHECK (a < 100), b text);
COPY t (a, b) FROM stdin;
1	one
2	\N
\.
COPY t (b) FROM stdin (FORMAT csv, HEADER);
b
"x,""y"""
\.
COPY t (a, b) FROM stdin (DEFAULT 'D') WHERE a <> 4;
D	default
4	filtered
5	D
\.
COPY t TO stdout;
COPY t (b, id) TO stdout (FORMAT csv, HEADER, FORCE_QUOTE (id));
COPY (SELECT a * 2 AS twice FROM t ORDER BY 1 LIMIT 2) TO stdout (HEADER);
COPY (DELETE FROM t WHERE a = 5 RETURNING id) TO stdout;

-- A failure names its line, and loads nothing.
COPY t FROM stdin;
10	1	fine
11	x	bad
\.
COPY t FROM stdin;
10	1	fine
1	1	duplicate
\.
SELECT count(*) FROM t;
COPY t FROM stdin (ON_ERROR ignore);
10	1	fine
11	x	bad
\.

-- Rows go on after a column is dropped.
ALTER TABLE t DROP a;
BEGIN;
TRUNCATE t;
COPY t FROM stdin (FREEZE);
1	frozen
\.
COMMIT;
COPY t TO stdout;

COPY t (nothing) TO stdout;
COPY t (b, b) TO stdout;
COPY t TO stdout (FORMAT csv, FORCE_QUOTE (nothing));
COPY t TO 'relative';
COPY t_id_seq TO stdout;
COPY (DELETE FROM t) TO stdout;
