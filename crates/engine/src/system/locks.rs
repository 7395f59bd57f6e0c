//! The locks that are held and awaited.

use foldhash::HashMap;
use stampede_base::{Oid, Pid, Result};
use stampede_locks::{LockInfo, Mode, Tag};
use stampede_storage::{ReadLock, ReadPart};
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
    pid: Option<Pid>,
    mode: &'static str,
    granted: bool,
    fastpath: bool,
    waitstart: Option<Timestamp>,
}

fn read(context: &Context) -> Result<Vec<PgLocks>> {
    let engine = &context.session.engine;
    let numbers: HashMap<_, _> = engine.storage.sessions().iter().map(|it| (it.pid, it.number)).collect();
    let virtual_id = |pid: Option<Pid>| match pid.and_then(|pid| numbers.get_key_value(&pid)) {
        Some((pid, number)) => format!("{pid}/{number}"),
        None => "-1/0".into(),
    };
    let in_transaction =
        engine.sessions.all().into_iter().filter(|it| it.status().transaction_start.is_some());
    let own_ids = in_transaction.map(|session| PgLocks {
        locktype: "virtualxid",
        virtualxid: Some(virtual_id(Some(session.backend.pid))),
        pid: Some(session.backend.pid),
        mode: Mode::Exclusive.name(),
        granted: true,
        fastpath: true,
        ..Default::default()
    });
    let (locks, reads) = (engine.storage.locks().list(), engine.storage.read_locks());
    let rows = locks.iter().map(row).chain(own_ids).chain(reads.iter().map(|lock| read_row(context, lock)));
    Ok(rows.map(|row| PgLocks { virtualtransaction: virtual_id(row.pid), ..row }).collect())
}

/// Ranges of keys have no pages, so they show as one lock on their index.
fn read_row(context: &Context, lock: &ReadLock) -> PgLocks {
    let ReadLock { pid, database, table, part } = *lock;
    let whole = |relation| PgLocks { locktype: "relation", ..target(Tag::Relation { database, relation }) };
    let target = match part {
        ReadPart::Table => whole(table),
        ReadPart::Page(page) => PgLocks { locktype: "page", page: Some(page.0 as i32), ..whole(table) },
        ReadPart::Row(row) => {
            PgLocks { locktype: "tuple", ..target(Tag::Tuple { database, relation: table, row }) }
        }
        ReadPart::Keys(file) => {
            let index = context.session.catalog.indexes_of(table).into_iter().find(|it| it.file.id == file.0);
            PgLocks { relation: index.map(|index| index.oid), ..whole(table) }
        }
    };
    PgLocks { pid, mode: "SIReadLock", granted: true, ..target }
}

fn row(lock: &LockInfo) -> PgLocks {
    PgLocks {
        locktype: lock.tag.kind(),
        pid: Some(lock.pid),
        mode: lock.mode.name(),
        granted: lock.waiting_since.is_none(),
        fastpath: lock.is_fast_path,
        waitstart: lock.waiting_since.map(datetime::from_system_time).map(Timestamp),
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
        Tag::VirtualTransaction(pid) => {
            PgLocks { virtualxid: Some(format!("{pid}/0")), ..Default::default() }
        }
        Tag::Object { database, class, id } => object(database, class, id, 0),
        Tag::Advisory { database, key, is_pair } => {
            object(database, Oid((key >> 32) as u32), key, 1 + i16::from(is_pair))
        }
    }
}
