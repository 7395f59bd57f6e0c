-- The first few rows of each outer row's key, which an index finds for many keys at once.
CREATE TABLE owners (id int PRIMARY KEY, wide bigint);
CREATE TABLE visits (owner int, at int, note text);
INSERT INTO owners SELECT i, nullif(i % 40, 7) FROM generate_series(1, 400) AS i;
INSERT INTO visits SELECT i * i % 331, i, 'visit number ' || i FROM generate_series(1, 6000) AS i;
CREATE INDEX ON visits (owner, at);
ANALYZE owners, visits;
CREATE VIEW firsts AS SELECT
    (SELECT md5(string_agg(concat(id, ':', (SELECT at FROM visits WHERE owner = id ORDER BY at LIMIT 1)), ',' ORDER BY id)) FROM owners) AS first,
    (SELECT md5(string_agg(concat(id, ':', (SELECT note FROM visits WHERE owner = wide ORDER BY at DESC LIMIT 1)), ',' ORDER BY id)) FROM owners) AS last,
    (SELECT md5(string_agg(concat(id, ':', note), ',' ORDER BY id, at)) FROM owners
        LEFT JOIN LATERAL (SELECT at, note FROM visits WHERE owner = id ORDER BY at LIMIT 3) AS few ON true) AS three,
    (SELECT sum(at) FROM owners, LATERAL (SELECT at FROM visits WHERE owner = wide ORDER BY at DESC LIMIT 20) AS few WHERE at % 3 <> id % 3) AS twenty,
    (SELECT count(*) FROM owners WHERE id % 2 NOT IN (SELECT at % 2 FROM visits WHERE owner = id ORDER BY at LIMIT 2)) AS neither;
SELECT * FROM firsts;

-- Entries of rows that are gone or have moved do not use up the limit.
BEGIN;
DELETE FROM visits WHERE at < 5000 AND owner % 3 = 0 OR owner % 10 = 1;
UPDATE visits SET at = -at WHERE at > 5900;
SELECT * FROM firsts;
ROLLBACK;
SELECT * FROM firsts;

-- Each key's rows come in the order of the subquery.
SELECT id, at FROM (SELECT id FROM owners ORDER BY id LIMIT 5) AS few,
    LATERAL (SELECT at FROM visits WHERE owner = id ORDER BY at DESC LIMIT 2) AS last;

PREPARE limited(bigint) AS
    SELECT count(*), sum(at) FROM owners, LATERAL (SELECT at FROM visits WHERE owner = id ORDER BY at LIMIT $1) AS few;
SET plan_cache_mode = force_generic_plan;
EXECUTE limited(1);
EXECUTE limited(33);
EXECUTE limited(0);
EXECUTE limited(NULL);
EXECUTE limited(-1);

-- A subquery that is a value may find one row or none.
SELECT count((SELECT wide FROM owners WHERE id = owner * 2)), sum((SELECT wide FROM owners WHERE id = at)) FROM visits;
SELECT count((SELECT at FROM visits WHERE owner = id)) FROM owners;
SELECT count((SELECT at FROM visits WHERE owner = id ORDER BY at LIMIT 2)) FROM owners;
SELECT count(CASE WHEN id > 331 THEN (SELECT at FROM visits WHERE owner = id) END) FROM owners;
