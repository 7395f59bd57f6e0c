//! The table of sessions, with each blocked one under its blocker.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::widgets::{Row, Table, Widget};

use super::text::{duration, plain};
use crate::blocking::Entry;

/// Longer names and lists are cut.
const MAX_COLUMN_CELLS: usize = 22;

struct Column {
    name: &'static str,
    /// A narrower window leaves the column out.
    min_window_cells: u16,
    value: fn(&Entry) -> String,
}

const fn column(name: &'static str, min_window_cells: u16, value: fn(&Entry) -> String) -> Column {
    Column { name, min_window_cells, value }
}

/// The last takes the width that the others leave.
const COLUMNS: [Column; 9] = [
    column("pid", 0, |it| format!("{}{}", it.branch, it.session.pid)),
    column("user", 100, |it| plain(&it.session.user)),
    column("database", 120, |it| plain(&it.session.database)),
    column("state", 50, |it| plain(&it.session.state).replace("transaction", "xact")),
    column("for", 30, |it| duration(it.session.state_seconds)),
    column("xact", 80, |it| duration(it.session.transaction_seconds)),
    column("wait", 70, wait),
    column("blockers", 110, |it| Vec::from_iter(it.session.blockers.iter().map(i32::to_string)).join(",")),
    column("statement", 0, |it| plain(&it.session.query)),
];

pub fn draw(entries: &[Entry], area: Rect, buffer: &mut Buffer) {
    let columns = Vec::from_iter(COLUMNS.iter().filter(|column| column.min_window_cells <= area.width));
    let fitted = columns[..columns.len() - 1].iter().map(|column| {
        let widest = entries.iter().map(|entry| (column.value)(entry).chars().count());
        Constraint::Length(widest.fold(column.name.len(), usize::max).min(MAX_COLUMN_CELLS) as u16)
    });
    let row = |entry| Row::new(columns.iter().map(|column| (column.value)(entry))).style(style(entry));
    let table = Table::new(entries.iter().map(row), fitted.chain([Constraint::Fill(1)]));
    table.header(Row::new(columns.iter().map(|column| column.name)).dim()).render(area, buffer);
}

/// A session between statements always waits for its client, which is not worth saying.
fn wait(Entry { session, .. }: &Entry) -> String {
    if session.is_active() && !session.wait_type.is_empty() {
        plain(&format!("{}:{}", session.wait_type, session.wait_event))
    } else {
        String::new()
    }
}

fn style(entry: &Entry) -> Style {
    match entry.session {
        session if !session.blockers.is_empty() => Style::new().red(),
        _ if entry.blocks_others => Style::new().yellow().bold(),
        session if session.is_idle() => Style::new().dim(),
        _ => Style::new(),
    }
}
