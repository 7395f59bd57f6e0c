//! The JSON format, laid out as PostgreSQL lays it out.

use super::step::{Property, Step, Value, milliseconds};
use super::{Measured, Options};

pub(super) fn document(root: &Step, options: Options, measured: &Measured<'_>) -> String {
    let mut writer = Writer { out: String::new(), depth: 0, is_first: true, options };
    writer.nested(['[', ']'], |writer| {
        writer.start_item();
        writer.nested(['{', '}'], |writer| {
            writer.field("Plan", "");
            writer.step(root);
            if let Some(settings) = measured.settings {
                writer.field("Settings", "");
                writer.nested(['{', '}'], |writer| {
                    settings.iter().for_each(|(name, value)| writer.field(name, &quoted(value)));
                });
            }
            for (label, time) in measured.summary() {
                writer.field(label, &format!("{:.3}", milliseconds(time)));
            }
        });
    });
    writer.out
}

struct Writer {
    out: String,
    depth: usize,
    /// Nothing has been written since the last bracket opened.
    is_first: bool,
    options: Options,
}

impl Writer {
    fn step(&mut self, step: &Step) {
        self.nested(['{', '}'], |writer| {
            writer.field("Node Type", &quoted(step.node_type));
            for (label, text) in
                [("Parent Relationship", step.relationship), ("Subplan Name", step.subplan_name.as_deref())]
            {
                text.inspect(|text| writer.field(label, &quoted(text)));
            }
            writer.properties(&[
                ("Parallel Aware", Value::Flag(step.is_parallel)),
                ("Async Capable", Value::Flag(false)),
            ]);
            writer.properties(&step.identity);
            writer.numbers(step);
            writer.properties(&[("Disabled", Value::Flag(step.is_disabled))]);
            writer.properties(&step.properties);
            if !step.children.is_empty() {
                writer.field("Plans", "");
                writer.nested(['[', ']'], |writer| {
                    for child in &step.children {
                        writer.start_item();
                        writer.step(child);
                    }
                });
            }
        });
    }

    fn numbers(&mut self, Step { estimate, run, .. }: &Step) {
        if self.options.costs {
            self.field("Startup Cost", &format!("{:.2}", estimate.startup_cost));
            self.field("Total Cost", &format!("{:.2}", estimate.total_cost));
            self.field("Plan Rows", &format!("{:.0}", estimate.rows));
            self.field("Plan Width", &estimate.width_bytes.to_string());
        }
        let Some(run) = run else { return };
        if self.options.timing {
            self.field("Actual Startup Time", &format!("{:.3}", run.startup_ms));
            self.field("Actual Total Time", &format!("{:.3}", run.total_ms));
        }
        self.field("Actual Rows", &format!("{:.2}", run.rows));
        self.field("Actual Loops", &run.loops.to_string());
    }

    fn properties(&mut self, properties: &[Property]) {
        for (label, value) in properties {
            let value = match value {
                Value::Text(text) => quoted(text),
                Value::List(items) => {
                    format!("[{}]", items.iter().map(|item| quoted(item)).collect::<Vec<_>>().join(", "))
                }
                Value::Count(number) | Value::Kilobytes(number) => number.to_string(),
                Value::Flag(flag) => flag.to_string(),
            };
            self.field(if *label == "Memory Usage" { "Peak Memory Usage" } else { label }, &value);
        }
    }

    fn field(&mut self, label: &str, value: &str) {
        self.start_item();
        self.out.push_str(&format!("{}: {value}", quoted(label)));
    }

    fn nested(&mut self, [open, close]: [char; 2], write: impl FnOnce(&mut Self)) {
        self.out.push(open);
        (self.depth, self.is_first) = (self.depth + 1, true);
        write(self);
        (self.depth, self.is_first) = (self.depth - 1, true);
        self.start_item();
        self.out.push(close);
    }

    fn start_item(&mut self) {
        self.out.push_str(if std::mem::take(&mut self.is_first) { "\n" } else { ",\n" });
        self.out.push_str(&"  ".repeat(self.depth));
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
