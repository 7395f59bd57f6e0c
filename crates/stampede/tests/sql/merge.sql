CREATE TABLE stock (id int PRIMARY KEY, amount int CHECK (amount >= 0), note text DEFAULT 'new');
CREATE TABLE moves (id int, change int);
INSERT INTO stock SELECT i, 10, 'old' FROM generate_series(1, 5) i;
INSERT INTO moves VALUES (1, 5), (2, -10), (3, 0), (6, 6), (7, -1);
WITH done AS (
    MERGE INTO stock s USING moves m ON s.id = m.id
    WHEN MATCHED AND change = 0 THEN DO NOTHING
    WHEN MATCHED AND amount + change = 0 THEN DELETE
    WHEN MATCHED THEN UPDATE SET amount = amount + change
    WHEN NOT MATCHED AND change > 0 THEN INSERT VALUES (id, change)
    WHEN NOT MATCHED BY SOURCE AND id = 4 THEN UPDATE SET note = DEFAULT
    WHEN NOT MATCHED BY SOURCE THEN DELETE
    RETURNING merge_action(), s.*, m.change, old.amount AS before, new.amount AS after
) SELECT * FROM done ORDER BY id;
SELECT * FROM stock ORDER BY id;

-- Many rows, with the clauses interleaved.
MERGE INTO stock USING generate_series(1, 3000) i ON id = i WHEN NOT MATCHED AND i % 2 = 0 THEN INSERT VALUES (i, i);
MERGE INTO stock USING generate_series(1, 3000) i ON id = i
WHEN MATCHED AND i % 4 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET amount = 1 WHEN NOT MATCHED THEN INSERT (id) VALUES (i);
SELECT count(*), count(amount), sum(amount) FROM stock;

MERGE INTO stock USING (VALUES (1), (1)) v (i) ON id = i WHEN MATCHED THEN UPDATE SET amount = 2;
MERGE INTO stock USING (VALUES (0), (0)) v (i) ON id = i WHEN NOT MATCHED THEN INSERT VALUES (i);
MERGE INTO stock USING (VALUES (1)) v (i) ON id = i WHEN MATCHED THEN UPDATE SET amount = -1;
MERGE INTO stock USING moves ON false WHEN NOT MATCHED THEN INSERT VALUES (stock.id);
MERGE INTO stock USING moves ON false WHEN NOT MATCHED BY SOURCE THEN UPDATE SET amount = moves.change;
MERGE INTO stock USING moves ON false WHEN MATCHED THEN DELETE WHEN MATCHED THEN DO NOTHING;
MERGE INTO stock USING stock ON true WHEN MATCHED THEN DELETE;
SELECT merge_action();
PREPARE put (int, int) AS MERGE INTO stock USING (SELECT $1 AS i) v ON id = i
WHEN MATCHED THEN UPDATE SET amount = $2 WHEN NOT MATCHED THEN INSERT VALUES (i, $2) RETURNING merge_action(), amount;
EXECUTE put(5000, 1);
EXECUTE put(5000, 2);

CREATE TABLE named_twice (a int);
MERGE INTO named_twice USING (SELECT 1) AS s ON false WHEN NOT MATCHED THEN INSERT (a, a) VALUES (1, 2);
