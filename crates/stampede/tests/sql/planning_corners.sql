-- Estimating a condition shows a user's function none of the rows that a barrier hides.
CREATE TABLE secrets AS SELECT id, 'secret ' || id AS secret FROM generate_series(1, 4) AS id;
ANALYZE secrets;
CREATE VIEW barred WITH (security_barrier) AS SELECT * FROM secrets WHERE id = 1;
CREATE FUNCTION tell(seen text) RETURNS bool LANGUAGE plpgsql IMMUTABLE
    AS $$ BEGIN RAISE NOTICE 'saw %', seen; RETURN true; END $$;
\set VERBOSITY terse
SELECT * FROM barred WHERE tell(secret);
\set VERBOSITY sqlstate

-- A quantifier after a comment makes the character before it optional, so that is no part of the index's range.
CREATE TABLE words (word text PRIMARY KEY);
INSERT INTO words SELECT md5(i::text) FROM generate_series(1, 30000) AS i;
INSERT INTO words VALUES ('z'), ('zy');
SET enable_seqscan = off;
SELECT * FROM words WHERE word ~ '^zy(?#comment)*' ORDER BY 1;
