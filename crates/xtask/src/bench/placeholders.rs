//! Fills in the `{…}` in a step's argument.

use std::path::Path;

use anyhow::{Context, Result};

use super::{Arguments, tpch};

/// The name of pgbench's script in the scratch folder.
pub const SCRIPT: &str = "script";

pub fn expand(mut text: &str, arguments: &Arguments, scratch: &Path) -> Result<String> {
    let mut expanded = String::new();
    while let Some((before, rest)) = text.split_once('{') {
        let inside;
        (inside, text) = rest.split_once('}').context("a { is never closed")?;
        expanded += before;
        expanded += &match inside.split_once(' ').unwrap_or((inside, "")) {
            ("seconds", _) => arguments.seconds.to_string(),
            ("script", _) => scratch.join(SCRIPT).display().to_string(),
            ("scratch", _) => scratch.display().to_string(),
            ("csv", table) => tpch::csv_file(table, arguments.scale)?.display().to_string(),
            ("query", parameters) => tpch::query(parameters)?,
            (count, _) => {
                let count: f64 = count.parse().with_context(|| format!("no such placeholder: {inside}"))?;
                (count * arguments.scale).round().max(1.0).to_string()
            }
        };
    }
    Ok(expanded + text)
}
