//! The settings that have an effect. A default is written in the setting's base unit.

use std::time::Duration;

use stampede_base::{Oid, machine};
use stampede_types::{ByteaOutput, DateStyle, Encoding, IntervalStyle, TimeZone};

use super::Access::{Never, Reload, Session, Start, Superuser, User};
use super::Domain::{self, Bool, Choice, Integer, List, Names, Quantity, Real, Text};
use super::units::{BLOCKS, BYTES, KILOBYTES, MEGABYTES, MILLISECONDS, SECONDS};
use super::value::{Label, Logged, Memory, MessageLevel, Timeout};
use super::{Assigned, Effect, Isolation, Setting, Value};

pub(super) const MAX: i32 = i32::MAX;
const TIMEOUT: Domain = Quantity(MILLISECONDS, 0, MAX);
const WORK_MEMORY: Domain = Quantity(KILOBYTES, 64, MAX);
const WORKERS: Domain = Integer(0, 1024);
const COST: Domain = Real(0.0, f64::MAX);
const SCAN_SIZE: Domain = Quantity(BLOCKS, 0, MAX / 3);
const TLS_VERSIONS: Domain = Choice(&["", "TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"]);
const CLIENT_LEVELS: &[&str] =
    &["debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error"];
pub(super) const LOG_LEVELS: &[&str] = &[
    "debug5", "debug4", "debug3", "debug2", "debug1", "info", "notice", "warning", "error", "log", "fatal",
    "panic",
];

/// Declares settings that are fields of [`Settings`]. One is named as its field is, unless it says otherwise.
macro_rules! typed {
    ($($category:literal {$(
        #[doc = $description:literal]
        $field:ident $($name:literal)?: $ty:ty = ($access:expr, $domain:expr, $default:expr) $(.$flag:ident($($rule:expr)?))*;
    )*})*) => {
        #[derive(Clone, Default)]
        pub(crate) struct Settings {
            $($(#[doc = $description] pub $field: $ty,)*)*
            /// The roles that `session_authorization` and `role` stand for.
            pub session_user: Oid,
            pub current_role: Oid,
            /// Those whose value in the files is not the one in force.
            pub awaiting_restart: Vec<&'static str>,
            pub(super) assigned: Assigned,
            /// The assigned values of the settings that shape plans.
            pub(super) plan_key: String,
            /// Copies share it until one is given a value for a setting that clients are told of.
            pub(super) reported: std::sync::Arc<()>,
        }

        pub(super) fn typed() -> Vec<Setting> {
            vec![$($({
                let effect = Effect::Field(|settings, setting, text| settings.$field.store(setting, text));
                Setting::new([$($name,)? stringify!($field)][0], $access, $domain, $default, effect)
                    .about($category, $description)$(.$flag($($rule)?))*
            },)*)*]
        }
    };
}

/// Declares settings that are read by name.
macro_rules! untyped {
    ($($category:literal {$(
        #[doc = $description:literal]
        $name:ident = ($access:expr, $domain:expr, $default:expr) $(.$flag:ident())*;
    )*})*) => {
        pub(super) fn untyped() -> Vec<Setting> {
            vec![$($(
                Setting::new(stringify!($name), $access, $domain, $default, Effect::Named)
                    .about($category, $description)$(.$flag())*,
            )*)*]
        }
    };
}

/// The machine's memory over `divisor`, in whole megabytes within bounds, as kilobytes.
fn memory_share_kb(divisor: u64, least_mb: u64, most_mb: u64) -> u64 {
    ((machine::memory_bytes() >> 20) / divisor).clamp(least_mb, most_mb) << 10
}

/// The cores besides the one that leads a statement.
fn spare_cores(least: usize) -> usize {
    (machine::cores() - 1).clamp(least, 1024)
}

typed! {
    "Connections" {
        /// The most sessions at once.
        max_connections: usize = (Start, Integer(1, 262_143), 500);
        /// How many of those are kept for superusers.
        superuser_reserved_connections: usize = (Start, Integer(0, 262_143), 3);
        /// How many more are kept for the members of pg_use_reserved_connections.
        reserved_connections: usize = (Start, Integer(0, 262_143), 0);
        /// The memory, in units of 8kB, for notifications that a listener has yet to take.
        max_notify_queue_pages: usize = (Start, Integer(64, MAX), 32_768);
        /// The client's name for itself, shown in pg_stat_activity.
        application_name: Label = (User, Text, "").reported();
        /// The encoding in which the client sends and receives text.
        client_encoding: Encoding = (User, Text, "UTF8").reported();
        /// The least severe notice that is sent to the client.
        client_min_messages: MessageLevel = (User, Choice(CLIENT_LEVELS), "notice");
        /// The schemas in which an unqualified name is looked up.
        search_path: String = (User, Names, "\"$user\", public").reported();
        /// The tablespace for new tables and indexes. Empty for the database's own.
        default_tablespace: String = (User, Text, "");
        /// The tablespaces that take turns to hold temporary tables, sorts and spills.
        temp_tablespaces: String = (User, Names, "");
        /// Whether an empty LOCATION makes a tablespace inside the data directory, for tests.
        allow_in_place_tablespaces: bool = (Superuser, Bool, "off");
    }
    "Security" {
        /// How long a client may take to log in.
        authentication_timeout: Duration = (Reload, Quantity(SECONDS, 1, 600), 60);
    }
    "Logging" {
        /// The statements that are logged as they start.
        log_statement: Logged = (Superuser, Choice(Logged::NAMES), "none");
        /// Logs the statements that run for at least this long. -1 logs none.
        log_min_duration_statement: i32 = (Superuser, Quantity(MILLISECONDS, -1, MAX), -1);
    }
    // Each of these shapes plans, since the planner folds casts to and from text.
    "Formats" {
        /// How bytea values are printed.
        bytea_output: ByteaOutput = (User, Choice(&["escape", "hex"]), "hex").planning();
        /// How dates are printed, and the order of their fields when they are read.
        date_style "DateStyle": DateStyle = (User, List, "ISO, MDY").reported().planning();
        /// Above zero, floats print with the fewest digits that are exact. Otherwise they are rounded.
        extra_float_digits: i32 = (User, Integer(-15, 3), 1).planning();
        /// How intervals are printed.
        interval_style "IntervalStyle": IntervalStyle =
            (User, Choice(&["postgres", "postgres_verbose", "sql_standard", "iso_8601"]), "postgres").reported().planning();
        /// The zone in which timestamps are read and printed.
        time_zone "TimeZone": TimeZone = (User, Text, "UTC").reported().planning();
    }
    "Memory" {
        /// The pool of pages. Memory is taken only as pages arrive.
        shared_buffers: Memory =
            (Start, Quantity(BLOCKS, 16, MAX / 2), memory_share_kb(4, 16, 1 << 20) / 8).sized("1/4 of memory");
        /// What one sort, join or aggregate may hold, over all its workers, before it spills to disk.
        work_mem: Memory = (User, WORK_MEMORY, memory_share_kb(16, 4, 4096)).sized("1/16 of memory, up to 4GB").planning();
        /// What one index build may hold, over all its workers, before it spills to disk.
        maintenance_work_mem: Memory = (User, WORK_MEMORY, memory_share_kb(8, 16, 8192)).sized("1/8 of memory, up to 8GB");
        /// What the sorts, joins, aggregates and builds of all sessions may hold together.
        total_work_mem: Memory = (Start, WORK_MEMORY, memory_share_kb(3, 16, 1 << 20)).sized("1/3 of memory");
        /// What statements may hold beyond that, in values that cannot spill. Past it, one that asks for more fails.
        total_value_mem: Memory = (Start, WORK_MEMORY, memory_share_kb(4, 64, 1 << 20)).sized("1/4 of memory");
        /// The most sorted runs that one merge reads at once.
        max_sort_tapes: usize = (User, Integer(2, MAX), stampede_sort::DEFAULT_MAX_TAPES);
    }
    "Parallelism" {
        /// The threads that help sessions with their statements, shared by the whole server.
        worker_threads: usize = (Start, WORKERS, spare_cores(1)).sized("cores - 1, at least 1");
        /// The most workers that help any one statement.
        max_parallel_workers: usize = (User, WORKERS, spare_cores(8)).sized("cores - 1, at least 8").planning();
        /// The most workers that help one query.
        max_parallel_workers_per_gather: usize = (User, WORKERS, spare_cores(2)).sized("cores - 1, at least 2").planning();
        /// The most workers that help one index build or load.
        max_parallel_maintenance_workers: usize = (User, WORKERS, spare_cores(2)).sized("cores - 1, at least 2");
        /// When off, the leader makes only the rows that it is waiting for and that no worker has begun.
        parallel_leader_participation: bool = (User, Bool, "on");
        /// The rows that each worker may have ready before they are taken.
        parallel_tuple_queue_size: Memory = (User, WORK_MEMORY, 4096);
        /// The planner's cost of bringing in workers.
        parallel_setup_cost: f64 = (User, COST, 100).planning();
        /// The planner's cost of handing one row from a worker to the leader.
        parallel_tuple_cost: f64 = (User, COST, 0).planning();
        /// The smallest table that is scanned in parallel.
        min_parallel_table_scan_size: Memory = (User, SCAN_SIZE, 128).planning();
        /// The smallest part of an index that is scanned in parallel.
        min_parallel_index_scan_size: Memory = (User, SCAN_SIZE, 64).planning();
    }
    "Planner" {
        /// Lets the planner answer an OR from several index scans.
        enable_bitmapscan: bool = (User, Bool, "on").planning();
        /// Lets workers produce sorted rows.
        enable_gathermerge: bool = (User, Bool, "on").planning();
        /// When off, rows are sorted to be grouped, unless there are grouping sets.
        enable_hashagg: bool = (User, Bool, "on").planning();
        /// Lets the planner choose hash joins.
        enable_hashjoin: bool = (User, Bool, "on").planning();
        /// Lets an index on the first keys of ORDER BY cut short the rows that are sorted for a LIMIT.
        enable_incremental_sort: bool = (User, Bool, "on").planning();
        /// Lets the planner answer from an index alone.
        enable_indexonlyscan: bool = (User, Bool, "on").planning();
        /// Lets the planner choose index scans.
        enable_indexscan: bool = (User, Bool, "on").planning();
        /// When off, a nested loop runs its inner side again for each row, in place of keeping its rows.
        enable_material: bool = (User, Bool, "on").planning();
        /// Keeps the results of a correlated subquery or a lateral join for outer values that repeat.
        enable_memoize: bool = (User, Bool, "on").planning();
        /// Lets the planner choose merge joins.
        enable_mergejoin: bool = (User, Bool, "on").planning();
        /// When off, nested loops are a last resort.
        enable_nestloop: bool = (User, Bool, "on").planning();
        /// Lets workers read several branches of a UNION at once.
        enable_parallel_append: bool = (User, Bool, "on").planning();
        /// Lets workers share one hash table. When off, both sides of a join are redistributed among them.
        enable_parallel_hash: bool = (User, Bool, "on").planning();
        /// When off, sequential scans are a last resort.
        enable_seqscan: bool = (User, Bool, "on").planning();
        /// When off, sorts are a last resort.
        enable_sort: bool = (User, Bool, "on").planning();
        /// The cost of reading a page in sequence.
        seq_page_cost: f64 = (User, COST, 1).planning();
        /// The cost of reading a page out of sequence.
        random_page_cost: f64 = (User, COST, 1.1).planning();
        /// The cost of handling one row.
        cpu_tuple_cost: f64 = (User, COST, 0.01).planning();
        /// The cost of handling one index entry.
        cpu_index_tuple_cost: f64 = (User, COST, 0.005).planning();
        /// The cost of one call of an operator or a function.
        cpu_operator_cost: f64 = (User, COST, 0.0025).planning();
        /// The most tables whose joins are reordered together. At 1, the written order is kept.
        join_collapse_limit: usize = (User, Integer(1, MAX), 64).planning();
    }
    "Transactions" {
        /// The isolation level with which each transaction starts.
        default_transaction_isolation: Isolation = (User, Choice(Isolation::NAMES), "read committed");
        /// Whether each transaction starts as read-only.
        default_transaction_read_only: bool = (User, Bool, "off").reported();
        /// Whether each transaction starts as deferrable.
        default_transaction_deferrable: bool = (User, Bool, "off");
        /// With `replica`, foreign keys are not checked, and only triggers that are enabled for it fire.
        session_replication_role: String = (Superuser, Choice(&["origin", "replica", "local"]), "origin").planning();
        /// When off, a commit does not wait for the log, and a crash can lose the latest commits.
        synchronous_commit: bool = (User, Choice(&["local", "remote_write", "remote_apply", "on", "off"]), "on");
    }
    "Timeouts" {
        /// Cancels a statement that runs for longer. Zero is no limit.
        statement_timeout: Timeout = (User, TIMEOUT, 0);
        /// Cancels a statement that waits longer for one lock. Zero is no limit.
        lock_timeout: Timeout = (User, TIMEOUT, 0);
        /// How long a lock is waited for before the search for a deadlock.
        deadlock_timeout: Duration = (Superuser, Quantity(MILLISECONDS, 1, MAX), 1000);
        /// Ends a session that is idle for longer inside a transaction. Zero is no limit.
        idle_in_transaction_session_timeout: Timeout = (User, TIMEOUT, 0);
        /// Ends a session that is idle for longer outside a transaction. Zero is no limit.
        idle_session_timeout: Timeout = (User, TIMEOUT, 0);
        /// Ends a session whose transaction lasts longer. Zero is no limit.
        transaction_timeout: Timeout = (User, TIMEOUT, 0);
        /// How long a connection is silent before TCP probes the client. Zero is the system's default.
        tcp_keepalives_idle: i32 = (User, Quantity(SECONDS, 0, MAX), 0);
        /// The time between those probes. Zero is the system's default.
        tcp_keepalives_interval: i32 = (User, Quantity(SECONDS, 0, MAX), 0);
        /// How many of them may go unanswered. Zero is the system's default.
        tcp_keepalives_count: i32 = (User, Integer(0, MAX), 0);
        /// Ends a connection whose data goes unacknowledged for longer. Zero is the system's default.
        tcp_user_timeout: i32 = (User, TIMEOUT, 0);
    }
    "Storage" {
        /// Checkpoints are paced to keep the log about this long.
        max_wal_size: Memory = (Start, Quantity(MEGABYTES, 2, MAX), 4096);
        /// The longest time between checkpoints.
        checkpoint_timeout: Duration = (Start, Quantity(SECONDS, 30, 86_400), 300);
        /// The most files of tables and indexes that are kept open.
        max_files_per_process: usize = (Start, Integer(64, MAX), 400);
    }
    "Replication" {
        /// The most replication connections. A backup that streams its log takes two.
        max_wal_senders: usize = (Start, Integer(0, 262_143), 10);
        /// The most replication slots.
        max_replication_slots: usize = (Start, Integer(0, 262_143), 10);
        /// A slot that falls further behind is lost. With -1 there is no limit.
        max_slot_wal_keep_size: i32 = (Reload, Quantity(MEGABYTES, -1, MAX), -1);
        /// How much of the log is kept for replicas that have no slot.
        wal_keep_size: Memory = (Reload, Quantity(MEGABYTES, 0, MAX), 0);
        /// Ends a replication connection that is silent for longer. Zero is no limit.
        wal_sender_timeout: Timeout = (User, TIMEOUT, 60_000);
        /// How a standby connects to its primary.
        primary_conninfo: String = (Reload, Text, "").private();
        /// The primary's slot that a standby uses.
        primary_slot_name: String = (Reload, Text, "");
        /// Whether a standby takes connections.
        hot_standby: bool = (Start, Bool, "on");
        /// Whether the primary keeps the undo that a standby's snapshots need.
        hot_standby_feedback: bool = (Reload, Bool, "on");
        /// How long replay waits for a standby's statements before it cancels them. With -1 there is no limit.
        max_standby_streaming_delay: i32 = (Reload, Quantity(MILLISECONDS, -1, MAX), 30_000);
        /// A standby connects again if its primary is silent for longer. Zero is no limit.
        wal_receiver_timeout: Timeout = (Reload, TIMEOUT, 60_000);
        /// How long a standby waits before it looks for more of the log again.
        wal_retrieve_retry_interval: Duration = (Reload, Quantity(MILLISECONDS, 1, MAX), 1000);
        /// Whether the server is in recovery.
        in_hot_standby: bool = (Never, Bool, "off").reported();
    }
    "Archive" {
        /// Whether the log is kept until it has been archived.
        archive_mode: bool = (Start, Choice(&["on", "off"]), "off");
        /// The shell command that copies the file `%p` to the archive, as `%f`.
        archive_command: String = (Reload, Text, "");
        /// The longest that a change waits to be archived. With zero it waits until its segment is full.
        archive_timeout: Timeout = (Reload, Quantity(SECONDS, 0, MAX / 2), 0);
        /// The shell command that copies the archive's file `%f` to `%p`.
        restore_command: String = (Reload, Text, "");
        /// With `immediate`, a recovery stops as soon as its backup is consistent.
        recovery_target: String = (Start, Text, "");
        /// A recovery stops at this time.
        recovery_target_time: String = (Start, Text, "");
        /// A recovery stops at this transaction's commit.
        recovery_target_xid: String = (Start, Text, "");
        /// A recovery stops at this position in the log.
        recovery_target_lsn: String = (Start, Text, "");
        /// A recovery stops at the restore point of this name.
        recovery_target_name: String = (Start, Text, "");
        /// Whether a recovery stops just after its target, or just before.
        recovery_target_inclusive: bool = (Start, Bool, "on");
        /// The timeline that a recovery follows: `latest`, `current` or a number.
        recovery_target_timeline: String = (Start, Text, "latest");
        /// What happens at a recovery's target.
        recovery_target_action: String = (Start, Choice(&["pause", "promote", "shutdown"]), "pause");
    }
    "Monitoring" {
        /// How often waits are sampled. One that spans two samples enters pg_wait_history.
        wait_sample_interval: Duration = (Start, Quantity(MILLISECONDS, 10, MAX), 50);
        /// The most waits that pg_wait_history keeps.
        wait_history_size: usize = (Start, Integer(0, 1_000_000), 4096);
        /// How much of a statement pg_stat_activity and pg_wait_history keep.
        track_activity_query_size: Memory = (Start, Quantity(BYTES, 100, 1 << 20), 1024);
        /// Logs the phases, runs and merges of each sort.
        trace_sort: bool = (User, Bool, "off");
    }
    "Testing" {
        /// Runs in parallel whatever safely can be, however small it is.
        debug_parallel_query: bool = (User, Choice(&["off", "on", "regress"]), "off").planning();
        /// Logs how each statement's CPU time divided among threads.
        debug_profile_workers: bool = (Superuser, Bool, "off");
        /// The rows in a batch.
        debug_batch_rows: usize = (User, Integer(1, 65_536), stampede_vector::BATCH_ROWS);
    }
}

untyped! {
    "Connections" {
        /// The addresses on which the server listens. "*" stands for all.
        listen_addresses = (Start, List, "localhost");
        /// The port on which the server listens.
        port = (Start, Integer(1, 65_535), 5432);
        /// Where the server makes its Unix sockets.
        unix_socket_directories = (Start, List, "/tmp").private();
        /// Whether the body of a function or a procedure is checked when it is created.
        check_function_bodies = (User, Bool, "on");
    }
    "Security" {
        /// The session's user. Only one that logged in as a superuser can change it.
        session_authorization = (Session, Text, "").reported();
        /// The role that the session's user has taken.
        role = (Session, Text, "none");
        /// The file of rules for who may connect.
        hba_file = (Start, Text, "").private();
        /// How a new password is stored.
        password_encryption = (User, Choice(&["md5", "scram-sha-256"]), "scram-sha-256");
        /// The options, of "set" and "inherit", with which a role's creator is granted the role.
        createrole_self_grant = (User, List, "");
        /// Whether ALTER SYSTEM is allowed.
        allow_alter_system = (Reload, Bool, "on");
        /// Whether clients can use TLS.
        ssl = (Reload, Bool, "off");
        /// The server's certificate, and then any intermediate ones, as PEM.
        ssl_cert_file = (Reload, Text, "server.crt");
        /// The server's private key, as PEM with no passphrase.
        ssl_key_file = (Reload, Text, "server.key");
        /// The oldest version of TLS that is accepted. None before TLSv1.2 ever is.
        ssl_min_protocol_version = (Reload, TLS_VERSIONS, "TLSv1.2");
        /// The newest version of TLS that is accepted.
        ssl_max_protocol_version = (Reload, TLS_VERSIONS, "");
        /// Whether the server's order of ciphers counts, and not the client's.
        ssl_prefer_server_ciphers = (Reload, Bool, "on");
    }
    "Transactions" {
        /// The isolation level of the current transaction.
        transaction_isolation = (Session, Choice(Isolation::NAMES), "read committed");
        /// Whether the current transaction is read-only.
        transaction_read_only = (Session, Bool, "off");
        /// Whether the current transaction is deferrable.
        transaction_deferrable = (Session, Bool, "off");
    }
    "Logging" {
        /// The log goes to standard error. With "jsonlog" among these, each event is a line of JSON.
        log_destination = (Reload, List, "stderr");
        /// The least severe message that the server logs. Only the value for the whole server counts.
        log_min_messages = (Superuser, Choice(LOG_LEVELS), "warning");
    }
    "Facts" {
        /// The version of PostgreSQL that the server follows.
        server_version = (Never, Text, "18.0").reported();
        /// The same version, as a number.
        server_version_num = (Never, Integer(180_000, 180_000), 180_000);
        /// The encoding in which text is stored.
        server_encoding = (Never, Text, "UTF8").reported();
        /// The data directory.
        data_directory = (Never, Text, "").private();
        /// The main file of settings.
        config_file = (Never, Text, "").private();
        /// The size of a page, in bytes.
        block_size = (Never, Integer(16_384, 16_384), stampede_pager::PAGE_SIZE);
        /// The size of a segment of the log.
        wal_segment_size = (Never, Quantity(BYTES, 1 << 16, 1 << 30), stampede_pager::Config::default().segment_bytes);
        /// The permissions of the data directory.
        data_directory_mode = (Never, Text, "0700");
        /// Whether pages have checksums.
        data_checksums = (Never, Bool, "on");
        /// Whether times are kept as integers.
        integer_datetimes = (Never, Bool, "on").reported();
        /// Whether the session's role may do anything.
        is_superuser = (Never, Bool, "on").reported();
        /// The longest name, in bytes.
        max_identifier_length = (Never, Integer(63, 63), stampede_catalog::MAX_NAME_BYTES);
        /// The most columns in an index.
        max_index_keys = (Never, Integer(32, 32), stampede_catalog::Index::MAX_COLUMNS);
    }
}
