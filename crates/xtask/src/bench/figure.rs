//! What a workload measures.

use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Seconds,
    PerSecond,
    Bytes,
    Ratio,
    /// Of a whole, from 0 to 1.
    Share,
}

#[derive(Clone)]
pub struct Figure {
    pub label: String,
    pub goal: String,
    pub unit: Unit,
    pub value: f64,
}

/// Of one run, or the medians of several.
#[derive(Default)]
pub struct Measurement {
    pub figures: Vec<Figure>,
    /// Everything that its timed and `answer` steps printed.
    pub answer: String,
}

impl Measurement {
    pub fn figure(&self, label: &str) -> Option<&Figure> {
        self.figures.iter().find(|figure| figure.label == label)
    }
}

impl Figure {
    /// A label that starts with an underscore is only for deriving other figures.
    pub fn is_shown(&self) -> bool {
        !self.label.starts_with('_')
    }

    /// How many times better this is than a peer's figure.
    pub fn advantage_over(&self, peer: &Self) -> Option<f64> {
        match self.unit {
            Unit::Seconds | Unit::Bytes => Some(peer.value / self.value),
            Unit::PerSecond => Some(self.value / peer.value),
            Unit::Ratio | Unit::Share => None,
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.value;
        match self.unit {
            Unit::Seconds if value < 1e-3 => write!(f, "{:.1} µs", value * 1e6),
            Unit::Seconds if value < 1.0 => write!(f, "{:.1} ms", value * 1e3),
            Unit::Seconds => write!(f, "{value:.2} s"),
            Unit::PerSecond => write!(f, "{value:.0}/s"),
            Unit::Bytes => write!(f, "{:.1} MB", value / f64::from(1 << 20)),
            Unit::Share => write!(f, "{:.2}%", value * 100.0),
            Unit::Ratio => write!(f, "{value:.3}"),
        }
    }
}

/// `values` must not be empty.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// `values` must not be empty.
pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
