//! Exported snapshots, and what `pg_locks` shows of transactions. The expected values are PostgreSQL's.

use super::fixture::*;

fn export(lender: &mut Connection, modes: &str) -> String {
    lender.run(&format!("begin isolation level {modes}"));
    let answer = lender.query("select pg_export_snapshot()");
    format!("set transaction snapshot '{}'", answer.strip_suffix(", SELECT 1").unwrap())
}

#[test]
fn an_imported_snapshot_outlasts_its_lender_and_never_sees_its_work() {
    let engine = engine();
    let [mut lender, mut borrower, mut writer] = [(); 3].map(|()| Connection::to(&engine));
    writer.run("create table t as select 1 as n");
    let import = export(&mut lender, "read committed");
    lender.run("insert into t values (10)");
    writer.run("update t set n = 2");
    borrower.run(&format!("begin isolation level repeatable read; {import}"));
    lender.run("commit");
    engine.storage.purge().unwrap();
    borrower.expect(&[("select sum(n) from t", "1, SELECT 1"), (&import, "ERROR 25001")]);
    borrower.run("rollback; begin isolation level repeatable read");
    borrower.expect(&[(&import, "ERROR 42704")]);
}

#[test]
fn a_snapshot_is_lent_only_to_a_transaction_that_it_can_serve() {
    let engine = engine();
    let [mut lender, mut borrower] = [(); 2].map(|()| Connection::to(&engine));
    for (lent, borrowed, answer) in [
        ("repeatable read", "read committed", "ERROR 0A000"),
        ("repeatable read", "serializable", "ERROR 0A000"),
        ("serializable read only", "serializable", "ERROR 0A000"),
        ("serializable", "serializable read only deferrable", "ERROR 0A000"),
        ("serializable read only", "serializable read only", "SET"),
        ("serializable", "serializable", "SET"),
    ] {
        let import = export(&mut lender, lent);
        borrower.run(&format!("begin isolation level {borrowed}"));
        borrower.expect(&[(&import, answer), ("rollback", "ROLLBACK")]);
        lender.run("rollback");
    }
}

#[test]
fn a_transaction_holds_a_lock_on_its_virtual_id() {
    let engine = engine();
    let [mut idle, mut watcher] = [(); 2].map(|()| Connection::to(&engine));
    let count = "select count(distinct virtualxid) from pg_locks where virtualxid = virtualtransaction";
    watcher.expect(&[(count, "1, SELECT 1")]);
    idle.run("begin");
    watcher.expect(&[(count, "2, SELECT 1")]);
}
