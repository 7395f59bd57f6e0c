//! The locks that are held and awaited.

use std::time::UNIX_EPOCH;

use stampede_base::{Oid, Pid, Result};
use stampede_locks::{LockInfo, Tag};
use stampede_types::datetime;

use super::{Timestamp, Xid};
use crate::context::Context;

system_relation! {
    PgLocks "pg_locks" oid 12073 reader read;
    locktype: &'static str,
    database: Option<Oid>,
    relation: Option<Oid>,
    page: Option<i32>,
    tuple: Option<i16>,
    virtualxid: Option<String>,
    transactionid: Option<Xid>,
    classid: Option<Oid>,
    objid: Option<Oid>,
    objsubid: Option<i16>,
    virtualtransaction: String,
    pid: Pid,
    mode: &'static str,
    granted: bool,
    fastpath: bool,
    waitstart: Option<Timestamp>,
}

fn read(context: &Context) -> Result<Vec<PgLocks>> {
    Ok(context.session.engine.storage.locks().list().iter().map(row).collect())
}

fn row(lock: &LockInfo) -> PgLocks {
    let since_epoch = lock.waiting_since.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    PgLocks {
        locktype: lock.tag.kind(),
        virtualtransaction: format!("{}/0", lock.pid),
        pid: lock.pid,
        mode: lock.mode.name(),
        granted: lock.waiting_since.is_none(),
        fastpath: lock.is_fast_path,
        waitstart: since_epoch.map(|time| Timestamp(datetime::UNIX_EPOCH + time.as_micros() as i64)),
        ..target(lock.tag)
    }
}

/// A row with only the columns that say what is locked.
fn target(tag: Tag) -> PgLocks {
    let relation =
        |database, oid| PgLocks { database: Some(database), relation: Some(oid), ..Default::default() };
    let object = |database, class, id: u64, part| PgLocks {
        database: Some(database),
        classid: Some(class),
        objid: Some(Oid(id as u32)),
        objsubid: Some(part),
        ..Default::default()
    };
    match tag {
        Tag::Relation { database, relation: oid } => relation(database, oid),
        Tag::Tuple { database, relation: oid, row } => PgLocks {
            page: Some(row.page().0 as i32),
            tuple: Some(row.slot() as i16),
            ..relation(database, oid)
        },
        Tag::Transaction(id) => PgLocks { transactionid: Some(Xid(id)), ..Default::default() },
        Tag::Object { database, class, id } => object(database, class, id, 0),
        Tag::Advisory { database, key, is_pair } => {
            object(database, Oid((key >> 32) as u32), key, 1 + i16::from(is_pair))
        }
    }
}
