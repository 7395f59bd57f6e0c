//! What the server's views say at one moment. All ages are by the server's clock.

use std::str::FromStr;
use std::vec;

use stampede_base::Result;
use stampede_client::Connection;

pub type Pid = i32;

const SUMMARY: &str = "
    SELECT to_char(now(), 'HH24:MI:SS'), pg_is_in_recovery(), pg_size_pretty(size_bytes),
        nullif(pid, pg_backend_pid()), extract(epoch FROM now() - xact_start)
    FROM pg_stat_undo";

const SESSIONS: &str = "
    SELECT pid, usename, datname, state, wait_event_type, wait_event,
        CASE WHEN wait_event_type = 'Lock' THEN array_to_string(pg_blocking_pids(pid), ' ') END,
        extract(epoch FROM now() - xact_start), extract(epoch FROM now() - state_change), left(query, 1000)
    FROM pg_stat_activity
    WHERE pid <> pg_backend_pid() AND backend_type IS DISTINCT FROM 'walsender'
    ORDER BY state IS NOT DISTINCT FROM 'idle', xact_start, pid";

/// Ages count from a whole second, so that a wait keeps its shape as it moves across the chart.
const WAITS: &str = "
    SELECT wait_event_type, extract(epoch FROM date_trunc('second', now()) - first_seen),
        extract(epoch FROM date_trunc('second', now()) - last_seen)
    FROM pg_wait_history WHERE last_seen > now() - interval '10 minutes'";

/// Each phase counts in one unit, and leaves the others at zero.
const JOBS: &str = "
    SELECT pid, phase, blocks_done + tuples_done + lockers_done, blocks_total + tuples_total + lockers_total
    FROM pg_stat_progress_create_index
    UNION ALL
    SELECT pid, phase, CASE phase WHEN 'seq scanning heap' THEN heap_blks_scanned ELSE heap_tuples_written END,
        CASE phase WHEN 'seq scanning heap' THEN heap_blks_total WHEN 'writing new heap' THEN heap_tuples_scanned END
    FROM pg_stat_progress_cluster
    UNION ALL
    SELECT pid, 'copied ' || tuples_processed || ' rows, ' || pg_size_pretty(bytes_processed),
        bytes_processed, bytes_total
    FROM pg_stat_progress_copy
    ORDER BY 1";

const REPLICAS: &str = "
    SELECT application_name, client_addr, state, extract(epoch FROM replay_lag),
        pg_size_pretty(pg_wal_lsn_diff(
            CASE WHEN pg_is_in_recovery() THEN sent_lsn ELSE pg_current_wal_lsn() END, replay_lsn))
    FROM pg_stat_replication ORDER BY pid";

#[derive(Default)]
pub struct Sample {
    pub summary: Summary,
    /// The oldest transactions first, and idle sessions last.
    pub sessions: Vec<Session>,
    pub waits: Vec<Wait>,
    pub jobs: Vec<Job>,
    pub replicas: Vec<Replica>,
}

#[derive(Default)]
pub struct Summary {
    pub clock: String,
    pub is_standby: bool,
    pub undo_size: String,
    pub undo_holder: Option<Pid>,
    pub undo_held_seconds: Option<f64>,
}

/// What the role may not see is empty.
#[derive(Default)]
pub struct Session {
    pub pid: Pid,
    pub user: String,
    pub database: String,
    pub state: String,
    pub wait_type: String,
    pub wait_event: String,
    pub blockers: Vec<Pid>,
    pub transaction_seconds: Option<f64>,
    pub state_seconds: Option<f64>,
    pub query: String,
}

pub struct Wait {
    pub wait_type: String,
    pub began_seconds_ago: f64,
    pub ended_seconds_ago: f64,
}

/// A build, rewrite or copy, in its current phase.
pub struct Job {
    pub pid: Pid,
    pub phase: String,
    pub done: u64,
    /// Zero if it is not known.
    pub total: u64,
}

pub struct Replica {
    pub name: String,
    pub address: String,
    pub state: String,
    pub lag_seconds: Option<f64>,
    pub lag_size: String,
}

impl Sample {
    pub fn read(connection: &mut Connection) -> Result<Self> {
        let summary = read_rows(connection, SUMMARY, |row| Summary {
            clock: row.text(),
            is_standby: row.text() == "t",
            undo_size: row.text(),
            undo_holder: row.number(),
            undo_held_seconds: row.number(),
        })?;
        let sessions = read_rows(connection, SESSIONS, |row| Session {
            pid: row.number_or_zero(),
            user: row.text(),
            database: row.text(),
            state: row.text(),
            wait_type: row.text(),
            wait_event: row.text(),
            blockers: row.text().split(' ').filter_map(|pid| pid.parse().ok()).collect(),
            transaction_seconds: row.number(),
            state_seconds: row.number(),
            query: row.text(),
        })?;
        let waits = read_rows(connection, WAITS, |row| Wait {
            wait_type: row.text(),
            began_seconds_ago: row.number_or_zero(),
            ended_seconds_ago: row.number_or_zero(),
        })?;
        let jobs = read_rows(connection, JOBS, |row| Job {
            pid: row.number_or_zero(),
            phase: row.text(),
            done: row.number_or_zero(),
            total: row.number_or_zero(),
        })?;
        let replicas = read_rows(connection, REPLICAS, |row| Replica {
            name: row.text(),
            address: row.text(),
            state: row.text(),
            lag_seconds: row.number(),
            lag_size: row.text(),
        })?;
        Ok(Self { summary: summary.into_iter().next().unwrap_or_default(), sessions, waits, jobs, replicas })
    }
}

impl Session {
    pub fn is_idle(&self) -> bool {
        self.state == "idle"
    }

    pub fn is_active(&self) -> bool {
        self.state == "active"
    }
}

fn read_rows<T>(connection: &mut Connection, sql: &str, read: fn(&mut Fields) -> T) -> Result<Vec<T>> {
    Ok(connection.query(sql)?.into_iter().map(|row| read(&mut Fields(row.into_iter()))).collect())
}

/// A row's values, taken from left to right.
struct Fields(vec::IntoIter<Option<String>>);

impl Fields {
    fn text(&mut self) -> String {
        self.0.next().flatten().unwrap_or_default()
    }

    fn number<T: FromStr>(&mut self) -> Option<T> {
        self.text().parse().ok()
    }

    fn number_or_zero<T: FromStr + Default>(&mut self) -> T {
        self.number().unwrap_or_default()
    }
}
