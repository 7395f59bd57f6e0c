//! A short life of a database, with every kind of work that writes. Each step happens wholly or not at all.

use stampede_base::Result;

use super::simulated::Database;

#[derive(Debug)]
pub enum Step {
    Sql(&'static str),
    Purge,
    Backup,
}
use Step::*;

pub const STEPS: &[Step] = &[
    Sql(
        "CREATE TABLE t AS SELECT a, a % 7 AS b, repeat(md5(a::text), 6) AS c FROM generate_series(1, 600) a",
    ),
    Sql("ALTER TABLE t ADD PRIMARY KEY (a)"),
    Sql("CREATE INDEX sorted_on_disk ON t (c)"),
    Sql("CREATE INDEX hashed ON t USING hash (b)"),
    Sql("UPDATE t SET b = b + 1, c = c || 'longer' WHERE a % 9 = 0"),
    Sql("CHECKPOINT"),
    Sql(
        "BEGIN; DELETE FROM t WHERE a < 40; SAVEPOINT s; UPDATE t SET b = 0 WHERE a < 90; ROLLBACK TO s; COMMIT",
    ),
    Sql("CREATE INDEX CONCURRENTLY concurrent ON t (b, a)"),
    Sql("BEGIN; INSERT INTO t SELECT a + 1000, b, c FROM t WHERE a < 200; ROLLBACK"),
    Purge,
    Backup,
    Sql("REINDEX INDEX CONCURRENTLY hashed"),
    Sql("DROP INDEX sorted_on_disk"),
    Sql("INSERT INTO t SELECT 0, 0, string_agg(md5(a::text), '') FROM generate_series(1, 900) a"),
    Sql("CLUSTER t USING concurrent"),
    Sql("CREATE TABLE u (a int REFERENCES t, b text UNIQUE); INSERT INTO u VALUES (50, 'x')"),
    Sql("INSERT INTO u VALUES (51, 'x'), (52, 'y') ON CONFLICT (b) DO UPDATE SET a = excluded.a"),
    Sql("ALTER TABLE u ALTER a TYPE bigint, ADD c int DEFAULT 3"),
    Sql("VACUUM FULL u"),
    Sql("REINDEX TABLE u"),
    Sql("CREATE TABLE loaded AS SELECT a, repeat('x', 900) AS b FROM generate_series(1, 2500) a"),
    Sql("CREATE INDEX past_the_log ON loaded (a) INCLUDE (b) WHERE a < 700"),
    Sql("TRUNCATE u; DROP TABLE loaded"),
    Purge,
    Sql("CHECKPOINT"),
];

impl Step {
    pub fn run(&self, database: &mut Database) -> Result<()> {
        match self {
            Sql(sql) => database.query(sql).map(drop),
            Purge => database.engine.storage().purge(),
            Backup => {
                let mut backup = database.engine.storage().begin_backup()?;
                backup.files().iter().try_for_each(|file| backup.copy(file, &mut |_| Ok(())))?;
                backup.end().map(drop)
            }
        }
    }
}

/// The relations, and a digest of each table's rows.
pub fn state(database: &mut Database) -> Result<Vec<String>> {
    let mut state = database.query(
        "SELECT relkind, relname FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 2",
    )?;
    for table in state.clone().iter().filter_map(|relation| relation.strip_prefix("r|")) {
        state
            .extend(database.query(&format!(
                "SELECT count(*), md5(string_agg(r::text, '' ORDER BY a)) FROM {table} r"
            ))?);
    }
    Ok(state)
}
