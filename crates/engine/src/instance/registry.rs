//! The sessions that are open.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::{Condvar, Mutex};
use stampede_base::sqlstate::{CANNOT_CONNECT_NOW, TOO_MANY_CONNECTIONS};
use stampede_base::{Error, Pid, Result};
use stampede_catalog::Role;
use stampede_types::datetime;

use super::Activity;
use crate::access::Authority;
use crate::settings::Settings;

pub(crate) struct Registry {
    /// The monitor's latest verdict.
    pub is_crowded: AtomicBool,
    max_sessions: usize,
    /// The last places, and those before them that are for `pg_use_reserved_connections`.
    for_superusers: usize,
    reserved: usize,
    members: Mutex<Members>,
    changed: Condvar,
}

#[derive(Default)]
struct Members {
    by_pid: BTreeMap<Pid, Arc<Activity>>,
    last_pid: u32,
    is_closed: bool,
}

impl Members {
    fn senders(&self) -> usize {
        self.by_pid.values().filter(|session| session.is_sender()).count()
    }
}

/// A session's place in the registry, given up on drop.
pub(crate) struct Registration {
    pub activity: Arc<Activity>,
    registry: Arc<Registry>,
}

impl Registry {
    pub fn new(settings: &Settings) -> Self {
        Self {
            is_crowded: AtomicBool::new(false),
            max_sessions: settings.max_connections,
            for_superusers: settings.superuser_reserved_connections,
            reserved: settings.reserved_connections,
            members: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    /// Clients read a pid as a positive 32-bit integer.
    pub fn new_pid(&self) -> Pid {
        let mut members = self.members.lock();
        loop {
            members.last_pid = members.last_pid % i32::MAX as u32 + 1;
            if !members.by_pid.contains_key(&Pid(members.last_pid)) {
                return Pid(members.last_pid);
            }
        }
    }

    pub fn register(self: &Arc<Self>, activity: Activity, authority: &Authority) -> Result<Registration> {
        self.admit(activity, |members, new| self.lack_of_room(members, new, authority))
    }

    pub fn register_sender(self: &Arc<Self>, activity: Activity, limit: usize) -> Result<Registration> {
        self.admit(activity, |members, _| {
            (members.senders() >= limit).then(|| {
                format!(
                    "number of requested standby connections exceeds \"max_wal_senders\" (currently {limit})"
                )
            })
        })
    }

    fn admit(
        self: &Arc<Self>,
        activity: Activity,
        lack_of_room: impl FnOnce(&Members, &Activity) -> Option<String>,
    ) -> Result<Registration> {
        let mut members = self.members.lock();
        if members.is_closed {
            return Err(Error::new(CANNOT_CONNECT_NOW, "the database system is shutting down"));
        }
        if let Some(message) = lack_of_room(&members, &activity) {
            return Err(Error::new(TOO_MANY_CONNECTIONS, message));
        }
        let activity = Arc::new(activity);
        members.by_pid.insert(activity.backend.pid, activity.clone());
        Ok(Registration { activity, registry: self.clone() })
    }

    fn lack_of_room(&self, members: &Members, new: &Activity, authority: &Authority) -> Option<String> {
        let free = self.max_sessions.saturating_sub(members.by_pid.len() - members.senders());
        let reaches = |limit: i32, is_alike: &dyn Fn(&Activity) -> bool| {
            usize::try_from(limit)
                .is_ok_and(|limit| members.by_pid.values().filter(|it| is_alike(it)).count() >= limit)
        };
        let reserved_for = |whom| format!("remaining connection slots are reserved for roles with {whom}");
        Some(if free == 0 {
            "sorry, too many clients already".into()
        } else if authority.is_superuser() {
            return None;
        } else if free <= self.for_superusers {
            reserved_for("the SUPERUSER attribute")
        } else if free <= self.for_superusers + self.reserved
            && !authority.acts_for(Role::USE_RESERVED_CONNECTIONS)
        {
            reserved_for("privileges of the \"pg_use_reserved_connections\" role")
        } else if reaches(new.role.connection_limit, &|it| it.role.oid == new.role.oid && !it.is_sender()) {
            format!("too many connections for role \"{}\"", new.role.name)
        } else if reaches(new.database.connection_limit, &|other| other.database.oid == new.database.oid) {
            format!("too many connections for database \"{}\"", new.database.name)
        } else {
            return None;
        })
    }

    pub fn all(&self) -> Vec<Arc<Activity>> {
        self.members.lock().by_pid.values().cloned().collect()
    }

    pub fn find(&self, pid: Pid) -> Option<Arc<Activity>> {
        self.members.lock().by_pid.get(&pid).cloned()
    }

    /// Admits no more sessions, ends the chosen ones, and waits until they are gone.
    pub fn close(&self, is_chosen: fn(&Activity) -> bool) {
        self.members.lock().is_closed = true;
        for session in self.all().iter().filter(|session| is_chosen(session)) {
            session.backend.terminate();
            session.supervise(datetime::now());
        }
        self.changed
            .wait_while(&mut self.members.lock(), |members| members.by_pid.values().any(|it| is_chosen(it)));
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.registry.members.lock().by_pid.remove(&self.activity.backend.pid);
        self.registry.changed.notify_all();
    }
}
