CREATE TABLE log (n int);
CREATE PROCEDURE put(n int, step int DEFAULT 1) LANGUAGE sql AS $$ INSERT INTO log VALUES (n), (n + step) $$;
CREATE PROCEDURE split(whole int, OUT half int, INOUT rest int) LANGUAGE plpgsql AS $$
BEGIN half := whole / 2; rest := rest + whole % 2; END $$;
CALL put(1);
CALL put(step => 10, n => 3);
CALL split(7, NULL, 10);
CALL put('a', 'b', 'c');
CALL put((SELECT 1));
SELECT put(1);
DO $$ DECLARE a int; b int := 1; BEGIN CALL split(9, a, b); RAISE NOTICE '% %', a, b; END $$;
DO $$ BEGIN CALL split(9, 1, 2); END $$;

-- A procedure ends transactions only when nothing else is under way.
CREATE PROCEDURE evens() LANGUAGE plpgsql AS $$
DECLARE r record;
BEGIN
    FOR r IN SELECT n FROM log ORDER BY n LOOP
        INSERT INTO log VALUES (100 + r.n);
        IF r.n % 2 = 0 THEN COMMIT; ELSE ROLLBACK; END IF;
    END LOOP;
END $$;
DO $$ BEGIN CALL evens(); INSERT INTO log VALUES (1 / 0); END $$;
SELECT * FROM log ORDER BY 1;
BEGIN;
CALL evens();
ROLLBACK;
CREATE FUNCTION inside() RETURNS void LANGUAGE plpgsql AS $$ BEGIN CALL evens(); END $$;
SELECT inside();
DO $$ BEGIN COMMIT; EXCEPTION WHEN division_by_zero THEN END $$;
ALTER PROCEDURE evens RENAME TO odds;
DROP PROCEDURE odds, split(int, int, int);
DROP ROUTINE put, inside;

-- Cursors.
DO $$
DECLARE
    above CURSOR (low int, high int) FOR SELECT n FROM log WHERE n BETWEEN low AND high ORDER BY n;
    free refcursor;
    x int;
BEGIN
    FOR r IN above(high := 20, low := 2) LOOP RAISE NOTICE 'row %', r.n; END LOOP;
    OPEN free SCROLL FOR EXECUTE 'SELECT generate_series(1, $1)' USING 5;
    FETCH LAST FROM free INTO x;
    MOVE RELATIVE -x + 2 IN free;
    FETCH free INTO x;
    RAISE NOTICE '% %', x, FOUND;
    MOVE FORWARD ALL FROM free;
    FETCH NEXT FROM free INTO x;
    RAISE NOTICE '% %', x, FOUND;
    CLOSE free;
    CLOSE above;
END $$;
DO $$ DECLARE c CURSOR FOR SELECT * FROM log FOR UPDATE;
BEGIN FOR r IN c LOOP UPDATE log SET n = -r.n WHERE CURRENT OF c; END LOOP; END $$;
CREATE FUNCTION rows_of(c refcursor) RETURNS refcursor LANGUAGE plpgsql AS $$
BEGIN OPEN c FOR SELECT n FROM log ORDER BY n; RETURN c; END $$;
BEGIN;
SELECT rows_of('kept');
FETCH 2 FROM kept;
SAVEPOINT s;
SELECT rows_of('lost');
ROLLBACK TO s;
SELECT name FROM pg_cursors;
FETCH ALL FROM kept;
SELECT rows_of('kept');
ROLLBACK;
FETCH kept;

-- Names that are both a variable's and a column's, and slices.
DO $$
#variable_conflict use_variable
DECLARE n int := 7; part int[];
BEGIN
    RAISE NOTICE '%', (SELECT max(n) FROM log);
    FOREACH part SLICE 1 IN ARRAY ARRAY[[1, 2], [3, 4]] LOOP RAISE NOTICE '%', part; END LOOP;
END $$;
