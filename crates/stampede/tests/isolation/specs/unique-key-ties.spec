# A snapshot that still sees a deleted row, beside its own new one, has ties in a unique key.

setup
{
  CREATE TABLE ranks (id int PRIMARY KEY, score int);
  INSERT INTO ranks SELECT i, i FROM generate_series(1, 900) AS i;
  ANALYZE ranks;
}

teardown { DROP TABLE ranks; }

session reader
step look { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM ranks; }
step add { INSERT INTO ranks VALUES (1, -5), (2, 50); }
step sort { SELECT * FROM ranks ORDER BY id, score LIMIT 4; }
step finish { COMMIT; }

session deleter
step remove { DELETE FROM ranks WHERE id IN (1, 2); }

permutation look remove add sort finish
