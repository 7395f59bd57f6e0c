//! One node of EXPLAIN's output, before it has a format.

use std::time::Duration;

use crate::{Actual, Estimate, Fact};

#[derive(Default)]
pub(super) struct Step {
    /// As JSON names it.
    pub node_type: &'static str,
    /// The text format's first line, up to the costs.
    pub title: String,
    /// What the title says, as JSON's separate fields.
    pub identity: Vec<Property>,
    pub is_parallel: bool,
    /// Its method is switched off, and there was no other.
    pub is_disabled: bool,
    pub relationship: Option<&'static str>,
    /// Such as "SubPlan 1" or "CTE totals".
    pub subplan_name: Option<String>,
    pub estimate: Estimate,
    /// Present under ANALYZE.
    pub run: Option<Run>,
    pub properties: Vec<Property>,
    pub children: Vec<Step>,
}

pub(super) type Property = (&'static str, Value);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Text(String),
    List(Vec<String>),
    Count(u64),
    Kilobytes(u64),
    Flag(bool),
}

/// The average over a step's loops.
#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    pub startup_ms: f64,
    pub total_ms: f64,
    pub rows: f64,
    pub loops: u64,
}

impl Step {
    pub fn new(node_type: &'static str) -> Self {
        Self { node_type, title: node_type.into(), ..Self::default() }
    }

    pub fn identify(&mut self, label: &'static str, text: impl Into<String>) {
        self.identity.push((label, Value::Text(text.into())));
    }

    pub fn mark_disabled(&mut self, methods: &[&str]) {
        let title = self.title.trim_start_matches("Finalize ").trim_start_matches("Partial ");
        self.is_disabled = methods.iter().any(|&method| method == self.node_type || method == title);
        self.children.iter_mut().for_each(|child| child.mark_disabled(methods));
    }

    /// Adds a property, unless there is nothing to say.
    pub fn add(&mut self, label: &'static str, value: Value) {
        let is_empty =
            matches!(&value, Value::Text(text) if text.is_empty()) || value == Value::List(Vec::new());
        if !is_empty {
            self.properties.push((label, value));
        }
    }

    /// A count of removed rows is shown per loop, after the conditions that removed them.
    pub fn add_facts(&mut self, actual: &Actual) {
        for &(label, fact) in &actual.facts {
            let conditions = label.strip_prefix("Rows Removed by ");
            let value = match fact {
                Fact::Count(rows) if conditions.is_some() => Value::Count(rows / actual.loops.max(1)),
                Fact::Count(count) => Value::Count(count),
                Fact::Bytes(size_bytes) => Value::Kilobytes(size_bytes.div_ceil(1024)),
                Fact::Text(text) => Value::Text(text.into()),
            };
            match conditions
                .map(|conditions| self.properties.iter().rposition(|(label, _)| *label == conditions))
            {
                Some(Some(position)) => self.properties.insert(position + 1, (label, value)),
                Some(None) => {}
                None => self.properties.push((label, value)),
            }
        }
        // The searches are counted first, and shown last.
        self.properties.sort_by_key(|(label, _)| *label == "Index Searches");
    }
}

impl From<&Actual> for Run {
    fn from(actual: &Actual) -> Self {
        let loops = actual.loops.max(1) as f64;
        Self {
            startup_ms: milliseconds(actual.startup) / loops,
            total_ms: milliseconds(actual.startup + actual.reading) / loops,
            rows: actual.rows as f64 / loops,
            loops: actual.loops,
        }
    }
}

pub(super) fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}
