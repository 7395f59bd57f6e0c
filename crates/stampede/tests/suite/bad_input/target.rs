//! A server that is given bad input, under a cap on its memory and on the time of each answer.
//!
//! The client is no superuser, so no input can name a file, a program or another machine.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::client::{Client, DISCONNECTED, Outcome, open_socket};
use crate::process::{PASSWORD, Server, Site};

const SETTINGS: [&str; 4] =
    ["shared_buffers=32MB", "total_work_mem=256MB", "work_mem=16MB", "worker_threads=1"];
const MAX_MEMORY_BYTES: u64 = 2 << 30;
/// Of the server's own CPU time, so that a busy machine does not count.
const MAX_WORK: Duration = Duration::from_secs(20);
const MAX_WAIT: Duration = Duration::from_secs(100);
const WATCH_INTERVAL: Duration = Duration::from_millis(50);
const SHOWN_CHARS: usize = 600;
/// Bad input that PostgreSQL also answers with `XX000`.
const INTERNAL_IN_POSTGRES: [&str; 3] = [
    "could not open relation with OID",
    "unrecognized object type abbreviation",
    "unsupported jsonb version",
];

pub struct Target {
    client: Client,
    pub server: Server,
    site: Site,
    /// The first input that brought each fault about.
    faults: BTreeMap<String, String>,
    allows_internal_errors: bool,
}

impl Target {
    pub fn start() -> Self {
        let site = Site::new();
        let server = site.serve(&SETTINGS);
        let create =
            format!("CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'; ALTER DATABASE postgres OWNER TO guest");
        server.connect().query(&create).unwrap();
        Self { client: log_in(&server), server, site, faults: BTreeMap::new(), allows_internal_errors: false }
    }

    pub fn allow_internal_errors(&mut self) {
        self.allows_internal_errors = true;
    }

    /// Stops the server while `change` works on its data directory.
    pub fn restart_after(&mut self, change: impl FnOnce(&Path)) {
        assert!(self.server.stop(Signal::INT).success());
        change(&self.site.path("data"));
        self.server = self.site.serve(&SETTINGS);
        self.client = log_in(&self.server);
    }

    /// A COPY FROM STDIN in `sql` fails.
    pub fn query(&mut self, sql: &str) -> Outcome<Vec<String>> {
        self.converse(sql, |client| {
            client.start_query(sql)?;
            client.send(b'f', b"no data\0")?;
            client.read_until_ready()
        })
    }

    /// As [`Target::query`], for a statement that may rightly run for ever, but must then heed its time limit.
    pub fn query_briefly(&mut self, sql: &str) {
        let _ = self.query("SET statement_timeout = '300ms'");
        let _ = self.query(sql);
    }

    /// Notes an internal error, a crash, a hang or too much memory as a fault of `input`, and goes on.
    pub fn converse<T>(&mut self, input: &str, talk: impl FnOnce(&mut Client) -> Outcome<T>) -> Outcome<T> {
        let (is_talking, has_ended) = mpsc::channel();
        let (outcome, excess) = thread::scope(|scope| {
            let server = &self.server;
            let watcher = scope.spawn(move || watch(server, &has_ended));
            let outcome = talk(&mut self.client);
            drop(is_talking);
            (outcome, watcher.join().unwrap())
        });
        let mut fault = excess.map(str::to_owned).or(self
            .client
            .internal_error
            .take()
            .filter(|message| !self.allows_internal_errors && is_bug(message)));
        if excess.is_some() || outcome.as_ref().is_err_and(|code| code == DISCONNECTED) {
            if excess.is_some() || !self.server.accepts_connections() {
                fault
                    .get_or_insert_with(|| format!("a crash: {}", self.server.log().lines().last().unwrap()));
                self.server.stop(Signal::KILL);
                self.server = self.site.serve(&SETTINGS);
            }
            self.client = log_in(&self.server);
        }
        if let Some(fault) = fault {
            let kind = if excess.is_some() { format!("{fault} ({})", self.faults.len()) } else { fault };
            self.faults.entry(kind).or_insert_with(|| input.chars().take(SHOWN_CHARS).collect());
        }
        outcome
    }

    /// Fails if there was any fault, or the data is no longer sound.
    pub fn finish(mut self) {
        let log = self.server.log();
        let mut places: Vec<_> =
            log.lines().filter_map(|line| Some(line.split_once("panicked")?.1)).collect();
        places.sort_unstable();
        places.dedup();
        let faults: String =
            self.faults.iter().map(|(fault, input)| format!("{fault}\n    {input}\n")).collect();
        assert!(faults.is_empty() && places.is_empty(), "{faults}{}", places.join("\n"));
        assert!(self.server.stop(Signal::INT).success());
        self.site.assert_sound();
    }
}

fn is_bug(message: &str) -> bool {
    !INTERNAL_IN_POSTGRES.iter().any(|start| message.starts_with(start))
}

fn log_in(server: &Server) -> Client {
    Client::log_in(open_socket(server.port).unwrap(), "guest", PASSWORD).unwrap()
}

/// Kills the server if it passes a cap before `has_ended` hangs up, and says which.
fn watch(server: &Server, has_ended: &mpsc::Receiver<()>) -> Option<&'static str> {
    let (began, mut work_before) = (Instant::now(), None);
    while has_ended.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        let work = server.cpu_time();
        let excess = if server.memory_bytes() > MAX_MEMORY_BYTES {
            "too much memory"
        } else if work.saturating_sub(*work_before.get_or_insert(work)) > MAX_WORK
            || began.elapsed() > MAX_WAIT
        {
            "a hang"
        } else {
            continue;
        };
        server.signal(Signal::KILL);
        return Some(excess);
    }
    None
}
