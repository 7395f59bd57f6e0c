//! The server's settings that this crate obeys. Each field has its setting's name, and an empty text is none.

use std::time::Duration;

use stampede_pager::RetentionLimits;

#[derive(Clone, Default)]
pub struct Settings {
    pub retention: RetentionLimits,
    pub wal_sender_timeout: Option<Duration>,

    pub archive_mode: bool,
    pub archive_command: String,
    pub archive_timeout: Option<Duration>,
    pub restore_command: String,

    pub primary_conninfo: String,
    pub primary_slot_name: String,
    pub hot_standby_feedback: bool,
    pub wal_receiver_timeout: Option<Duration>,
    pub wal_retrieve_retry_interval: Duration,
}
