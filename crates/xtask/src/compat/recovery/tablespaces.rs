//! Tablespaces in backups, on replicas and in dumps.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::replica::{WITH_SLOT, catch_up};
use super::{Lab, Writers, back_up, beside, expect, expect_failure, query, run_client, run_shell};
use crate::server::{Server, Site};

const LOCATION: &str = "SELECT pg_tablespace_location(oid) FROM pg_tablespace WHERE spcname = 'far'";

fn new_directory(site: &Site, name: &str) -> Result<PathBuf> {
    let path = site.path(name);
    fs::create_dir_all(&path)?;
    Ok(path)
}

fn move_accounts_to(server: &Server, location: &Path) -> Result<()> {
    let script = format!(
        "CREATE TABLESPACE far LOCATION '{}'; ALTER TABLE pgbench_accounts SET TABLESPACE far;
        ALTER INDEX pgbench_tellers_pkey SET TABLESPACE far",
        location.display()
    );
    query(server, &script).map(drop)
}

pub fn move_by_an_edit_of_the_map(lab: &Lab) -> Result<()> {
    let (primary, long_name) = (lab.primary(&[])?, "a long name with blanks/".repeat(5) + "end");
    move_accounts_to(&primary, &new_directory(primary.site(), &long_name)?)?;
    let oid = query(&primary, "SELECT oid FROM pg_tablespace WHERE spcname = 'far'")?;
    let (_writers, tars) = (Writers::start(&primary)?, primary.site().path("tars"));
    let build = "CREATE INDEX CONCURRENTLY ON pgbench_accounts (abalance, aid) TABLESPACE far";
    beside(&primary, build, || {
        run_client(&primary, "pg_basebackup", &["-D", &tars.to_string_lossy(), "-Ft"])
    })?;
    run_client(&primary, "pg_verifybackup", &["--no-parse-wal", &tars.to_string_lossy()])?;

    let restore = |then: &str| {
        let (site, tars) = (primary.site().sibling()?, tars.display());
        let place = new_directory(&site, &long_name)?;
        let script = format!(
            "tars={tars}; place='{}'; mkdir data; tar xf $tars/base.tar -C data
            tar xf $tars/pg_wal.tar -C data/pg_wal; {then}",
            place.display()
        );
        run_shell(&site.path(""), &script)?;
        lab.start(site, &[])
    };
    let (extract, edit) = (
        format!("tar xf $tars/{oid}.tar -C \"$place\""),
        format!("echo \"{oid} $place\" > data/tablespace_map"),
    );
    expect_failure(restore(&extract), "already in use as a tablespace")?;
    expect_failure(restore(&edit), &format!("tablespace {oid}"))?;
    let restored = restore(&format!("{extract}; {edit}"))?;
    expect(&restored, LOCATION, &restored.site().path(&long_name).to_string_lossy())?;
    lab.finish(restored)
}

pub fn move_by_a_mapping(lab: &Lab) -> Result<()> {
    let (primary, elsewhere) = (lab.primary(&[])?, tempfile::tempdir()?);
    let location = new_directory(primary.site(), "far away")?;
    move_accounts_to(&primary, &location)?;
    let _writers = Writers::start(&primary)?;
    let site = back_up(&primary, &["-T", &format!("{}={}", location.display(), elsewhere.path().display())])?;
    run_client(&primary, "pg_verifybackup", &["--no-parse-wal", &site.path("data").to_string_lossy()])?;
    let restored = lab.start(site, &[])?;
    expect(&restored, LOCATION, &elsewhere.path().to_string_lossy())?;
    lab.finish(restored)
}

/// On one machine the location is the primary's, so the replica keeps the files in its own directory.
pub fn reach_a_replica(lab: &Lab) -> Result<()> {
    let primary = lab.primary(&[])?;
    let replica = lab.start(back_up(&primary, &WITH_SLOT)?, &[])?;
    let (location, passing) =
        (new_directory(primary.site(), "far")?, new_directory(primary.site(), "passing")?);
    move_accounts_to(&primary, &location)?;
    let script = format!(
        "CREATE TABLESPACE passing LOCATION '{}'; CREATE TABLE t TABLESPACE passing AS SELECT 1; DROP TABLE t;
        DROP TABLESPACE passing; UPDATE pgbench_accounts SET bid = 2 WHERE aid <= 10",
        passing.display()
    );
    query(&primary, &script)?;
    catch_up(&replica, &primary)?;
    ensure!(passing.read_dir()?.count() == 0, "a dropped tablespace has left files");
    let (replica, total) = (lab.start(replica.kill()?, &[])?, "SELECT sum(bid) FROM pgbench_accounts");
    catch_up(&replica, &primary)?;
    expect(&replica, total, "100010")?;
    expect(&replica, "SELECT pg_promote(); CREATE TABLE t TABLESPACE far AS SELECT 1", "t")?;
    lab.finish(replica)?;
    let primary = lab.start(primary.kill()?, &[])?;
    expect(&primary, total, "100010")?;
    lab.finish(primary)
}

/// A spill's file has no name, but Linux shows where it is while a cursor holds it open.
pub fn hold_spills(lab: &Lab) -> Result<()> {
    let server = lab.primary(&["work_mem=64kB"])?;
    let location = new_directory(server.site(), "scratch")?;
    let script = format!(
        "CREATE TABLESPACE scratch LOCATION '{}'; SET temp_tablespaces = scratch; BEGIN;
        DECLARE sorted CURSOR FOR SELECT * FROM pgbench_accounts ORDER BY md5(aid::text); MOVE 1 IN sorted;
        \\! ls -l /proc/{}/fd",
        location.display(),
        server.pid()
    );
    let open_files = query(&server, &script)?;
    let is_spill = |line: &str| line.contains(&*location.to_string_lossy()) && line.ends_with("(deleted)");
    ensure!(open_files.lines().any(is_spill), "no spill is in the tablespace:\n{open_files}");
    Ok(())
}

pub fn survive_a_dump(lab: &Lab) -> Result<()> {
    let (original, place) = (lab.primary(&[])?, tempfile::tempdir()?);
    move_accounts_to(&original, place.path())?;
    let script = "CREATE DATABASE lodger TABLESPACE far; COMMENT ON TABLESPACE far IS 'slow';
        GRANT CREATE ON TABLESPACE far TO PUBLIC; ALTER TABLESPACE far SET (seq_page_cost = 2);
        TRUNCATE pgbench_accounts;\n\\c lodger\nCREATE TABLE t (a int PRIMARY KEY) TABLESPACE pg_default";
    query(&original, script)?;
    let listing = "\\db\n\\c lodger\n\
        SELECT spcacl, spcoptions, shobj_description(oid, 'pg_tablespace') FROM pg_tablespace ORDER BY spcname;
        SELECT relname, spcname FROM pg_class JOIN pg_tablespace s ON s.oid = reltablespace WHERE NOT relisshared";
    let (listed, dump) =
        (query(&original, listing)?, run_client(&original, "pg_dumpall", &["--no-role-passwords"])?);
    drop(original);
    run_shell(place.path(), "rm ./*")?;
    let heir = lab.start(Site::new(lab.postgres)?, &[])?;
    query(&heir, &dump.replace("CREATE ROLE postgres;", ""))?;
    expect(&heir, listing, &listed)?;
    expect(&heir, "SELECT tablespace FROM pg_tables WHERE tablename = 'pgbench_accounts'", "far")
}
