//! Transaction ids and snapshots. Each function has an older twin, which takes `bigint` in place of `xid8`.

use stampede_base::{Result, TxnId};
use stampede_types::TransactionSnapshot;

use crate::Host;
use crate::declare::*;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, STABLE.parallel_unsafe();
        "pg_current_xact_id" () -> XID8 = rows(|host| own_id(host, true));
        "txid_current" () -> INT8 = rows(|host| own_id(host, true));
        "pg_current_xact_id_if_assigned" () -> XID8 = rows(|host| own_id(host, false));
        "txid_current_if_assigned" () -> INT8 = rows(|host| own_id(host, false));
    }
    scalars! { registry, STABLE.parallel_restricted();
        "pg_current_snapshot" () -> PG_SNAPSHOT = rows(current_snapshot);
        "txid_current_snapshot" () -> TXID_SNAPSHOT = rows(current_snapshot);
        "age" (XID) -> INT4 = rows(age);
    }
    scalars! { registry, VOLATILE.parallel_unsafe();
        "pg_export_snapshot" () -> TEXT = rows(|host: &dyn Host| host.transactions()?.export_snapshot());
    }
    scalars! { registry, VOLATILE;
        "pg_xact_status" (XID8) -> TEXT = rows(status);
        "txid_status" (INT8) -> TEXT = rows(status);
    }
    scalars! { registry, IMMUTABLE;
        "xid" (XID8) -> XID = rows(|id: u64| id as u32);
        "xid8cmp" (XID8, XID8) -> INT4 = rows(|a: u64, b: u64| a.cmp(&b) as i32);
        "pg_snapshot_xmin" (PG_SNAPSHOT) -> XID8 = rows(xmin);
        "txid_snapshot_xmin" (TXID_SNAPSHOT) -> INT8 = rows(xmin);
        "pg_snapshot_xmax" (PG_SNAPSHOT) -> XID8 = rows(xmax);
        "txid_snapshot_xmax" (TXID_SNAPSHOT) -> INT8 = rows(xmax);
        "pg_visible_in_snapshot" (XID8, PG_SNAPSHOT) -> BOOL = rows(is_visible);
        "txid_visible_in_snapshot" (INT8, TXID_SNAPSHOT) -> BOOL = rows(is_visible);
    }
}

fn own_id(host: &dyn Host, assign: bool) -> Result<Option<u64>> {
    Ok(host.transaction_id(assign)?.map(|id| id.0))
}

fn status(host: &dyn Host, id: u64) -> Result<Option<&'static str>> {
    host.transactions()?.status_of(TxnId(id))
}

/// Zero is no transaction's id, and counts as older than any.
fn age(host: &dyn Host, id: u32) -> Result<i32> {
    let now = host.transaction_id(false)?.unwrap_or(host.transactions()?.next_id());
    Ok(if id == 0 { i32::MAX } else { (now.0 as u32).wrapping_sub(id) as i32 })
}

/// The session's own transaction holds `xmin` back, but is not listed.
fn current_snapshot(host: &dyn Host) -> Result<Vec<u8>> {
    let (own_id, (running, upper)) = (host.transaction_id(false)?, host.transactions()?.unseen());
    let others = running.iter().filter(|&&id| Some(id) != own_id).map(|id| id.0).collect();
    Ok(TransactionSnapshot { xmin: running.first().unwrap_or(&upper).0, xmax: upper.0, running: others }
        .to_bytes())
}

fn xmin(snapshot: &[u8]) -> u64 {
    TransactionSnapshot::read(snapshot).xmin
}

fn xmax(snapshot: &[u8]) -> u64 {
    TransactionSnapshot::read(snapshot).xmax
}

fn is_visible(id: u64, snapshot: &[u8]) -> bool {
    TransactionSnapshot::read(snapshot).sees(id)
}
