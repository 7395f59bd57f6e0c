//! Waits over time: a bar for each second, as tall as the mean number of sessions that waited, stacked by type.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::heading;
use crate::sample::Wait;

/// From the bottom of a bar up. The last stands for all other types.
const TYPES: [(&str, Color); 6] = [
    ("Lock", Color::Red),
    ("LWLock", Color::Magenta),
    ("IO", Color::Blue),
    ("IPC", Color::Yellow),
    ("Client", Color::Cyan),
    ("other", Color::Green),
];
const EIGHTHS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const AXIS_CELLS: u16 = 5;

/// The seconds waited within one second, by type.
type Bar = [f64; TYPES.len()];

pub fn draw(waits: &[Wait], mut area: Rect, buffer: &mut Buffer) {
    let bars = bars(waits, area.width.saturating_sub(AXIS_CELLS).into());
    let title = format!("Sessions waiting, last {}s", bars.len());
    let title_row = heading(&title, &mut area, buffer);
    let legend = Line::from_iter(TYPES.map(|(name, color)| format!(" ■ {name}").fg(color)));
    if title.len() + legend.width() < area.width.into() {
        legend.right_aligned().render(title_row, buffer);
    }

    let top = bars.iter().map(|bar| bar.iter().sum()).fold(1.0, f64::max).ceil();
    for (y, label) in [(area.bottom().saturating_sub(1), 0.0), (area.y, top)] {
        format!("{label:>4}").dim().render(Rect { y, height: 1, ..area }.intersection(area), buffer);
    }
    let sessions_per_row = top / f64::from(area.height);
    for (x, bar) in (area.left()..area.right()).rev().zip(&bars) {
        for (row, y) in (area.top()..area.bottom()).rev().enumerate() {
            if let Some((symbol, color)) = cell(bar, row as f64 * sessions_per_row, sessions_per_row) {
                buffer[(x, y)].set_char(symbol).set_fg(color);
            }
        }
    }
}

/// The latest second first.
fn bars(waits: &[Wait], count: usize) -> Vec<Bar> {
    let mut bars = vec![Bar::default(); count];
    for wait in waits {
        let layer = TYPES.iter().position(|(name, _)| *name == wait.wait_type).unwrap_or(TYPES.len() - 1);
        let ages = wait.ended_seconds_ago as usize..wait.began_seconds_ago.ceil() as usize;
        for (age, bar) in bars.iter_mut().enumerate().take(ages.end).skip(ages.start) {
            bar[layer] +=
                wait.began_seconds_ago.min(age as f64 + 1.0) - wait.ended_seconds_ago.max(age as f64);
        }
    }
    bars
}

/// The slice of `bar` that starts at `floor`. It has the colour of the type in the middle of its filled part.
fn cell(bar: &Bar, floor: f64, height: f64) -> Option<(char, Color)> {
    let filled = (bar.iter().sum::<f64>() - floor).min(height);
    let eighths = (filled / height * 8.0).round() as usize;
    // However short a bar is, it shows.
    let eighths = eighths.max(usize::from(floor == 0.0 && filled > 0.0));
    let mut reached = 0.0;
    let layer = bar.iter().position(|part| {
        reached += part;
        reached > floor + filled / 2.0
    })?;
    Some((*EIGHTHS.get(eighths.checked_sub(1)?)?, TYPES[layer].1))
}
