//! Everything that carries a server's log or files elsewhere, or takes them from elsewhere: base backups, senders
//! and replicas, the archive, and recovery to a point in time. `README.md` describes how they fit together.

mod archive;
mod message;
mod recovery;
mod serve;
mod settings;
mod status;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use stampede_base::{Error, Pid, Result};
use stampede_storage::Storage;

pub use recovery::{Purpose, Target, TargetAction, TargetTimeline};
pub use serve::{Arrival, Command, Link, Peer, check_slot_name, format_time};
pub use settings::Settings;
pub use status::{ArchiverStatus, Pause, ReceiverStatus, RecoveryStatus, SenderStatus};

/// One server's part in replication and archiving.
pub struct Replication {
    storage: Arc<Storage>,
    state: Mutex<State>,
    changed: Condvar,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

#[derive(Default)]
struct State {
    settings: Arc<Settings>,
    senders: BTreeMap<Pid, SenderStatus>,
    recovery: RecoveryStatus,
    archiver: ArchiverStatus,
    is_stopping: bool,
}

impl Replication {
    pub fn new(storage: &Arc<Storage>, settings: Settings) -> Result<Arc<Self>> {
        let (state, changed, threads) = Default::default();
        let replication = Arc::new(Self { storage: storage.clone(), state, changed, threads });
        replication.configure(settings);
        replication.start_archiver().map(|()| replication)
    }

    pub fn configure(&self, settings: Settings) {
        self.storage.pager().set_retention_limits(settings.retention);
        self.update(|state| state.settings = Arc::new(settings));
    }

    pub fn senders(&self) -> BTreeMap<Pid, SenderStatus> {
        self.state.lock().senders.clone()
    }

    pub fn recovery(&self) -> RecoveryStatus {
        self.state.lock().recovery.clone()
    }

    pub fn archiver(&self) -> ArchiverStatus {
        self.state.lock().archiver.clone()
    }

    /// For when no session writes any more: gives replicas and the archive the rest of the log, and ends replay.
    pub fn stop(&self) {
        self.update(|state| state.is_stopping = true);
        for thread in std::mem::take(&mut *self.threads.lock()) {
            let _panic_was_printed = thread.join();
        }
        // After the archiver's last switch of segments. With log that they lack, this server could not follow them.
        self.drain_senders();
    }

    fn is_stopping(&self) -> bool {
        self.state.lock().is_stopping
    }

    fn settings(&self) -> Arc<Settings> {
        self.state.lock().settings.clone()
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.changed.notify_all();
    }

    /// Returns whether `is_done` came true in time.
    fn wait_until(&self, limit: Duration, is_done: impl Fn(&State) -> bool) -> bool {
        let mut state = self.state.lock();
        self.changed.wait_while_for(&mut state, |state| !is_done(state), limit);
        is_done(&state)
    }

    fn spawn(self: &Arc<Self>, name: &str, work: impl FnOnce(&Self) + Send + 'static) -> Result<()> {
        let (replication, thread) = (self.clone(), std::thread::Builder::new().name(name.into()));
        let spawned = thread.spawn(move || work(&replication));
        let thread =
            spawned.map_err(|cause| Error::io(format_args!("could not start the {name}"), &cause))?;
        self.threads.lock().push(thread);
        Ok(())
    }
}
