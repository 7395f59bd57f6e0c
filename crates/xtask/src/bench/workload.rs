//! Reads a group's file. `workloads/README.md` describes the format.

use anyhow::{Context, Result, bail};

use super::subject::System;

#[derive(Default)]
pub struct Group {
    /// Each is loaded once, by the first workload that needs it.
    pub fixtures: Vec<Workload>,
    pub workloads: Vec<Workload>,
}

pub struct Workload {
    pub title: String,
    pub steps: Vec<Step>,
}

pub struct Step {
    pub verb: Verb,
    /// The systems that take this step. Empty means all.
    pub systems: Vec<System>,
    /// Names the step's figure.
    pub label: String,
    pub goal: String,
    pub argument: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    On,
    Server,
    Needs,
    Run,
    Time,
    Answer,
    Bytes,
    Script,
    Pgbench,
    Client,
    Shell,
    Stall,
    Profile,
    Hold,
    Release,
    Directory,
    Memory,
    Derive,
    Mean,
    Finally,
}

impl Group {
    pub fn parse(file: &str) -> Result<Self> {
        let mut sections: Vec<(bool, Workload)> = Vec::new();
        for line in file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if let Some((kind @ ("fixture" | "workload"), title)) = line.split_once(' ') {
                sections.push((kind == "fixture", Workload { title: title.to_owned(), steps: Vec::new() }));
                continue;
            }
            let steps = &mut sections.last_mut().context("a step comes before any workload")?.1.steps;
            match (line.strip_prefix("    "), steps.last_mut()) {
                (Some(more), Some(step)) => step.argument.extend(["\n", more.trim()]),
                _ => steps.push(Step::parse(line.trim()).with_context(|| format!("at \"{line}\""))?),
            }
        }
        let mut group = Self::default();
        for (is_fixture, section) in sections {
            if is_fixture { &mut group.fixtures } else { &mut group.workloads }.push(section);
        }
        Ok(group)
    }
}

impl Workload {
    pub fn argument_of(&self, verb: Verb) -> Option<&str> {
        self.steps.iter().find(|step| step.verb == verb).map(|step| step.argument.as_str())
    }

    pub fn runs_on(&self, system: System) -> bool {
        match self.argument_of(Verb::On) {
            Some(names) => names.split_whitespace().any(|name| name.eq_ignore_ascii_case(system.name())),
            None => system != System::DuckDb,
        }
    }
}

impl Step {
    /// `[@system]... verb [label] [| goal]: argument`
    fn parse(line: &str) -> Result<Self> {
        let (head, argument) = line.split_once(':').context("a step needs a colon")?;
        let (head, goal) = head.split_once('|').unwrap_or((head, ""));
        let mut words = head.split_whitespace().peekable();
        let mut systems = Vec::new();
        while let Some(word) = words.next_if(|word| word.starts_with('@')) {
            let system =
                System::ALL.into_iter().find(|system| system.name().eq_ignore_ascii_case(&word[1..]));
            systems.push(system.context("no such system")?);
        }
        let verb = match words.next().unwrap_or_default() {
            "on" => Verb::On,
            "server" => Verb::Server,
            "needs" => Verb::Needs,
            "run" => Verb::Run,
            "time" => Verb::Time,
            "answer" => Verb::Answer,
            "bytes" => Verb::Bytes,
            "script" => Verb::Script,
            "pgbench" => Verb::Pgbench,
            "client" => Verb::Client,
            "shell" => Verb::Shell,
            "stall" => Verb::Stall,
            "profile" => Verb::Profile,
            "hold" => Verb::Hold,
            "release" => Verb::Release,
            "directory" => Verb::Directory,
            "memory" => Verb::Memory,
            "derive" => Verb::Derive,
            "mean" => Verb::Mean,
            "finally" => Verb::Finally,
            other => bail!("no such verb: {other}"),
        };
        let label = words.collect::<Vec<_>>().join(" ");
        Ok(Self { verb, systems, label, goal: goal.trim().to_owned(), argument: argument.trim().to_owned() })
    }

    pub fn applies_to(&self, system: System) -> bool {
        self.systems.is_empty() || self.systems.contains(&system)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::files_in;

    #[test]
    fn every_group_parses_and_has_the_fixtures_that_it_needs() {
        for (name, path) in
            files_in(&crate::tools::workspace().join("crates/xtask/workloads"), "bench").unwrap()
        {
            let group = Group::parse(&std::fs::read_to_string(path).unwrap()).unwrap();
            for needed in group.workloads.iter().filter_map(|workload| workload.argument_of(Verb::Needs)) {
                assert!(group.fixtures.iter().any(|fixture| fixture.title == needed), "{name}: {needed}");
            }
        }
    }
}
