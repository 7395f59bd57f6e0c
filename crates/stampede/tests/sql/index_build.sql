-- An index built on a loaded table gives the table's answers, and later writes maintain it.
CREATE TABLE t AS SELECT hashint8(i) AS randint, md5(i::text) COLLATE "C" AS padding
FROM generate_series(0, 5000::bigint) AS i;
CREATE INDEX ON t (randint);
CREATE UNIQUE INDEX ON t (padding DESC);
SET enable_seqscan = off;
SELECT * FROM t WHERE randint BETWEEN 0 AND 3000000 ORDER BY randint;
SELECT padding FROM t ORDER BY padding DESC LIMIT 3;
INSERT INTO t VALUES (1, 'new'), (NULL, NULL);
INSERT INTO t VALUES (2, md5('7'));
UPDATE t SET randint = 2 WHERE padding = md5('7');
SELECT * FROM t WHERE randint BETWEEN 0 AND 10 ORDER BY randint;
SELECT count(*) FROM t WHERE randint IS NULL;
