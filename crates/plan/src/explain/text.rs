//! The text format.

use super::step::{Property, Run, Step, Value, milliseconds};
use super::{Measured, Options};
use crate::Estimate;

/// The properties in one of these groups share a line.
const SHARED_LINES: [&[&str]; 2] = [
    &["Sort Method", "Sort Space Used"],
    &["Buckets", "Batches", "HashAgg Batches", "Memory Usage", "Peak Memory Usage", "Disk Usage"],
];

pub(super) fn lines(root: &Step, options: Options, measured: &Measured<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    write(root, 0, options, &mut lines);
    if let Some(settings @ [_, ..]) = measured.settings {
        let settings: Vec<_> = settings.iter().map(|(name, value)| format!("{name} = '{value}'")).collect();
        lines.push(format!("Settings: {}", settings.join(", ")));
    }
    lines.extend(measured.summary().map(|(label, time)| format!("{label}: {:.3} ms", milliseconds(time))));
    lines
}

fn write(step: &Step, mut indent: usize, options: Options, lines: &mut Vec<String>) {
    if let Some(name) = &step.subplan_name {
        lines.push(format!("{:indent$}{name}", ""));
        indent += 2;
    }
    let arrow = if indent == 0 { "" } else { "->  " };
    let parallel = if step.is_parallel { "Parallel " } else { "" };
    let costs = if options.costs { costs(step.estimate) } else { String::new() };
    let run = step.run.map(|run| actuals(run, options)).unwrap_or_default();
    lines.push(format!("{:indent$}{arrow}{parallel}{}{costs}{run}", "", step.title));
    indent += arrow.len() + 2;
    lines.extend(step.is_disabled.then(|| format!("{:indent$}Disabled: true", "")));

    let shown = |(label, value): &&Property| {
        *label != "Sort Space Type" && !(label.starts_with("Rows Removed") && *value == Value::Count(0))
    };
    let share_a_line = |(a, _): &&Property, (b, _): &&Property| {
        SHARED_LINES.iter().any(|group| group.contains(a) && group.contains(b))
    };
    for line in step.properties.iter().filter(shown).collect::<Vec<_>>().chunk_by(share_a_line) {
        let parts: Vec<_> = line.iter().map(|property| self::property(property, step)).collect();
        lines.push(format!("{:indent$}{}", "", parts.join("  ")));
    }
    step.children.iter().for_each(|child| write(child, indent, options, lines));
}

fn property((label, value): &Property, step: &Step) -> String {
    let space = || step.properties.iter().find(|(label, _)| *label == "Sort Space Type");
    let label = match *label {
        "Sort Space Used" if let Some((_, space)) = space() => &text(space),
        "HashAgg Batches" => "Batches",
        "Peak Memory Usage" => "Memory Usage",
        label => label,
    };
    format!("{label}: {}", text(value))
}

fn text(value: &Value) -> String {
    match value {
        Value::Text(text) => text.clone(),
        Value::List(items) => items.join(", "),
        Value::Count(count) => count.to_string(),
        Value::Kilobytes(size) => format!("{size}kB"),
        Value::Flag(flag) => flag.to_string(),
    }
}

fn costs(Estimate { rows, width_bytes, startup_cost, total_cost }: Estimate) -> String {
    format!("  (cost={startup_cost:.2}..{total_cost:.2} rows={rows:.0} width={width_bytes})")
}

fn actuals(Run { startup_ms, total_ms, rows, loops }: Run, options: Options) -> String {
    match loops {
        0 => " (never executed)".into(),
        _ if options.timing => {
            format!(" (actual time={startup_ms:.3}..{total_ms:.3} rows={rows:.2} loops={loops})")
        }
        _ => format!(" (actual rows={rows:.2} loops={loops})"),
    }
}
