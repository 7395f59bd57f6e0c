-- Builds over enough rows to be split, and the inserts that follow them.
CREATE TABLE t AS SELECT i AS id, hashint8(i) AS h, md5(i::text) AS m, CASE WHEN i % 10 = 0 THEN i END AS sparse, i % 3 AS few
  FROM generate_series(1::bigint, 20000) i;
ALTER TABLE t ADD PRIMARY KEY (id);
CREATE INDEX ON t (h) WITH (fillfactor = 50);
CREATE UNIQUE INDEX ON t (m DESC) INCLUDE (few);
CREATE UNIQUE INDEX ON t (sparse);
CREATE INDEX ON t (few, h DESC);
CREATE INDEX ON t (upper(m)) WHERE few = 1;
CREATE UNIQUE INDEX t_few ON t (few);
DROP INDEX t_few;
ALTER TABLE t ADD PRIMARY KEY (h);
INSERT INTO t SELECT i, hashint8(i), md5(i::text), NULL, i % 3 FROM generate_series(20001::bigint, 30000) i;
INSERT INTO t SELECT i, 0, 'm' || i, NULL, 0 FROM generate_series(40000, 29999, -1) i;
INSERT INTO t VALUES (NULL, 0, 'n', NULL, 0);
SET enable_seqscan = off;
SELECT count(*), sum(id) FROM t WHERE h BETWEEN 0 AND 100000000;
SELECT h FROM t ORDER BY h DESC LIMIT 3;
SELECT m, few FROM t WHERE m > 'fff' ORDER BY m;
SELECT count(*) FROM t WHERE sparse IS NULL;
SELECT id FROM t WHERE few = 2 ORDER BY h LIMIT 2;
SELECT id FROM t WHERE few = 1 AND upper(m) = upper(md5('25000'));
SELECT id FROM t WHERE id IN (7, 29999, 7, 50000) ORDER BY id DESC;
SELECT id FROM t WHERE id > 29997.5 AND id < 1e30;
SELECT min(id), max(id), min(m) FROM t;
RESET enable_seqscan;
-- A primary key needs a value in every row.
CREATE TABLE gaps (a int);
INSERT INTO gaps VALUES (1), (NULL);
ALTER TABLE gaps ADD PRIMARY KEY (a);
INSERT INTO gaps VALUES (1), (NULL);
-- A build sees its own transaction's rows, and goes with it.
BEGIN;
DELETE FROM gaps WHERE a IS NULL;
INSERT INTO gaps VALUES (2);
CREATE INDEX gaps_a ON gaps (a);
SET LOCAL enable_seqscan = off;
SELECT a FROM gaps WHERE a > 0 ORDER BY a;
ROLLBACK;
DROP INDEX gaps_a;
TRUNCATE t;
INSERT INTO t VALUES (1, 1, 'a', 1, 1);
SELECT id FROM t WHERE m = 'a';
-- Long keys.
CREATE TABLE notes (body text);
INSERT INTO notes SELECT repeat('ab', 3000) || i FROM generate_series(1, 3) i;
CREATE UNIQUE INDEX ON notes (body);
INSERT INTO notes VALUES (repeat('ab', 3000) || 0);
INSERT INTO notes VALUES (repeat('ab', 3000) || 2);
SET enable_seqscan = off;
SELECT right(body, 2) FROM notes WHERE body > 'a' ORDER BY body;
