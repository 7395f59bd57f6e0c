-- A chain keeps its modes through a failure.
BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY;
COMMIT AND CHAIN;
SELECT 1 / 0;
ROLLBACK AND CHAIN;
SHOW transaction_isolation;
SHOW transaction_read_only;
SELECT 1 / 0;
ROLLBACK;
SHOW transaction_isolation;
