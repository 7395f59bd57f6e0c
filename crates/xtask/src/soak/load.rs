//! The mixed load, as pgbench scripts. The data stays the same size however long they run.

pub const SCHEMA: &str = include_str!("schema.sql");

/// Each script has a name and a weight, and may use a random account `:id`.
pub const SCRIPTS: [(&str, u32, &str); 8] = [
    ("read", 60, "SELECT halved(balance), note FROM accounts WHERE id = :id;"),
    ("update", 60, "UPDATE accounts SET balance = :id % 977 + :client_id, note = md5(note) WHERE id = :id;"),
    (
        "queue",
        30,
        "INSERT INTO queue (account, body)
             SELECT :id, string_agg(md5(n::text || random()), '') FROM generate_series(1, :id % 300) n;
         DELETE FROM queue WHERE id IN (SELECT id FROM queue ORDER BY id DESC OFFSET 100 FOR UPDATE SKIP LOCKED);",
    ),
    (
        "rollback",
        20,
        "BEGIN;
         SAVEPOINT s;
         UPDATE accounts SET note = '' WHERE id = :id;
         ROLLBACK TO s;
         INSERT INTO queue (body) SELECT 'gone' FROM generate_series(1, 20);
         ROLLBACK;",
    ),
    (
        "cursor",
        10,
        "BEGIN ISOLATION LEVEL SERIALIZABLE;
         DECLARE c CURSOR FOR SELECT id AS column_:id FROM accounts WHERE id > :id ORDER BY 1;
         FETCH 10 FROM c;
         NOTIFY news;
         COMMIT;",
    ),
    (
        "define",
        4,
        "CREATE TYPE mood_:client_id AS ENUM ('label_:id');
         CREATE TABLE own_:client_id AS SELECT *, 'label_:id'::mood_:client_id FROM accounts WHERE id < 500;
         CREATE INDEX ON own_:client_id (note);
         CREATE FUNCTION own_:client_id(a int) RETURNS int RETURN a + :id;
         SELECT sum(own_:client_id(id)) FROM own_:client_id;
         TRUNCATE own_:client_id;
         DROP FUNCTION own_:client_id;
         DROP TABLE own_:client_id;
         DROP TYPE mood_:client_id;",
    ),
    ("temporary", 4, "CREATE TEMP TABLE scratch ON COMMIT DROP AS SELECT generate_series(1, 500);"),
    (
        "spill",
        1,
        "BEGIN;
         SET LOCAL work_mem = '64kB';
         SELECT note, count(*) FROM accounts WHERE id < 8000 GROUP BY 1 ORDER BY 1 OFFSET 8000;
         COMMIT;",
    ),
];
