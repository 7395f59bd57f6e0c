//! A streaming replica: what it sees, what it survives, and its promotion.

use std::fs;

use anyhow::Result;

use super::{IS_BALANCED, Lab, Writers, back_up, expect, expect_failure, query, run_shell, wait_until};
use crate::server::Server;

pub const WITH_SLOT: [&str; 4] = ["--write-recovery-conf", "--create-slot", "--slot", "replica"];

pub fn catch_up(replica: &Server, primary: &Server) -> Result<()> {
    let end = query(primary, "SELECT pg_current_wal_insert_lsn()")?;
    wait_until(replica, &format!("pg_last_wal_replay_lsn() >= '{end}'"))
}

pub fn catches_up_and_is_promoted(lab: &Lab) -> Result<()> {
    let primary = lab.primary(&[])?;
    let replica = lab.start(back_up(&primary, &WITH_SLOT)?, &[])?;
    wait_until(&primary, "count(*) = 1 FROM pg_stat_replication WHERE state = 'streaming'")?;
    expect_failure(query(&replica, "DELETE FROM pgbench_history"), "25006")?;

    let site = replica.kill()?;
    let load = "CREATE TABLE loaded AS SELECT i, md5(i::text) FROM generate_series(1, 100000) AS i;
        CREATE UNIQUE INDEX ON loaded (md5); CREATE INDEX ON loaded USING hash (i);
        SELECT pg_switch_wal() \\gset\nCHECKPOINT";
    query(&primary, load)?;
    let primary = lab.start(primary.kill()?, &[])?;
    let writers = Writers::start(&primary)?;
    let mut replica = lab.start(site, &[])?;
    for _ in 0..3 {
        catch_up(&replica, &primary)?;
        (0..3).try_for_each(|_| expect(&replica, IS_BALANCED, "t"))?;
        replica = lab.start(replica.kill()?, &[])?;
    }
    let lookups =
        "SET enable_seqscan = off; SELECT i FROM loaded WHERE md5 = md5('77') AND EXISTS (TABLE loaded);
        SELECT count(*) FROM loaded WHERE i = 99999";
    expect(&replica, lookups, "77\n1")?;

    query(
        &primary,
        "ALTER TABLE loaded ADD n int DEFAULT 5; DELETE FROM loaded WHERE i > 10; CLUSTER loaded USING loaded_md5_idx",
    )?;
    catch_up(&replica, &primary)?;
    expect(&replica, "SELECT sum(n) FROM loaded", "50")?;
    let received = query(&replica, "SELECT count(*) FROM pgbench_history")?;
    primary.kill()?;
    drop(writers);
    let promote =
        "SELECT pg_promote(wait_seconds => 40); INSERT INTO loaded VALUES (0); SELECT pg_is_in_recovery()";
    expect(&replica, promote, "t\nf")?;
    let promoted = lab.start(replica.kill()?, &[])?;
    expect(
        &promoted,
        &format!("SELECT count(*) >= {received}, (SELECT sum(n) FROM loaded) FROM pgbench_history"),
        "t|55",
    )?;
    lab.finish(promoted)
}

pub fn keeps_or_cancels_old_snapshots(lab: &Lab) -> Result<()> {
    let primary = lab.primary(&[])?;
    let replica = lab.start(back_up(&primary, &WITH_SLOT)?, &["max_standby_streaming_delay=100ms"])?;
    let port = primary.site().port;
    let psql = lab.postgres.program("psql");
    let read_across_a_change = format!(
        "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT sum(bid) AS before FROM pgbench_tellers \\gset\n\
         \\! {} -X -q -p {port} -c 'UPDATE pgbench_tellers SET bid = bid + 1'\n\
         SELECT pg_sleep(2) \\gset\nSELECT sum(bid) = :before FROM pgbench_tellers",
        psql.display()
    );
    wait_until(&primary, "count(backend_xmin) = 1 FROM pg_stat_replication")?;
    expect(&replica, &read_across_a_change, "t")?;

    query(&replica, "ALTER SYSTEM SET hot_standby_feedback = off; SELECT pg_reload_conf()")?;
    wait_until(&primary, "count(backend_xmin) = 0 FROM pg_stat_replication")?;
    expect_failure(query(&replica, &read_across_a_change), "conflict with recovery")?;
    catch_up(&replica, &primary)?;
    expect(&replica, "SELECT sum(bid) FROM pgbench_tellers", "30")?;
    lab.finish(replica)
}

pub fn loses_a_slot_past_its_limit(lab: &Lab) -> Result<()> {
    let primary = lab.primary(&["max_slot_wal_keep_size=40MB"])?;
    let advance = "DELETE FROM pgbench_history; UPDATE pgbench_branches SET bid = bid; SELECT pg_switch_wal() \\gset\n\
        CHECKPOINT; SELECT wal_status FROM pg_replication_slots;";
    query(&primary, "SELECT pg_create_physical_replication_slot('down', immediately_reserve => true)")?;
    expect(&primary, &advance.repeat(4), "reserved\nreserved\nunreserved\nlost")
}

pub fn changes_places_with_its_primary(lab: &Lab) -> Result<()> {
    let primary = lab.primary(&["archive_mode=on", "archive_command=true"])?;
    query(&primary, "CREATE UNLOGGED TABLE scratch AS SELECT 1")?;
    let replica = lab.start(back_up(&primary, &WITH_SLOT)?, &[])?;
    expect_failure(query(&replica, "TABLE scratch"), "unlogged relations during recovery")?;
    for statement in ["LISTEN news", "NOTIFY news", "VACUUM", "REINDEX TABLE pgbench_tellers", "CLUSTER"] {
        expect_failure(query(&replica, statement), "25006: cannot execute")?;
    }
    query(&primary, "UPDATE pgbench_tellers SET bid = 2")?;
    catch_up(&replica, &primary)?;

    let site = primary.site().sibling()?;
    primary.stop(|dir| run_shell(&site.path(""), &format!("cp -a {} data", dir.display())))?;
    query(&replica, "SELECT pg_promote(); UPDATE pgbench_tellers SET bid = bid + 1")?;
    fs::write(site.path("data/standby.signal"), "")?;
    let (port, password) = (replica.port(), replica.password());
    let source = format!("primary_conninfo=host=127.0.0.1 port={port} user=postgres password={password}");
    let former = lab.start(site, &[&source])?;
    catch_up(&former, &replica)?;
    expect(&former, "SELECT sum(bid) FROM pgbench_tellers", "30")?;
    lab.finish(former)
}
