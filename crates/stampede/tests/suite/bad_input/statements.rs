//! Mutants of the statements in the SQL tests.

use std::fs;

use libtest_mimic::Trial;
use stampede_fuzz::{mutate, pick};

use super::target::Target;

const MUTANTS_EACH: usize = 3;
const MAX_ATTEMPTS: usize = 30;

pub fn trials() -> Vec<Trial> {
    crate::trials![mutants_are_parsed_or_refused, mutants_are_run_or_refused]
}

/// Each script as its statements, roughly. One that is cut in the wrong place is just another bad input.
fn scripts() -> Vec<Vec<String>> {
    crate::scripts::paths().iter().map(|path| statements(&fs::read_to_string(path).unwrap())).collect()
}

fn statements(script: &str) -> Vec<String> {
    let mut statements = vec![String::new()];
    for line in script.lines().filter(|line| !line.starts_with('\\') && !line.starts_with("--")) {
        let statement = statements.last_mut().unwrap();
        *statement += &format!("{line}\n");
        if line.ends_with(';') && statement.matches("$$").count().is_multiple_of(2) {
            statements.push(String::new());
        }
    }
    statements
}

fn mutants_are_parsed_or_refused() {
    stampede_fuzz::check_text(&scripts().concat(), 3000, |sql| {
        let _ = stampede_syntax::parse(sql);
        stampede_syntax::find_statement_end(sql);
    });
}

/// A script's own statements make the objects that its mutants use.
fn mutants_are_run_or_refused() {
    let (mut target, mut random, scripts) = (Target::start(), stampede_fuzz::random(), scripts());
    for _ in 0..stampede_fuzz::rounds(2) {
        let script = pick(&mut random, &scripts);
        for statement in script {
            let mutants = std::iter::repeat_with(|| mutate(&mut random, script, Some(statement.as_bytes())));
            let mutants = mutants.take(MAX_ATTEMPTS).filter_map(|bytes| String::from_utf8(bytes).ok());
            for mutant in mutants.filter(|sql| stampede_syntax::parse(sql).is_ok()).take(MUTANTS_EACH) {
                let _ = target.query("BEGIN");
                target.query_briefly(&mutant);
                let _ = target.query("ROLLBACK");
            }
            target.query_briefly(statement);
        }
        let _ = target.query("ROLLBACK");
        let _ = target.query("DISCARD ALL");
        target.query("SET transaction_read_only = off; DROP OWNED BY guest CASCADE").unwrap();
    }
    target.finish();
}
