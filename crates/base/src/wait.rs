//! Wait events: what a session is waiting for, under PostgreSQL's names where one fits.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use crate::backend;

macro_rules! wait_events {
    ($($class:literal { $($variant:ident $name:literal: $description:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum WaitEvent {
            $($(#[doc = $description] $variant,)*)*
        }

        impl WaitEvent {
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            /// The `wait_event_type` column.
            pub fn class(self) -> &'static str {
                match self { $($(Self::$variant => $class,)*)* }
            }

            /// The `wait_event` column.
            pub fn name(self) -> &'static str {
                match self { $($(Self::$variant => $name,)*)* }
            }

            pub fn description(self) -> &'static str {
                match self { $($(Self::$variant => $description,)*)* }
            }
        }
    };
}

wait_events! {
    "Activity" {
        WalSenderMain "WalSenderMain": "A replica has been sent all of the log",
    }
    "BufferPin" {
        BufferPin "BufferPin": "Every page in the pool is in use, so none can make way",
    }
    "Client" {
        ClientRead "ClientRead": "The client has not sent its next message",
        ClientWrite "ClientWrite": "The client has not taken the data sent to it",
    }
    "IO" {
        BufFileRead "BuffileRead": "A temporary file is being read",
        BufFileWrite "BuffileWrite": "A temporary file is being written",
        CopyFileRead "CopyFileRead": "COPY is reading a file on the server",
        CopyFileWrite "CopyFileWrite": "COPY is writing a file on the server",
        DataFileRead "DataFileRead": "A page of a table or index is being read",
        DataFileSync "DataFileSync": "A table or index is being made durable",
        DataFileWrite "DataFileWrite": "A page of a table or index is being written",
        WalSync "WalSync": "The log is being made durable",
        WalWrite "WalWrite": "The log is being written",
    }
    "IPC" {
        BackupWaitWalArchive "BackupWaitWalArchive": "The log that a backup needs has not been archived",
        CheckpointDone "CheckpointDone": "A checkpoint has not finished",
        GroupCommit "ProcarrayGroupUpdate": "The leader of a commit group has not ended this transaction",
        ParallelFinish "ParallelFinish": "Workers have not finished their tasks",
        SafeSnapshot "SafeSnapshot": "A deferrable transaction has no safe snapshot yet",
        Promote "Promote": "The standby has not been promoted",
    }
    "Lock" {
        AdvisoryLock "advisory": "Another session holds an advisory lock",
        ObjectLock "object": "Another session holds a lock on a database or a name",
        RelationLock "relation": "Another session holds a lock on a table or index",
        TransactionLock "transactionid": "Another transaction has not finished",
        TupleLock "tuple": "Another session is ahead in the queue for a row",
        VirtualTransactionLock "virtualxid": "A transaction that has locked a table has not finished",
    }
    "LWLock" {
        BufferContent "BufferContent": "Another thread has latched a page",
        WalInsert "WALInsert": "The log's buffer has no room",
        WalWriteLock "WALWrite": "Another thread is writing the log",
    }
    "Timeout" {
        BaseBackupThrottle "BaseBackupThrottle": "A backup is ahead of its maximum rate",
        PgSleep "PgSleep": "The statement called pg_sleep",
    }
}

/// Holds zero for no wait, or an event's position in [`WaitEvent::ALL`] plus one.
#[derive(Default)]
pub(crate) struct WaitSlot(AtomicU8);

impl WaitSlot {
    pub(crate) fn get(&self) -> Option<WaitEvent> {
        self.0.load(Relaxed).checked_sub(1).map(|position| WaitEvent::ALL[usize::from(position)])
    }

    fn set(&self, event: Option<WaitEvent>) {
        self.0.store(event.map_or(0, |event| event as u8 + 1), Relaxed);
    }
}

impl backend::Backend {
    /// Relabels the wait of a session that was moved to another queue in its sleep.
    pub fn change_wait(&self, event: WaitEvent) {
        let _ =
            self.waiting.0.fetch_update(Relaxed, Relaxed, |shown| (shown != 0).then_some(event as u8 + 1));
    }
}

/// Shows `event` for the calling thread's session until the guard drops.
///
/// A session's threads share one slot, so with workers it shows the latest wait that began or ended.
pub fn report(event: WaitEvent) -> Reported {
    backend::with_current(|backend| backend.waiting.set(Some(event)));
    Reported(())
}

#[must_use]
pub struct Reported(());

impl Drop for Reported {
    fn drop(&mut self) {
        backend::with_current(|backend| backend.waiting.set(None));
    }
}
