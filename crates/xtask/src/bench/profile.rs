//! Reads what `debug_profile_workers` logs.

use anyhow::{Context, Result};

use super::figure::{Figure, Unit};
use super::workload::Step;

/// The last profile in the log. The step's goal is for the serial share.
pub fn figures(log: &str, step: &Step) -> Result<Vec<Figure>> {
    let (_, profile) = log.rsplit_once("profile in microseconds:").context("no profile was logged")?;
    let numbers = profile.split(|it: char| !it.is_ascii_digit()).filter_map(|number| number.parse().ok());
    let [cpu, serial, largest, locked]: [f64; 4] =
        numbers.take(4).collect::<Vec<_>>().try_into().ok().context("the profile is incomplete")?;
    let figure = |name: &str, goal: &str, unit, value| Figure {
        label: format!("{}, {name}", step.label),
        goal: goal.to_owned(),
        unit,
        value,
    };
    Ok(vec![
        figure("CPU", "", Unit::Seconds, cpu / 1e6),
        figure("serial", &step.goal, Unit::Share, serial / cpu),
        figure("largest task", "", Unit::Share, largest / cpu),
        figure("under shared locks", "", Unit::Share, locked / cpu),
    ])
}
