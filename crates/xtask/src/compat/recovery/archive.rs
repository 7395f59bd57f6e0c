//! Recovery from the archive to a point in time.

use std::fs;

use anyhow::Result;

use super::{Lab, Writers, back_up, expect, expect_failure, query, run_shell, wait_until};
use crate::server::Server;

fn archive_everything(server: &Server) -> Result<()> {
    let last = query(server, "SELECT pg_walfile_name(pg_switch_wal())")?;
    wait_until(server, &format!("last_archived_wal >= '{last}' AND failed_count = 0 FROM pg_stat_archiver"))
}

/// The recovered server goes on into the same archive, and a second recovery follows it there.
pub fn brings_a_dropped_table_back(lab: &Lab) -> Result<()> {
    let archive = tempfile::TempDir::with_prefix("stampede-archive-")?;
    let archive = archive.path().display();
    let commands = [
        "archive_mode=on".into(),
        format!("archive_command=test ! -f {archive}/%f && cp %p {archive}/%f"),
        format!("restore_command=cp {archive}/%f %p"),
    ];
    let settings: Vec<_> = commands.iter().map(String::as_str).collect();
    let primary = lab.primary(&settings)?;
    let (writers, backup) = (Writers::start(&primary)?, back_up(&primary, &["-X", "none"])?);
    query(
        &primary,
        "CREATE TABLE precious AS SELECT generate_series(1, 100000) AS i; CREATE INDEX ON precious (i)",
    )?;
    let before = query(&primary, "SELECT clock_timestamp()")?;
    query(&primary, "DROP TABLE precious")?;
    drop(writers);
    archive_everything(&primary)?;

    let recover = |target: &[&str]| {
        let site = backup.sibling()?;
        run_shell(&site.path(""), &format!("cp -a {} data", backup.path("data").display()))?;
        fs::write(site.path("data/recovery.signal"), "")?;
        lab.start(site, &[&settings, target].concat())
    };
    expect_failure(
        recover(&["recovery_target_time=2999-01-01"]),
        "before configured recovery target was reached",
    )?;
    let recovered = recover(&[&format!("recovery_target_time={before}")])?;
    expect(
        &recovered,
        "SELECT count(*), pg_is_in_recovery(), pg_wal_replay_resume() FROM precious",
        "100000|t|",
    )?;
    wait_until(&recovered, "NOT pg_is_in_recovery()")?;
    query(&recovered, "DELETE FROM precious WHERE i > 7")?;
    archive_everything(&recovered)?;
    lab.finish(recovered)?;

    let latest = recover(&[])?;
    expect(&latest, "SELECT count(*), pg_is_in_recovery() FROM precious", "7|f")?;
    lab.finish(latest)
}
