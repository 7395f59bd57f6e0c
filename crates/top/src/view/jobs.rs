//! A line for each long-running job: builds, loads, and streams to replicas.

use ratatui::style::Stylize;
use ratatui::text::Line;

use super::text::{duration, plain};
use crate::sample::{Job, Replica, Sample};

const BAR_CELLS: usize = 20;

pub fn progress(sample: &Sample) -> Vec<Line<'static>> {
    let line = |job: &Job| {
        let session = sample.sessions.iter().find(|session| session.pid == job.pid);
        let share = (job.total > 0).then(|| job.done.min(job.total) as f64 / job.total as f64);
        let filled = (share.unwrap_or(0.0) * BAR_CELLS as f64) as usize;
        Line::from(vec![
            format!("{:<6} ", job.pid).into(),
            "█".repeat(filled).green(),
            "░".repeat(BAR_CELLS - filled).dim(),
            share.map_or("     ".into(), |share| format!(" {:>3}%", (share * 100.0) as u8)).into(),
            format!(" {}  ", plain(job.phase.trim_start_matches("building index: "))).into(),
            session.map(|session| plain(&session.query)).unwrap_or_default().dim(),
        ])
    };
    sample.jobs.iter().map(line).collect()
}

pub fn replicas(sample: &Sample) -> Vec<Line<'static>> {
    let line = |replica: &Replica| {
        let lag =
            if replica.lag_size.is_empty() { String::new() } else { format!("{} behind", replica.lag_size) };
        let parts = [&replica.name, &replica.address, &replica.state, &lag, &duration(replica.lag_seconds)];
        Line::from(
            Vec::from_iter(parts.iter().filter(|part| !part.is_empty()).map(|part| plain(part))).join("  "),
        )
    };
    sample.replicas.iter().map(line).collect()
}
