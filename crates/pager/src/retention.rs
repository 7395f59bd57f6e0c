//! Who needs the log from before the last checkpoint: slots, the archive, and running backups and senders.
//!
//! While anyone could be following the log, bulk writes are copied into it. That includes a replica that has no
//! slot, or has not started yet, for as long as the log that it would need happens to exist.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use parking_lot::Mutex;
use stampede_base::sqlstate::{
    CONFIGURATION_LIMIT_EXCEEDED, DATA_CORRUPTED, DUPLICATE_OBJECT, OBJECT_IN_USE,
    OBJECT_NOT_IN_PREREQUISITE_STATE, UNDEFINED_OBJECT,
};
use stampede_base::{Error, Lsn, Pid, Result};

use crate::Pager;
use crate::directory::{Directory, RETENTION};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slot {
    /// The log is kept from here. A slot has no position before its first use, or once it is lost.
    pub restart: Option<Lsn>,
    /// It fell further behind than `max_slot_wal_keep_size`.
    pub is_lost: bool,
    pub is_temporary: bool,
    pub user: Option<Pid>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RetentionLimits {
    /// `wal_keep_size`.
    pub min_bytes: u64,
    /// `max_slot_wal_keep_size`. It does not bind the archive.
    pub max_bytes: Option<u64>,
    /// `max_replication_slots`.
    pub max_slots: Option<usize>,
}

pub(crate) struct Retention(Mutex<Needs>);

#[derive(Default)]
struct Needs {
    slots: BTreeMap<String, Slot>,
    holds: BTreeMap<u64, Lsn>,
    /// The start of the first segment that the archive lacks.
    archived_to: Option<Lsn>,
    /// No follower has come further than this.
    followed_to: Option<Lsn>,
    /// The start of the first segment that is kept.
    oldest: Lsn,
    limits: RetentionLimits,
    /// What the file says.
    saved: String,
}

/// Keeps the log from some position on, until it drops.
pub struct LogHold {
    pager: Arc<Pager>,
    id: u64,
}

impl Retention {
    pub fn load(directory: &Arc<Directory>, oldest: Lsn, end: Lsn) -> Result<Self> {
        let saved = directory.read_text(RETENTION)?.unwrap_or_default();
        let mut needs = Needs { oldest, ..Needs::default() };
        for line in saved.lines() {
            let damaged =
                || Error::new(DATA_CORRUPTED, format!("invalid line in file \"{RETENTION}\": {line:?}"));
            let position = |text| Lsn::from_text(text).ok_or_else(damaged);
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["followed"] => needs.followed_to = Some(end),
                ["archived", lsn] => needs.archived_to = Some(position(lsn)?),
                ["slot", name, state] => {
                    let restart =
                        (!["lost", "unused"].contains(&state)).then(|| position(state)).transpose()?;
                    needs
                        .slots
                        .insert(name.into(), Slot { restart, is_lost: state == "lost", ..Slot::default() });
                }
                _ => return Err(damaged()),
            }
        }
        Ok(Self(Mutex::new(Needs { saved, ..needs })))
    }

    pub fn oldest(&self) -> Lsn {
        self.0.lock().oldest
    }

    pub fn is_followed(&self) -> bool {
        let needs = self.0.lock();
        needs.positions().next().or(needs.archived_to).or(needs.followed_to).is_some()
    }
}

impl Needs {
    fn positions(&self) -> impl Iterator<Item = Lsn> {
        self.slots.values().filter_map(|slot| slot.restart).chain(self.holds.values().copied())
    }

    fn slot(&mut self, name: &str) -> Result<&mut Slot> {
        let missing = || Error::new(UNDEFINED_OBJECT, format!("replication slot \"{name}\" does not exist"));
        self.slots.get_mut(name).ok_or_else(missing)
    }

    /// The slot, unless a session other than `pid` is using it.
    fn slot_for(&mut self, name: &str, pid: Pid) -> Result<&mut Slot> {
        let slot = self.slot(name)?;
        match slot.user.filter(|&user| user != pid) {
            Some(user) => Err(Error::new(
                OBJECT_IN_USE,
                format!("replication slot \"{name}\" is active for PID {user}"),
            )),
            None => Ok(slot),
        }
    }

    fn save(&mut self, directory: &Arc<Directory>) -> Result<()> {
        let mut text = String::new();
        text.extend(self.followed_to.map(|_| "followed\n"));
        text.extend(self.archived_to.map(|lsn| format!("archived {}\n", lsn.to_text())));
        for (name, slot) in self.slots.iter().filter(|(_, slot)| !slot.is_temporary) {
            let without = if slot.is_lost { "lost" } else { "unused" };
            let _ = writeln!(text, "slot {name} {}", slot.restart.map_or(without.into(), Lsn::to_text));
        }
        if text != self.saved {
            directory.replace(RETENTION, text.as_bytes())?;
            self.saved = text;
        }
        Ok(())
    }
}

impl Pager {
    pub fn set_retention_limits(&self, limits: RetentionLimits) {
        self.retention.0.lock().limits = limits;
    }

    /// For a follower, or the backup from which one may start. Fails if the log at `lsn` is gone.
    pub fn hold_log(self: &Arc<Self>, lsn: Lsn) -> Result<LogHold> {
        let mut needs = self.retention.0.lock();
        let id = needs.holds.last_key_value().map_or(0, |(last, _)| last + 1);
        needs.holds.insert(id, lsn);
        needs.followed_to = Some(self.log_end());
        let saved = needs.save(&self.directory);
        drop(needs);
        let hold = LogHold { pager: self.clone(), id };
        saved.and_then(|()| self.check_log_is_kept(lsn)).map(|()| hold)
    }

    pub fn slots(&self) -> BTreeMap<String, Slot> {
        self.retention.0.lock().slots.clone()
    }

    /// The name has no blanks. With `reserves`, the log is kept from the last checkpoint on. A slot with an `owner`
    /// is temporary.
    pub fn create_slot(&self, name: &str, reserves: bool, owner: Option<Pid>) -> Result<Slot> {
        let mut needs = self.retention.0.lock();
        if needs.slots.contains_key(name) {
            return Err(Error::new(DUPLICATE_OBJECT, format!("replication slot \"{name}\" already exists")));
        } else if needs.limits.max_slots.is_some_and(|limit| needs.slots.len() >= limit) {
            return Err(Error::new(CONFIGURATION_LIMIT_EXCEEDED, "all replication slots are in use")
                .hint("Free one or increase \"max_replication_slots\"."));
        }
        let restart = reserves.then(|| self.checkpoints.redo());
        let slot = Slot { restart, is_lost: false, is_temporary: owner.is_some(), user: owner };
        needs.slots.insert(name.into(), slot);
        needs.save(&self.directory).inspect_err(|_| _ = needs.slots.remove(name)).map(|()| slot)
    }

    pub fn drop_slot(&self, name: &str, pid: Pid) -> Result<()> {
        let mut needs = self.retention.0.lock();
        needs.slot_for(name, pid)?;
        needs.slots.remove(name);
        needs.save(&self.directory)
    }

    /// Makes a slot `pid`'s until [`Pager::release_slots`]. If it was never used, it gets `start`.
    pub fn use_slot(&self, name: &str, pid: Pid, start: Lsn) -> Result<()> {
        let mut needs = self.retention.0.lock();
        let slot = needs.slot_for(name, pid)?;
        if slot.is_lost {
            let message = format!("can no longer access replication slot \"{name}\"");
            return Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, message)
                .detail("This replication slot has been invalidated due to \"wal_removed\"."));
        }
        (slot.user, slot.restart) = (Some(pid), slot.restart.or(Some(start)));
        needs.save(&self.directory)
    }

    /// Returns the slot's position afterwards. It is made durable by the next checkpoint.
    pub fn advance_slot(&self, name: &str, pid: Pid, lsn: Lsn) -> Result<Option<Lsn>> {
        let mut needs = self.retention.0.lock();
        let slot = needs.slot_for(name, pid)?;
        slot.restart = slot.restart.map(|restart| restart.max(lsn.min(self.flushed())));
        Ok(slot.restart)
    }

    /// Lets go of `pid`'s lasting slots, and if its session is ending, drops its temporary ones.
    pub fn release_slots(&self, pid: Pid, is_ending: bool) {
        self.retention.0.lock().slots.retain(|_, slot| {
            slot.user.take_if(|user| *user == pid && !slot.is_temporary);
            !(is_ending && slot.user == Some(pid))
        });
    }

    /// The start of the first segment that is still to be archived.
    pub fn archived_to(&self) -> Option<Lsn> {
        self.retention.0.lock().archived_to
    }

    /// `None` turns archiving off.
    pub fn set_archived_to(&self, lsn: Option<Lsn>) -> Result<()> {
        let mut needs = self.retention.0.lock();
        needs.archived_to = lsn;
        needs.save(&self.directory)
    }

    /// Gives up the segments that neither a checkpoint at `redo` nor anyone else needs. Returns where the rest start.
    pub(crate) fn give_up_log_before(&self, redo: Lsn) -> Lsn {
        let (mut needs, end) = (self.retention.0.lock(), self.log_end());
        let behind = |size_bytes| Lsn(end.0.saturating_sub(size_bytes));
        let allowed = needs.limits.max_bytes.map_or(Lsn(0), behind);
        let followers = needs.positions().min().map(|lsn| lsn.max(allowed));
        let wanted = followers.into_iter().chain(needs.archived_to).fold(redo, Lsn::min);
        let wanted = wanted.min(behind(needs.limits.min_bytes));
        let oldest = needs.oldest.max(Lsn(wanted.0 - wanted.0 % self.segment_bytes()));
        needs.oldest = oldest;
        for (name, slot) in &mut needs.slots {
            if slot.restart.take_if(|restart| *restart < oldest).is_some() {
                slot.is_lost = true;
                tracing::warn!(
                    "invalidating replication slot \"{name}\": it exceeds \"max_slot_wal_keep_size\""
                );
            }
        }
        needs.followed_to.take_if(|followed_to| *followed_to < oldest);
        // On a full disk the segments are needed most, and positions that are saved too old only keep more.
        if let Err(error) = needs.save(&self.directory) {
            tracing::warn!("could not save replication slots: {}", error.message);
        }
        oldest
    }
}

impl LogHold {
    pub fn advance(&self, lsn: Lsn) {
        let mut needs = self.pager.retention.0.lock();
        needs.holds.entry(self.id).and_modify(|held| *held = lsn.max(*held));
        needs.followed_to = Some(self.pager.log_end());
    }
}

impl Drop for LogHold {
    fn drop(&mut self) {
        let mut needs = self.pager.retention.0.lock();
        needs.holds.remove(&self.id);
        needs.followed_to = Some(self.pager.log_end());
    }
}
