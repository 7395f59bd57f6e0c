//! Backups that are taken under writes, and restored.

use std::fs;

use anyhow::{Result, ensure};

use super::{Lab, Writers, back_up, beside, expect, expect_failure, query, run_client, run_shell};

pub fn restores_from_tars(lab: &Lab) -> Result<()> {
    let primary = lab.primary(&[])?;
    let _writers = Writers::start(&primary)?;
    let tars = primary.site().path("tars");
    beside(&primary, "CREATE INDEX CONCURRENTLY ON pgbench_accounts (abalance, aid)", || {
        run_client(&primary, "pg_basebackup", &["-D", &tars.to_string_lossy(), "-Ft", "-z", "-P"])
    })?;
    run_client(&primary, "pg_verifybackup", &["--no-parse-wal", &tars.to_string_lossy()])?;

    let extract = |then: &str| {
        let (site, tars) = (primary.site().sibling()?, tars.display());
        let script = format!(
            "mkdir data; tar xf {tars}/base.tar.gz -C data; tar xf {tars}/pg_wal.tar.gz -C data/pg_wal"
        );
        run_shell(&site.path(""), &format!("{script}; cd data; {then}"))?;
        lab.start(site, &[])
    };
    expect_failure(extract("rm pg_wal/0*"), "log segment \"pg_wal/00000001")?;
    expect_failure(extract("rm base/3.*"), "base/3.")?;
    let damage = "dd if=/dev/zero of=$(ls -S base/5.* | head -n 1) bs=16k seek=3 count=1 conv=notrunc";
    expect_failure(extract(damage), "base/5.")?;

    let restored = extract("true")?;
    let is_present = |name| restored.data_dir().join(name).exists();
    ensure!(
        ["backup_label.old", "tablespace_map.old"].map(is_present) == [true; 2]
            && !is_present("backup_label")
    );
    lab.finish(restored)
}

pub fn restores_from_a_plain_copy(lab: &Lab) -> Result<()> {
    let primary = lab.primary(&[])?;
    query(&primary, "CREATE UNLOGGED TABLE scratch (a int PRIMARY KEY); INSERT INTO scratch VALUES (1)")?;
    let _writers = Writers::start(&primary)?;
    let site = back_up(&primary, &["-X", "fetch", "--manifest-checksums=sha256", "--max-rate=50M"])?;
    run_client(&primary, "pg_verifybackup", &["--no-parse-wal", &site.path("data").to_string_lossy()])?;
    let restored = lab.start(site, &[])?;
    expect(&restored, "INSERT INTO scratch VALUES (1); SELECT count(*) FROM scratch", "1")?;
    lab.finish(restored)
}

/// The control file is copied after a later checkpoint, and the log after the backup's end.
pub fn restores_from_a_snapshot(lab: &Lab) -> Result<()> {
    let primary = lab.primary(&[])?;
    let (site, _writers) = (primary.site().sibling()?, Writers::start(&primary)?);
    let (from, to) = (primary.data_dir(), site.path("data"));
    let (from, to) = (from.display(), to.display());
    let script = format!(
        "SELECT pg_backup_start('a snapshot', true) \\gset\n\\! cp -a {from} {to}\nCHECKPOINT;\n\
         \\! cp {from}/control {to}\nSELECT labelfile FROM pg_backup_stop();\n\\! cp {from}/pg_wal/0* {to}/pg_wal"
    );
    fs::write(site.path("data/backup_label"), query(&primary, &script)?)?;
    lab.finish(lab.start(site, &[])?)
}
