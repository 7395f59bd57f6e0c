-- Sorts, index builds and index maintenance agree with comparison on the awkward values of each type.
CREATE TABLE k (id int, f float8, n numeric, p numeric(6, 2), c char(4), t text, i interval, d date, u uuid, b bytea);
INSERT INTO k VALUES
  (1, 'NaN', 'NaN', 'NaN', 'a ', 'a ', '1 day', 'infinity', 'ffffffff-0000-0000-0000-000000000000', '\x00'),
  (2, '-0', 2.50, -0.01, 'a', 'a', '24 hours', '0044-03-15 BC', '00000000-0000-0000-0000-0000000000ff', '\x'),
  (3, 0, 2.5, 9999.99, E'a\t', 'é', '1 mon', '-infinity', NULL, '\x0000'),
  (4, 'Infinity', '-Infinity', 0, '', '', '-1 sec', '2000-01-01', '00000000-0000-0001-0000-000000000000', '\xff'),
  (5, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
CREATE INDEX ON k (f); CREATE INDEX ON k (n DESC); CREATE INDEX ON k (p NULLS FIRST); CREATE INDEX ON k (c);
CREATE INDEX ON k (t DESC NULLS LAST, id); CREATE INDEX ON k (i); CREATE INDEX ON k (d); CREATE INDEX ON k (u); CREATE INDEX ON k (b);
INSERT INTO k VALUES (6, -1e300, 1e40, -9999.99, 'A', '😀', '30 days', '1999-12-31', NULL, '\x0001');
SET enable_seqscan = off;
SELECT f FROM k WHERE f >= 0 ORDER BY f, id;
SELECT id, n FROM k WHERE n = 2.500 ORDER BY id;
SELECT n FROM k WHERE n > 3 ORDER BY n;
SELECT p FROM k ORDER BY p NULLS FIRST;
SELECT p FROM k WHERE p > -0.005 AND p < 1e9 ORDER BY p;
SELECT id FROM k WHERE c = 'a  ' ORDER BY id;
SELECT t, id FROM k ORDER BY t NULLS FIRST, id DESC;
SELECT id, i FROM k WHERE i IN ('1440 min', '720 hours') ORDER BY id;
SELECT d FROM k WHERE d < '2000-01-01 00:00:01'::timestamp ORDER BY d DESC;
SELECT id FROM k WHERE u IS NULL ORDER BY id;
SELECT b FROM k WHERE b > '\x' ORDER BY b;
SELECT id FROM k WHERE f = NULL;
RESET enable_seqscan;
SET enable_indexscan = off;
SELECT f FROM k ORDER BY f DESC, id;
SELECT n FROM k ORDER BY n, id;
SELECT id FROM k ORDER BY c, id;
SELECT t FROM k ORDER BY t;
SELECT i FROM k ORDER BY i DESC NULLS LAST, id;
SELECT u FROM k WHERE u IS NOT NULL ORDER BY u;
SELECT b FROM k ORDER BY b DESC;
-- Equal values collide, however they are spelled.
CREATE UNIQUE INDEX ON k (f);
CREATE UNIQUE INDEX ON k (n);
CREATE UNIQUE INDEX ON k (c);
CREATE UNIQUE INDEX ON k (i);
CREATE UNIQUE INDEX ON k (t);
CREATE UNIQUE INDEX ON k (u);
CREATE UNIQUE INDEX ON k (u) NULLS NOT DISTINCT;
SELECT indexname FROM pg_indexes WHERE tablename = 'k' AND indexdef LIKE '%UNIQUE%' ORDER BY 1;
