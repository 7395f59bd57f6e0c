//! Runs each `tests/sql/NAME.sql` and compares what it prints with `NAME.out`, which `cargo xtask expect`
//! records from PostgreSQL. `tests/sql/README.md` says how to write one.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use libtest_mimic::{Failed, Trial};
use similar::TextDiff;
use stampede::shell::{Input, Options, Screen, Shell, Verbosity};
use stampede_base::Result;
use stampede_disk::SimDisk;
use stampede_engine::{Config, Engine, Login};

type Settings = &'static [(&'static str, &'static str)];

/// None of these may change an answer.
const MODES: [(&str, Settings); 3] = [
    ("plain", &[]),
    (
        "parallel",
        &[
            ("debug_parallel_query", "on"),
            ("debug_batch_rows", "3"),
            ("parallel_setup_cost", "0"),
            ("parallel_tuple_cost", "0"),
            ("min_parallel_table_scan_size", "0"),
            ("min_parallel_index_scan_size", "0"),
            ("max_parallel_workers_per_gather", "3"),
            ("max_parallel_maintenance_workers", "3"),
        ],
    ),
    ("small", &[("shared_buffers", "2MB"), ("work_mem", "64kB"), ("maintenance_work_mem", "64kB")]),
];

/// The first line of a script that shows plans or settings, which the other modes would change.
const PLAIN_ONLY: &str = "-- plain only";

/// Every script, in order.
pub fn paths() -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sql").read_dir().unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "sql"));
    paths.sort();
    paths
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for path in paths() {
        let mode_count =
            if fs::read_to_string(&path).unwrap().starts_with(PLAIN_ONLY) { 1 } else { MODES.len() };
        for &(mode, settings) in &MODES[..mode_count] {
            let (name, path) =
                (format!("sql::{}::{mode}", path.file_stem().unwrap().display()), path.clone());
            trials.push(Trial::test(name, move || compare(&path, settings)));
        }
    }
    trials
}

fn compare(path: &Path, settings: Settings) -> Result<(), Failed> {
    let expected =
        fs::read(path.with_extension("out")).map_err(|_| "no .out file: run `cargo xtask expect`")?;
    let script = fs::read(path)?;
    let mut actual = Vec::new();
    let problems = stampede::on_statement_stack(|| run(&script, settings, &mut actual));
    if actual != expected {
        let (expected, actual) = (String::from_utf8_lossy(&expected), String::from_utf8_lossy(&actual));
        let diff = TextDiff::from_lines(&*expected, &*actual)
            .unified_diff()
            .header("PostgreSQL", "Stampede")
            .to_string();
        return Err(
            format!("{diff}{}", problems.err().map(|error| error.to_string()).unwrap_or_default()).into()
        );
    }
    let problems = problems?;
    if problems.is_empty() { Ok(()) } else { Err(problems.join("\n").into()) }
}

/// Runs `script` in a new database, and returns what the checker then finds.
fn run(script: &[u8], settings: Settings, out: &mut Vec<u8>) -> Result<Vec<String>> {
    let settings = [("TimeZone", "UTC")].iter().chain(settings);
    let settings = settings.map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
    let config = Config { settings, ..Config::default() };
    let engine = Engine::open(Arc::new(SimDisk::new(0)), Path::new("/data"), config)?;
    let options = Options {
        aligned: false,
        quiet: true,
        echo: true,
        stop_on_error: false,
        verbosity: Verbosity::SqlState,
        ..Options::default()
    };
    let screen = Screen::new(out, None, options);
    Shell::new(engine.connect(Login::default())?, screen).run(&mut Input::script(script, None))?;
    let report = engine.check()?;
    engine.shutdown()?;
    Ok(report.problems)
}
