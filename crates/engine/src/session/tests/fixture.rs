//! An engine on the simulated disk, and a client that writes down what it is sent.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use stampede_base::{Notice, Result};
use stampede_disk::SimDisk;
use stampede_types::Type;
use stampede_wire::{Format, Frame, Message};

use crate::{Client, Config, Engine, Login, ResultColumn, Session, read_rows};

pub fn engine() -> Arc<Engine> {
    engine_with(&[])
}

pub fn engine_with(settings: &[(&str, &str)]) -> Arc<Engine> {
    let settings =
        pairs(&[&[("shared_buffers", "8MB"), ("wait_sample_interval", "10ms")], settings].concat());
    Engine::open(Arc::new(SimDisk::new(0)), Path::new("/data"), Config { settings, ..Config::default() })
        .unwrap()
}

pub fn pairs(settings: &[(&str, &str)]) -> Vec<(String, String)> {
    settings.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

pub fn eventually(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(30), "it never came to hold");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// A row is its values between bars, and an error or a notice is its SQLSTATE.
#[derive(Default)]
pub struct Transcript {
    lines: Vec<String>,
    shows_columns: bool,
}

impl Transcript {
    fn add(&mut self, line: impl Into<String>) -> Result<()> {
        self.lines.push(line.into());
        Ok(())
    }
}

impl Client for Transcript {
    fn columns(&mut self, columns: &[ResultColumn], _: &[Format]) -> Result<()> {
        let columns: Vec<_> = columns.iter().map(|column| format!("{} {}", column.name, column.ty)).collect();
        if self.shows_columns { self.add(columns.join("|")) } else { Ok(()) }
    }

    fn rows(&mut self, frames: &[u8]) -> Result<()> {
        let text =
            |value: Option<&[u8]>| value.map_or("NULL".into(), |bytes| bytes.escape_ascii().to_string());
        read_rows(frames)
            .try_for_each(|row| self.add(row.into_iter().map(text).collect::<Vec<_>>().join("|")))
    }

    fn complete(&mut self, tag: &str, rows: Option<u64>) -> Result<()> {
        self.add(rows.map_or(tag.into(), |rows| format!("{tag} {rows}")))
    }

    fn notice(&mut self, notice: &Notice) -> Result<()> {
        self.add(format!("{} {}", notice.severity.name(), notice.code.as_str()))
    }

    fn parameter_status(&mut self, name: &str, value: &str) -> Result<()> {
        self.add(format!("{name}={value}"))
    }

    fn parameter_types(&mut self, types: &[Type]) -> Result<()> {
        self.add(format!("({})", types.iter().map(Type::to_string).collect::<Vec<_>>().join("|")))
    }

    fn no_data(&mut self) -> Result<()> {
        self.add("no data")
    }

    fn suspended(&mut self) -> Result<()> {
        self.add("suspended")
    }

    fn empty_query(&mut self) -> Result<()> {
        self.add("empty")
    }
}

/// Each method returns its transcript, with commas between the lines.
pub struct Connection(pub Session);

impl Connection {
    pub fn to(engine: &Arc<Engine>) -> Self {
        Self::log_in(engine, Login::default())
    }

    pub fn log_in(engine: &Arc<Engine>, login: Login) -> Self {
        let mut connection = Self(engine.connect(login).unwrap());
        connection.ready();
        connection
    }

    /// A session on an engine of its own, after `setup`.
    pub fn with(setup: &str) -> Self {
        let mut connection = Self::to(&engine());
        connection.run(setup);
        connection
    }

    pub fn record(&mut self, send: impl FnOnce(&mut Session, &mut Transcript) -> Result<()>) -> String {
        let mut transcript = Transcript::default();
        if let Err(error) = send(&mut self.0, &mut transcript) {
            transcript.notice(&error).unwrap();
        }
        transcript.lines.join(", ")
    }

    pub fn query(&mut self, sql: &str) -> String {
        self.record(|session, client| session.query(sql, client).and(session.ready(client)).map(drop))
    }

    /// Runs statements that must succeed.
    #[track_caller]
    pub fn run(&mut self, sql: &str) {
        self.0.query(sql, &mut Transcript::default()).unwrap();
        self.ready();
    }

    /// Sends each text as a query of its own, and compares the transcript.
    #[track_caller]
    pub fn expect(&mut self, script: &[(&str, &str)]) {
        for (sql, expected) in script {
            assert_eq!(self.query(sql), *expected, "{sql}");
        }
    }

    pub fn ready(&mut self) -> String {
        self.record(|session, client| {
            session.ready(client).and_then(|status| client.add(format!("{status:?}")))
        })
    }

    pub fn parse(&mut self, name: &str, sql: &str) -> String {
        self.record(|session, client| session.parse(name, sql, &[], client))
    }

    pub fn bind(&mut self, portal: &str, statement: &str, values: &[&str]) -> String {
        let values: Vec<_> = values.iter().map(|value| value.as_bytes()).collect();
        self.bind_in(Format::Text, portal, statement, &values)
    }

    /// `format` is that of the parameters and of the results.
    pub fn bind_in(&mut self, format: Format, portal: &str, statement: &str, values: &[&[u8]]) -> String {
        let formats = [0, 1, 0, format as u8];
        let mut body =
            [format!("{portal}\0{statement}\0").as_bytes(), &formats, &[0, values.len() as u8]].concat();
        body.extend(
            values.iter().flat_map(|value| [&(value.len() as u32).to_be_bytes()[..], value].concat()),
        );
        body.extend(formats);
        let Ok(Message::Bind(bind)) = (Frame { tag: b'B', body: &body }).parse() else {
            panic!("not a Bind")
        };
        self.record(|session, client| session.bind(bind, client))
    }

    pub fn describe(&mut self, target: stampede_wire::Target<'_>) -> String {
        self.record(|session, client| {
            client.shows_columns = true;
            session.describe(target, client)
        })
    }

    pub fn execute(&mut self, portal: &str, max_rows: Option<u32>) -> String {
        self.record(|session, client| session.execute(portal, max_rows, client))
    }

    /// Binds and executes a statement, with no Sync.
    pub fn call(&mut self, statement: &str, values: &[&str]) -> String {
        Some(self.bind("", statement, values))
            .filter(|error| !error.is_empty())
            .unwrap_or_else(|| self.execute("", None))
    }

    /// Parses, binds and executes the unnamed statement, with no Sync.
    pub fn send(&mut self, sql: &str, values: &[&str]) -> String {
        Some(self.parse("", sql)).filter(|error| !error.is_empty()).unwrap_or_else(|| self.call("", values))
    }

    pub fn sync(&mut self) -> String {
        self.record(|session, _| session.sync()) + &self.ready()
    }

    /// Waits until another session shows `event` in pg_stat_activity.
    pub fn await_wait(&mut self, event: &str) {
        eventually(|| {
            self.query(&format!("select 1 from pg_stat_activity where wait_event = '{event}'"))
                == "1, SELECT 1"
        });
    }
}
