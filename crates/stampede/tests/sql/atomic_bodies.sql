-- The statements of BEGIN ATOMIC keep their meaning, whatever is renamed.
CREATE TABLE t (id int PRIMARY KEY, name varchar(9), tags text[], n int DEFAULT 7);
CREATE TABLE log (id int, note text, unused int);
CREATE UNIQUE INDEX ON log (lower(note)) WHERE id > 0;
CREATE VIEW v AS SELECT id AS key, name FROM t;
CREATE FUNCTION add(i int, s text) RETURNS int BEGIN ATOMIC
    INSERT INTO t VALUES (i, s) ON CONFLICT (id) DO UPDATE SET name = excluded.name || '!' WHERE t.n > 0 RETURNING id;
END;
CREATE PROCEDURE churn(i int) BEGIN ATOMIC
    INSERT INTO t (id, n) VALUES (i + 1, DEFAULT), (i + 2, '3');
    INSERT INTO log AS l (id, note) SELECT id, name FROM t WHERE id = i ON CONFLICT (lower(note)) WHERE id > 0 DO NOTHING;
    INSERT INTO log DEFAULT VALUES;
    UPDATE t x SET tags[i] = 'a'::text, (name, n) = (SELECT 'b', 2) FROM log WHERE log.id = x.id;
    UPDATE v SET name = 'seen' WHERE key = i + 1;
    DELETE FROM log USING t WHERE t.id = log.id AND t.n < 0;
END;
CREATE FUNCTION take(i int) RETURNS TABLE (id int, name varchar) BEGIN ATOMIC
    WITH gone AS (DELETE FROM t WHERE t.id = i RETURNING old.id, name) SELECT * FROM gone;
END;
SELECT add(1, 'x'), add(1, 'y');
ALTER TABLE t RENAME name TO title;
ALTER TABLE t ADD name text;
ALTER VIEW v RENAME key TO number;
ALTER TABLE log DROP unused;
ALTER TABLE log DROP note;
CREATE SCHEMA elsewhere;
ALTER TABLE t RENAME TO things;
ALTER TABLE things SET SCHEMA elsewhere;
SELECT add(1, 'z');
CALL churn(1);
SELECT * FROM take(3);
SELECT * FROM elsewhere.things ORDER BY id;
SELECT * FROM log ORDER BY id;
SELECT pg_get_function_sqlbody(f) FROM unnest('{add,churn,take}'::regproc[]) f;
DROP VIEW v;

-- The name of a function that gives a plain value stands for that value.
CREATE VIEW elements AS SELECT e, e ->> 'a' AS a, g FROM jsonb_array_elements('[{"a": 1}]') e (item), generate_series(1, 1) g (i);
SELECT *, pg_get_viewdef('elements') FROM elements;

ALTER PROCEDURE churn STRICT;
CREATE PROCEDURE late(a int DEFAULT 1, OUT b int) LANGUAGE sql AS 'SELECT 1';

-- The index that ON CONFLICT infers may come later. A key that it names must stay.
CREATE TABLE keyed (a int, b int CONSTRAINT only_b UNIQUE);
CREATE PROCEDURE upsert() BEGIN ATOMIC
    INSERT INTO keyed VALUES (1) ON CONFLICT (a) DO NOTHING;
    INSERT INTO keyed (b) VALUES (1) ON CONFLICT ON CONSTRAINT only_b DO NOTHING;
END;
CALL upsert();
CREATE UNIQUE INDEX ON keyed (a);
CALL upsert();
CALL upsert();
SELECT count(*) FROM keyed;
ALTER TABLE keyed DROP CONSTRAINT only_b;
