//! One system under test: starts it, loads its fixtures, and takes a workload's steps.

use std::collections::HashSet;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::console::{Console, TIME_LIMIT};
use super::figure::{Figure, Measurement, Unit, geometric_mean, median};
use super::workload::{Group, Step, Verb, Workload};
use super::{Setup, placeholders, profile, stall};
use crate::process::transcript;
use crate::server::Server;
use crate::{leftovers, usage};

const SHARED_SETTINGS: [&str; 3] = ["shared_buffers=6GB", "work_mem=1GB", "maintenance_work_mem=1GB"];
const POSTGRES_SETTINGS: [&str; 9] = [
    "effective_cache_size=16GB",
    "max_wal_size=16GB",
    "checkpoint_timeout=30min",
    "random_page_cost=1.1",
    "max_connections=300",
    "max_locks_per_transaction=256",
    "wal_level=minimal",
    "max_wal_senders=0",
    "jit=off",
];

/// PostgreSQL's backends must exit and be reaped before their CPU time is all in one place.
const EXIT_WAIT: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum System {
    Stampede,
    Postgres,
    DuckDb,
}

impl System {
    pub const ALL: [Self; 3] = [Self::Stampede, Self::Postgres, Self::DuckDb];

    pub fn name(self) -> &'static str {
        match self {
            Self::Stampede => "Stampede",
            Self::Postgres => "PostgreSQL",
            Self::DuckDb => "DuckDB",
        }
    }
}

pub struct Subject<'a> {
    system: System,
    setup: &'a Setup<'a>,
    group: &'a Group,
    console: Option<Console>,
    /// A second session with an open snapshot, the query that it ran, and its answer.
    held: Option<(Console, String, String)>,
    /// Started when it is first needed. DuckDB has none.
    server: Option<Server>,
    /// Present if the server is for one run alone.
    own_settings: Option<&'a str>,
    loaded: HashSet<&'a str>,
    /// Empty at the start of each run.
    scratch: TempDir,
    /// Each finished workload's title and first figure.
    history: Vec<(&'a str, f64)>,
}

impl<'a> Subject<'a> {
    pub fn new(system: System, setup: &'a Setup<'a>, group: &'a Group) -> Result<Self> {
        Ok(Self {
            system,
            setup,
            group,
            console: None,
            held: None,
            server: None,
            own_settings: None,
            loaded: HashSet::new(),
            scratch: TempDir::new()?,
            history: Vec::new(),
        })
    }

    /// The medians of the workload's runs, or `None` if it is not for this system.
    pub fn measure(&mut self, workload: &'a Workload) -> Option<Result<Measurement>> {
        let medians = workload.runs_on(self.system).then(|| self.run_repeatedly(workload))?;
        leftovers::halt_if_interrupted();
        let summary = match &medians {
            Ok(medians) => {
                self.history.extend(medians.figures.first().map(|figure| (&*workload.title, figure.value)));
                let shown = medians.figures.iter().filter(|figure| figure.is_shown());
                shown
                    .map(|figure| format!("{} {figure}", figure.label).trim().to_owned())
                    .collect::<Vec<_>>()
                    .join(", ")
            }
            Err(error) => format!("{error:#}"),
        };
        eprintln!("{}: {}: {summary}", self.system.name(), workload.title);
        Some(medians)
    }

    fn run_repeatedly(&mut self, workload: &Workload) -> Result<Measurement> {
        let mut runs = Vec::new();
        for _ in 0..self.setup.arguments.runs {
            self.scratch = TempDir::new()?;
            runs.push(match workload.argument_of(Verb::Server) {
                own_settings @ Some(_) => {
                    Subject { own_settings, ..Subject::new(self.system, self.setup, self.group)? }
                        .run(workload)?
                }
                None => self.run(workload)?,
            });
        }
        ensure!(runs.iter().all(|run| run.answer == runs[0].answer), "the answer changed between runs");
        let mut figures = runs[0].figures.clone();
        for (index, figure) in figures.iter_mut().enumerate() {
            figure.value = median(runs.iter().map(|run| run.figures[index].value).collect());
        }
        Ok(Measurement { figures, answer: runs.swap_remove(0).answer })
    }

    fn run(&mut self, workload: &Workload) -> Result<Measurement> {
        let system = self.system;
        let steps = workload.steps.iter().filter(|step| step.applies_to(system));
        let (last, first): (Vec<_>, Vec<_>) = steps.partition(|step| step.verb == Verb::Finally);
        let mut measured = Measurement::default();
        let outcome = first.iter().try_for_each(|step| self.take(step, &mut measured));
        self.held = None;
        let tidied = last.iter().try_for_each(|step| self.take(step, &mut measured));
        outcome.and(tidied)?;
        if system != System::DuckDb {
            self.sql("RESET ALL")?;
        }
        Ok(measured)
    }

    fn take(&mut self, step: &Step, measured: &mut Measurement) -> Result<()> {
        let argument = placeholders::expand(&step.argument, self.setup.arguments, self.scratch.path())?;
        let (unit, value) = match step.verb {
            Verb::On | Verb::Server => return Ok(()),
            Verb::Needs => {
                let loading = self.load(&argument)?;
                // Only on a server of its own does every run load the fixture.
                measured.figures.extend(loading.into_iter().filter(|_| self.own_settings.is_some()));
                return Ok(());
            }
            Verb::Run | Verb::Finally => return self.sql(&argument).map(drop),
            Verb::Answer => return self.sql(&argument).map(|answer| measured.answer += &answer),
            Verb::Script => {
                return Ok(fs::write(self.scratch.path().join(placeholders::SCRIPT), argument + "\n")?);
            }
            Verb::Pgbench => return self.pgbench(step, &argument, measured),
            Verb::Profile => {
                self.sql(&format!("SET debug_profile_workers = on;\n{argument}"))?;
                let figures = profile::figures(&self.server()?.log(), step)?;
                measured.figures.extend(figures);
                return self.sql("RESET debug_profile_workers").map(drop);
            }
            Verb::Hold => return self.hold(argument),
            Verb::Release => {
                let started = Instant::now();
                self.release()?;
                if step.label.is_empty() {
                    return Ok(());
                }
                (Unit::Seconds, started.elapsed().as_secs_f64())
            }
            Verb::Time => {
                self.console()?;
                let started = Instant::now();
                measured.answer += &self.sql(&argument)?;
                (Unit::Seconds, started.elapsed().as_secs_f64())
            }
            Verb::Client => {
                let (program, arguments) = argument.split_once(' ').context("a client needs arguments")?;
                let mut client = self.server()?.client(program, "postgres", TIME_LIMIT);
                client.args(arguments.split_whitespace());
                let started = Instant::now();
                transcript(client, b"").map(|_| (Unit::Seconds, started.elapsed().as_secs_f64()))?
            }
            Verb::Shell => {
                let (shell, started) = (self.shell()?, Instant::now());
                transcript(shell, argument.as_bytes())?;
                (Unit::Seconds, started.elapsed().as_secs_f64())
            }
            Verb::Stall => {
                let pgbench = self.server()?.client("pgbench", "postgres", TIME_LIMIT);
                (Unit::Seconds, stall::longest_transaction(pgbench, || self.sql(&argument).map(drop))?)
            }
            Verb::Bytes => (Unit::Bytes, self.sql(&argument)?.trim().parse()?),
            Verb::Directory => (Unit::Bytes, usage::data_bytes(&self.server()?.data_dir()) as f64),
            Verb::Memory => (Unit::Bytes, usage::peak_memory_bytes(self.server()?.pid())?),
            Verb::Derive => derive(&argument, measured)?,
            Verb::Mean => (Unit::Seconds, self.mean_of(&argument)?),
        };
        measured.figures.push(Figure { label: step.label.clone(), goal: step.goal.clone(), unit, value });
        Ok(())
    }

    fn server(&mut self) -> Result<&Server> {
        let given: Vec<_> = self.setup.arguments.settings.iter().map(String::as_str).collect();
        let own = if self.system == System::Postgres { &POSTGRES_SETTINGS[..] } else { &given };
        let extra: Vec<_> = self.own_settings.unwrap_or_default().split_whitespace().collect();
        let settings = [&SHARED_SETTINGS, own, &extra].concat();
        let server = match (self.server.take(), self.system) {
            (Some(server), _) => server,
            (None, System::Stampede) => {
                Server::stampede(&self.setup.stampede, &self.setup.postgres, &settings)?
            }
            (None, System::Postgres) => Server::postgres(&self.setup.postgres, &settings)?,
            (None, System::DuckDb) => bail!("DuckDB has no server"),
        };
        Ok(self.server.insert(server))
    }

    fn console(&mut self) -> Result<&mut Console> {
        let console = match self.console.take() {
            Some(console) => console,
            None if self.system == System::DuckDb => Console::duckdb()?,
            None => Console::psql(self.server()?)?,
        };
        Ok(self.console.insert(console))
    }

    /// Reads SQL from its input. PostgreSQL has no embedded shell, so psql and the running server stand in.
    fn shell(&mut self) -> Result<Command> {
        if self.system == System::Stampede {
            let mut shell = Command::new(&self.setup.stampede);
            shell.arg("sql").arg(self.scratch.path().join("data"));
            return Ok(shell);
        }
        let mut psql = self.server()?.client("psql", "postgres", TIME_LIMIT);
        psql.args(["-X", "-v", "ON_ERROR_STOP=1"]);
        Ok(psql)
    }

    fn sql(&mut self, text: &str) -> Result<String> {
        self.console()?.run(text).inspect_err(|_| {
            self.console = None;
            // DuckDB's tables were in its console.
            self.loaded.retain(|_| self.server.is_some());
        })
    }

    /// Returns the fixture's own figures, if it had to be loaded.
    fn load(&mut self, name: &str) -> Result<Vec<Figure>> {
        let fixture =
            self.group.fixtures.iter().find(|fixture| fixture.title == name).context("no such fixture")?;
        if self.loaded.contains(name) {
            return Ok(Vec::new());
        }
        let measured = self.run(fixture).with_context(|| format!("loading {name}"))?;
        self.sql(if self.system == System::DuckDb { "ANALYZE" } else { "VACUUM ANALYZE; CHECKPOINT" })?;
        self.loaded.insert(&fixture.title);
        Ok(measured.figures)
    }

    /// Measures throughput and the server's CPU time per transaction, whose goals are split by a semicolon.
    fn pgbench(&mut self, step: &Step, arguments: &str, measured: &mut Measurement) -> Result<()> {
        let server = self.server()?;
        let mut pgbench = server.client("pgbench", "postgres", TIME_LIMIT);
        pgbench.args(arguments.split_whitespace());
        let cpu_before = usage::cpu_seconds(server.pid())?;
        let report = transcript(pgbench, b"")?;
        let number = |prefix: &str| -> Option<f64> {
            report.lines().find_map(|line| line.strip_prefix(prefix))?.split([' ', '/']).next()?.parse().ok()
        };
        if arguments.contains("--initialize") {
            return Ok(());
        }
        let (rate, count) = number("tps = ")
            .zip(number("number of transactions actually processed: "))
            .context("no transaction finished")?;
        thread::sleep(EXIT_WAIT);
        let cpu_each = (usage::cpu_seconds(server.pid())? - cpu_before) / count;
        let mut goals = step.goal.split(';').map(str::trim);
        for (suffix, unit, value) in
            [("", Unit::PerSecond, rate), (" server CPU each", Unit::Seconds, cpu_each)]
        {
            let label = format!("{}{suffix}", step.label).trim().to_owned();
            measured.figures.push(Figure { label, goal: goals.next().unwrap_or("").to_owned(), unit, value });
        }
        Ok(())
    }

    fn hold(&mut self, query: String) -> Result<()> {
        let mut console = Console::psql(self.server()?)?;
        let answer = console.run(&format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {query}"))?;
        self.held = Some((console, query, answer));
        Ok(())
    }

    fn release(&mut self) -> Result<()> {
        let (mut console, query, answer) = self.held.take().context("no snapshot is held")?;
        ensure!(console.run(&query)? == answer, "the old snapshot no longer reads its old values");
        Ok(())
    }

    fn mean_of(&self, prefix: &str) -> Result<f64> {
        let chosen = self.history.iter().filter(|(title, _)| title.starts_with(prefix));
        let values: Vec<_> = chosen.map(|(_, value)| *value).collect();
        let count = self.group.workloads.iter().filter(|workload| workload.title.starts_with(prefix)).count();
        ensure!(count > 0 && values.len() == count, "{} of {count} workloads finished", values.len());
        Ok(geometric_mean(&values))
    }
}

/// `a / b` or `a - b`, of two earlier figures.
fn derive(formula: &str, measured: &Measurement) -> Result<(Unit, f64)> {
    let figure =
        |label: &str| measured.figure(label).with_context(|| format!("no figure is called \"{label}\""));
    if let Some((left, right)) = formula.split_once(" / ") {
        return Ok((Unit::Ratio, figure(left)?.value / figure(right)?.value));
    }
    let (left, right) = formula.split_once(" - ").context("a formula needs / or -")?;
    Ok((figure(left)?.unit, figure(left)?.value - figure(right)?.value))
}
