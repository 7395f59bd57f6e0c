//! The statements that disagree with PostgreSQL, grouped by cause.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::answers::Answer;

const MAX_CAUSES_SHOWN: usize = 15;

pub struct Failure {
    pub file: String,
    pub statement: String,
    pub expected: Answer,
    pub actual: Answer,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Fault,
    WrongAnswer,
    OtherError,
    Refusal,
}

impl Class {
    fn title(self) -> &'static str {
        match self {
            Self::Fault => "panics, hangs and lost connections",
            Self::WrongAnswer => "other answers",
            Self::OtherError => "other errors",
            Self::Refusal => "refusals",
        }
    }
}

impl Failure {
    fn class(&self) -> Class {
        match self.actual.sqlstate() {
            _ if self.actual.is_fault() => Class::Fault,
            Some("0A000") => Class::Refusal,
            Some(_) => Class::OtherError,
            None => Class::WrongAnswer,
        }
    }

    /// Quoted names are left out, so that the statements which miss a refused table make one group.
    fn cause(&self) -> String {
        match (&self.actual, self.expected.sqlstate()) {
            (Answer::Error { sqlstate, message }, _) => {
                format!("{sqlstate} {}", message.split('"').step_by(2).collect::<Vec<_>>().join("…"))
            }
            (Answer::Rows(_), Some(_)) => format!("no error in {}", self.file),
            (Answer::Rows(_), None) => format!("other rows in {}", self.file),
            (Answer::Lost, _) => format!("lost connection in {}", self.file),
        }
    }

    pub fn describe(&self) -> String {
        let Self { file, statement, expected, actual } = self;
        format!("-- {file}\n{statement:.1000}\n{}", expected.contrast(actual))
    }
}

/// Prints the commonest causes in each class.
pub fn print_causes(failures: &[Failure]) {
    let mut classes = BTreeMap::<Class, BTreeMap<String, usize>>::new();
    for failure in failures {
        *classes.entry(failure.class()).or_default().entry(failure.cause()).or_default() += 1;
    }
    for (class, causes) in classes {
        println!("         {}: {}", class.title(), causes.values().sum::<usize>());
        let mut causes: Vec<_> = causes.into_iter().collect();
        causes.sort_by_key(|&(_, count)| Reverse(count));
        for (cause, count) in causes.iter().take(MAX_CAUSES_SHOWN) {
            println!("         {count:>6}  {cause:.100}");
        }
    }
}

/// Prints the statements whose cause or class contains `text`.
pub fn print_statements(failures: &[Failure], text: &str) {
    for failure in failures {
        if failure.cause().contains(text) || failure.class().title().contains(text) {
            println!("{}", failure.describe());
        }
    }
}
