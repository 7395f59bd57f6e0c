//! Recovery from the archive to a point in time.

use std::fs;

use anyhow::Result;
use tempfile::TempDir;

use super::{Lab, Writers, back_up, expect, expect_failure, query, run_shell, wait_until};
use crate::server::{Server, Site};

fn archive_everything(server: &Server) -> Result<()> {
    let last = query(server, "SELECT pg_walfile_name(pg_switch_wal())")?;
    wait_until(server, &format!("last_archived_wal >= '{last}' AND failed_count = 0 FROM pg_stat_archiver"))
}

fn settings_for(archive: &TempDir) -> [String; 3] {
    let archive = archive.path().display();
    [
        "archive_mode=on".into(),
        format!("archive_command=test ! -f {archive}/%f && cp %p {archive}/%f"),
        format!("restore_command=cp {archive}/%f %p"),
    ]
}

fn copy_to_recover(backup: &Site) -> Result<Site> {
    let site = backup.sibling()?;
    run_shell(&site.path(""), &format!("cp -a {} data", backup.path("data").display()))?;
    fs::write(site.path("data/recovery.signal"), "")?;
    Ok(site)
}

pub fn stays_at_its_target_across_restarts(lab: &Lab) -> Result<()> {
    let archive = TempDir::with_prefix("stampede-archive-")?;
    let commands = settings_for(&archive);
    let settings = commands.each_ref().map(String::as_str);
    let primary = lab.start(Site::new(lab.postgres)?, &settings)?;
    let backup = back_up(&primary, &[])?;
    let start = query(&primary, "CREATE TABLE steps (i int); SELECT clock_timestamp()")?;
    query(&primary, "INSERT INTO steps VALUES (1); SELECT pg_create_restore_point('first')")?;
    let id = query(&primary, "INSERT INTO steps VALUES (2) RETURNING pg_current_xact_id()")?;
    let position = query(&primary, "INSERT INTO steps VALUES (3); SELECT pg_current_wal_lsn()")?;
    let time = query(&primary, "INSERT INTO steps VALUES (4); SELECT clock_timestamp()")?;
    query(&primary, "INSERT INTO steps VALUES (5)")?;
    archive_everything(&primary)?;

    let recover = |site, target: &str| lab.start(site, &[settings[2], &format!("recovery_target_{target}")]);
    let targets =
        ["name=first".into(), format!("xid={id}"), format!("lsn={position}"), format!("time={time}")];
    let mut site = copy_to_recover(&backup)?;
    for (target, step) in targets.iter().zip(["1", "2", "3", "4"]) {
        for _ in 0..2 {
            let paused = recover(site, target)?;
            expect(&paused, "SELECT max(i) FROM steps", step)?;
            site = paused.kill()?;
        }
    }
    let passed = "stop point is before consistent recovery point";
    expect_failure(recover(site, &format!("time={start}")), passed)?;
    expect_failure(recover(copy_to_recover(&backup)?, "lsn=0/10"), passed)
}

/// The recovered server goes on into the same archive, and a second recovery follows it there.
pub fn brings_a_dropped_table_back(lab: &Lab) -> Result<()> {
    let archive = TempDir::with_prefix("stampede-archive-")?;
    let commands = settings_for(&archive);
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

    let recover = |target: &[&str]| lab.start(copy_to_recover(&backup)?, &[&settings, target].concat());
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
