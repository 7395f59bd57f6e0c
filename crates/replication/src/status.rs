//! What the monitoring views show.

use std::time::{Duration, SystemTime};

use stampede_base::Lsn;

#[derive(Clone, Debug, Default)]
pub struct SenderStatus {
    /// `backup`, `catchup` or `streaming`.
    pub state: &'static str,
    pub sent: Option<Lsn>,
    pub written: Option<Lsn>,
    pub flushed: Option<Lsn>,
    pub replayed: Option<Lsn>,
    /// How long the latest piece of the log took from being sent until it was reported as replayed.
    pub lag: Option<Duration>,
    pub replied_at: Option<SystemTime>,
}

#[derive(Clone, Debug, Default)]
pub struct RecoveryStatus {
    /// Every commit up to here is durable and visible.
    pub replayed: Option<Lsn>,
    /// Absent until there has been a stream.
    pub received: Option<Lsn>,
    pub last_commit_time: Option<SystemTime>,
    pub pause: Pause,
    pub receiver: Option<ReceiverStatus>,
    pub(crate) is_promotion_wanted: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pause {
    #[default]
    NotPaused,
    Requested,
    Paused,
}

#[derive(Clone, Debug)]
pub struct ReceiverStatus {
    pub host: String,
    pub port: Option<u16>,
    pub slot: String,
    pub start: Lsn,
    /// How far the sender's log went when it was last heard from.
    pub latest_end: Lsn,
    pub heard_at: SystemTime,
}

#[derive(Clone, Debug, Default)]
pub struct ArchiverStatus {
    pub archived_count: u64,
    pub last_archived: Option<(String, SystemTime)>,
    pub failed_count: u64,
    pub last_failed: Option<(String, SystemTime)>,
}
