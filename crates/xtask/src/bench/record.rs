//! Writes figures into the manual. A group's table stands between `<!-- bench GROUP -->` and `<!-- end -->`.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::chart;
use crate::tools;

const END: &str = "<!-- end -->";

/// `docs/benchmarks.md`. It is read anew for each change, so that it can be edited during a long run.
pub struct Page(String);

impl Page {
    pub fn read() -> Result<Self> {
        Ok(Self(fs::read_to_string(doc("benchmarks.md"))?))
    }

    pub fn section(&self, group: &str) -> Result<&str> {
        Ok(&self.0[self.place(group)?])
    }

    fn place(&self, group: &str) -> Result<Range<usize>> {
        let marker = format!("<!-- bench {group} -->");
        let start = self.0.find(&marker).map(|at| at + marker.len());
        let place = start.and_then(|start| Some(start..start + self.0[start..].find(END)?));
        place.with_context(|| format!("docs/benchmarks.md needs the lines {marker} and {END}"))
    }

    /// Replaces the group's section, and draws the chart again.
    pub fn write(mut self, group: &str, section: &str) -> Result<()> {
        self.0.replace_range(self.place(group)?, &format!("\n\n{section}\n"));
        fs::write(doc("benchmarks.md"), &self.0)?;
        self.write_chart()
    }

    pub fn write_chart(&self) -> Result<()> {
        Ok(fs::write(doc("ratios.svg"), chart::draw(self)?)?)
    }
}

fn doc(name: &str) -> PathBuf {
    tools::workspace().join("docs").join(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chart_shows_the_recorded_figures() {
        let drawn = chart::draw(&Page::read().unwrap()).unwrap();
        assert_eq!(drawn, fs::read_to_string(doc("ratios.svg")).unwrap(), "run `cargo xtask chart`");
    }
}
