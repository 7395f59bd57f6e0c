//! `stampede sql` and `stampede check`, from the outside.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use libtest_mimic::Trial;
use rustix::process::Signal;

use crate::process::{Site, signal_and_wait};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        a_script_may_have_a_byte_order_mark_and_crlf,
        a_script_stops_at_its_first_error_and_names_the_line,
        copy_saves_and_loads_files,
        a_refused_copy_leaves_its_file_alone,
        control_characters_are_escaped,
        an_interrupt_cancels_the_statement_and_ends_the_script,
        a_script_that_includes_itself_is_refused,
        listings_show_tables_and_columns,
        mistakes_on_the_command_line_create_no_directory,
        the_checker_finds_a_damaged_page,
    ]
}

fn a_script_may_have_a_byte_order_mark_and_crlf() {
    let site = Site::new();
    let script = "\u{feff}CREATE TABLE t (a int,\r\n b text);\r\nCOPY t FROM STDIN;\r\n1\tone\r\n\\.\r\n\
        \\echo loaded\r\nSELECT * FROM t";
    fs::write(site.path("load.sql"), script).unwrap();
    let run = site.run(&["sql", "data", "-f", "load.sql"]);
    assert_eq!(run.out, "CREATE TABLE\nCOPY 1\nloaded\n a |  b  \n---+-----\n 1 | one\n(1 row)\n\n");
    assert_eq!((run.code, &*run.errors), (Some(0), ""));
}

fn a_script_stops_at_its_first_error_and_names_the_line() {
    let site = Site::new();
    fs::write(site.path("bad.sql"), "SELECT 1;\nSELECT 1 / 0;\nSELECT 3;\n").unwrap();
    let run = site.run(&["sql", "data", "-At", "-f", "bad.sql"]);
    assert_eq!(
        (run.code, &*run.out, &*run.errors),
        (Some(1), "1\n", "bad.sql:2: ERROR:  division by zero\n")
    );
}

fn copy_saves_and_loads_files() {
    let site = Site::new();
    let commands = [
        r"\copy (SELECT i AS a, 'x,' || i AS b FROM generate_series(1, 2) i) TO 'a b.csv' (FORMAT csv, HEADER)",
        "CREATE TABLE t (a int, b text)",
        r"\copy t FROM 'a b.csv' (FORMAT csv, HEADER);",
        r"\copy t TO stdout",
    ];
    let arguments = ["sql", "data"].into_iter().chain(commands.iter().flat_map(|command| ["-c", command]));
    let run = site.run(&arguments.collect::<Vec<_>>());
    assert_eq!(run.out, "COPY 2\nCREATE TABLE\nCOPY 2\n1\tx,1\n2\tx,2\n", "{}", run.errors);
    assert_eq!(fs::read_to_string(site.path("a b.csv")).unwrap(), "a,b\n1,\"x,1\"\n2,\"x,2\"\n");
}

fn a_refused_copy_leaves_its_file_alone() {
    let site = Site::new();
    fs::write(site.path("kept.csv"), "kept").unwrap();
    assert_eq!(site.run(&["sql", "data", "-c", r"\copy missing TO kept.csv"]).code, Some(1));
    assert_eq!(fs::read_to_string(site.path("kept.csv")).unwrap(), "kept");
}

fn control_characters_are_escaped() {
    let run = Site::new().run(&["sql", "data", "-tc", "SELECT chr(27) || '[2J'", "-c", "SELECT chr(7)::int"]);
    assert_eq!(run.out, " \\x1B[2J\n\n");
    assert_eq!(run.errors, "ERROR:  invalid input syntax for type integer: \"\\x07\"\n");
}

fn an_interrupt_cancels_the_statement_and_ends_the_script() {
    let site = Site::new();
    let sql = "CREATE TABLE t (a int); DROP TABLE IF EXISTS missing; SELECT pg_sleep(1000)";
    let mut command = site.command(&["sql", "data", "-qc", sql, "-c", "CREATE TABLE t (b int)"]);
    let mut shell = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut errors = BufReader::new(shell.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(errors.next().unwrap().starts_with("NOTICE"));
    assert_eq!(signal_and_wait(&mut shell, Signal::INT).code(), Some(1));
    assert_eq!(errors.next().unwrap(), "ERROR:  canceling statement due to user request");
    assert!(site.run(&["sql", "data", "-c", "TABLE t"]).errors.contains("does not exist"));
}

fn a_script_that_includes_itself_is_refused() {
    let site = Site::new();
    fs::write(site.path("loop.sql"), r"\i loop.sql").unwrap();
    let run = site.run(&["sql", "data", "-f", "loop.sql"]);
    assert_eq!((run.code, run.errors.lines().count()), (Some(1), 1));
}

fn listings_show_tables_and_columns() {
    let create = "CREATE TABLE t (a int PRIMARY KEY, b varchar(5))";
    let run = Site::new().run(&["sql", "data", "-qAtc", create, "-c", r"\d t", "-c", r"\dt", "-c", r"\di"]);
    assert!(run.out.starts_with("a|integer|not null\nb|character varying(5)|\nt|table|"), "{}", run.errors);
    assert!(run.out.contains("\nt_pkey|index|"));
}

fn mistakes_on_the_command_line_create_no_directory() {
    let site = Site::new();
    let mistakes: [&[&str]; 3] = [
        &["check", "data"],
        &["sql", "data", "-f", "missing.sql"],
        &["serve", "data", "-c", "work_mem=lots"],
    ];
    for arguments in mistakes {
        assert_eq!(site.run(arguments).code, Some(1), "{arguments:?}");
        assert!(!site.path("data").exists(), "{arguments:?}");
    }
}

fn the_checker_finds_a_damaged_page() {
    let site = Site::new();
    let marker = b"find this text on the disk";
    let sql = format!("CREATE TABLE t AS SELECT '{}' AS a", marker.escape_ascii());
    assert_eq!(site.run(&["sql", "data", "-c", &sql]).code, Some(0));
    site.assert_sound();

    let mut paths = vec![site.path("data")];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            let entries = path.read_dir().unwrap().map(|entry| entry.unwrap().path());
            paths.extend(entries.filter(|path| !path.ends_with("pg_wal")));
            continue;
        }
        let mut bytes = fs::read(&path).unwrap();
        if let Some(at) = bytes.windows(marker.len()).position(|window| window == marker) {
            bytes[at] ^= 1;
            fs::write(&path, bytes).unwrap();
        }
    }
    assert_eq!(site.run(&["check", "data"]).code, Some(1));
}
