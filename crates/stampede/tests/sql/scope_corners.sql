-- Each transaction of a procedure or a DO block has its own now(), and all share the statement's time.
CREATE TABLE moments (step int, at timestamptz DEFAULT now());
CREATE PROCEDURE pause_and_commit() LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(0.002); COMMIT; END $$;
CREATE FUNCTION inner_now() RETURNS timestamptz LANGUAGE plpgsql AS $$ BEGIN RETURN now(); END $$;
DO $$
DECLARE
    earlier timestamptz;
    began timestamptz := statement_timestamp();
BEGIN
    FOR step IN 1..4 LOOP
        earlier := now();
        PERFORM pg_sleep(0.002);
        IF step = 1 THEN COMMIT;
        ELSIF step = 2 THEN COMMIT AND CHAIN;
        ELSIF step = 3 THEN CALL pause_and_commit();
        ELSE EXECUTE 'SELECT 1'; COMMIT;
        END IF;
        ASSERT now() > earlier, 'now() stood still';
        ASSERT now() = inner_now() AND now() = (SELECT now()), 'now() differs within a transaction';
        ASSERT statement_timestamp() = began, 'the statement''s time moved';
        INSERT INTO moments VALUES (step);
        INSERT INTO moments VALUES (step, now());
    END LOOP;
END $$;
SELECT count(*) AS rows, count(DISTINCT at) AS moments FROM moments;
DO $$
DECLARE earlier timestamptz := now();
BEGIN
    PERFORM pg_sleep(0.002);
    ROLLBACK;
    INSERT INTO moments VALUES (5, earlier), (5, now());
END $$;
SELECT count(DISTINCT at) FROM moments WHERE step = 5;

-- An inner WITH query hides an outer one of the same name.
WITH RECURSIVE a AS (WITH b AS (SELECT 1 AS n) SELECT n FROM b), b AS (SELECT n + 1 AS n FROM a) SELECT * FROM b;
WITH RECURSIVE a AS (SELECT n FROM (WITH b AS (SELECT 1 AS n), c AS (TABLE b) TABLE c) s), b AS (SELECT n + 1 AS n FROM a)
SELECT * FROM b;
WITH RECURSIVE a AS (WITH RECURSIVE c AS (TABLE b), b (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM b WHERE n < 3) TABLE c),
    b AS (SELECT sum(n) FROM a)
SELECT * FROM b;
WITH RECURSIVE a AS (WITH b AS (SELECT 6 AS n) INSERT INTO moments SELECT n FROM b RETURNING step), b AS (TABLE a)
SELECT * FROM b;
CREATE VIEW hiding AS
WITH RECURSIVE a AS (WITH b AS (SELECT 1 AS n) SELECT n FROM b), b AS (SELECT n + 1 AS n FROM a) SELECT * FROM b;
SELECT * FROM hiding;

-- It does not hide it from itself, from those before it, or from what is outside its statement.
WITH RECURSIVE a AS (WITH b AS (SELECT n + 1 AS n FROM b) TABLE b), b AS (SELECT 1 AS n) SELECT * FROM a;
WITH RECURSIVE a AS (WITH c AS (TABLE b), b AS (SELECT 5 AS n) TABLE c), b AS (SELECT 1 AS n) SELECT * FROM a;
WITH RECURSIVE a AS ((WITH b AS (SELECT 5 AS n) TABLE b) UNION ALL TABLE b), b AS (SELECT 1 AS n) SELECT * FROM a ORDER BY n;
WITH RECURSIVE a AS (TABLE b UNION ALL (WITH b AS (SELECT 5 AS n) TABLE b)), b AS (SELECT 1 AS n) SELECT * FROM a ORDER BY n;

-- check_function_bodies decides whether a body is checked when it is created.
SET check_function_bodies = off;
CREATE FUNCTION unchecked() RETURNS int LANGUAGE sql AS 'SELECT n FROM absent';
RESET check_function_bodies;
SHOW check_function_bodies;
