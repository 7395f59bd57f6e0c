//! Draws the README's bar chart from the recorded tables.

use std::fmt::Write;

use anyhow::{Context, Result};

use super::record::Page;
use super::table::Row;

/// Each bar's label, and the group and row that it comes from.
const BARS: [(&str, &str, &str); 8] = [
    ("CREATE INDEX, 10M integers", "index", "10M random integers"),
    ("CREATE INDEX, 10M texts", "index", "10M md5 texts"),
    ("ORDER BY, 10M whole rows", "sort", "10M whole rows by the integer"),
    ("TPC-H queries, geometric mean", "tpch", "geometric mean of the queries"),
    ("UPDATE of one of five indexed columns", "limits", "updating one of five indexed columns"),
    ("COPY of TPC-H lineitem", "copy", "TPC-H lineitem as CSV"),
    ("pgbench select-only, simple protocol", "pgbench", "select only, simple, 8 clients"),
    ("pgbench TPC-B, simple protocol", "pgbench", "TPC-B, simple, 8 clients"),
];

/// Both have a contrast of about 4 to 1 on white and on a dark page, as the image cannot know which it is on.
const TEXT_COLOUR: &str = "#737d8a";
const BAR_COLOUR: &str = "#2f81d9";

const WIDTH_PX: usize = 720;
const LABELS_PX: f64 = 290.0;
const LONGEST_BAR_PX: f64 = 370.0;
const HEADING_PX: usize = 30;
const LINE_PX: usize = 24;

pub fn draw(page: &Page) -> Result<String> {
    let mut bars = Vec::new();
    for (label, group, title) in BARS {
        let row = page.section(group)?.lines().filter_map(Row::parse).find(|row| row.title() == title);
        let ratio = row.and_then(|row| row.ratio());
        bars.push((label, ratio.with_context(|| format!("the chart needs \"{title}\" of {group}"))?));
    }
    let px_per_ratio = LONGEST_BAR_PX / bars.iter().map(|(_, ratio)| *ratio).fold(1.0, f64::max);
    let bottom = HEADING_PX + LINE_PX * bars.len();

    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH_PX}" height="{height}" viewBox="0 0 {WIDTH_PX} {height}" font-family="Helvetica, Arial, sans-serif" font-size="14" fill="{TEXT_COLOUR}">
<text x="{LABELS_PX}" y="16" font-weight="bold">Times as fast as PostgreSQL 18</text>
"#,
        height = bottom + LINE_PX
    );
    for (line, (label, ratio)) in bars.into_iter().enumerate() {
        let (top, length) = (HEADING_PX + LINE_PX * line, ratio * px_per_ratio);
        let (baseline, label_x, ratio_x) = (top + 13, LABELS_PX - 10.0, LABELS_PX + length + 6.0);
        writeln!(
            svg,
            r#"<text x="{label_x}" y="{baseline}" text-anchor="end">{label}</text>
<rect x="{LABELS_PX}" y="{top}" width="{length:.1}" height="16" rx="2" fill="{BAR_COLOUR}"/>
<text x="{ratio_x:.1}" y="{baseline}" font-weight="bold">{ratio:.1}x</text>"#
        )?;
    }
    let (even_x, top, baseline) = (LABELS_PX + px_per_ratio, HEADING_PX - 4, bottom + 14);
    writeln!(
        svg,
        r#"<path d="M{even_x:.1} {top}V{bottom}" stroke="{TEXT_COLOUR}" stroke-dasharray="3 3"/>
<text x="{even_x:.1}" y="{baseline}" text-anchor="middle" font-size="12">PostgreSQL, 1x</text>
</svg>"#
    )?;
    Ok(svg)
}
