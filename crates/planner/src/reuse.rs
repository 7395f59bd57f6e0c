//! Whether a cached plan still suits the data and the values of its parameters.
//!
//! These checks are about speed. A plan that [`Reuse::is_possible`] for is right for any values.

use std::sync::Arc;

use stampede_functions::Host;
use stampede_plan::IndexAccess;
use stampede_vector::Datum;

use crate::Tables;
use crate::estimate::{Estimator, Profile};

/// Above this cost, planning for each run is cheap beside the run.
pub(crate) const MAX_GENERIC_COST: f64 = 1000.0;

/// An index scan's plan holds for this many times the entries that it was made for, and a few more.
const ENTRY_GROWTH: f64 = 4.0;
const SPARE_ENTRIES: f64 = 100.0;

#[derive(Clone)]
pub struct Reuse {
    pub(crate) is_possible: bool,
    /// The tables whose size or statistics were consulted.
    pub(crate) profiles: Vec<Arc<Profile>>,
    pub(crate) ranges: Vec<ChosenRange>,
}

/// An index scan that was chosen for the values that its parameters had.
#[derive(Clone)]
pub(crate) struct ChosenRange {
    pub profile: Arc<Profile>,
    pub access: IndexAccess,
    pub entries: f64,
}

impl Reuse {
    pub(crate) fn never() -> Self {
        Self { is_possible: false, profiles: Vec::new(), ranges: Vec::new() }
    }

    /// False if the plan is right for this run only.
    pub fn is_possible(&self) -> bool {
        self.is_possible
    }

    /// Whether the tables are about their old size, and `parameters` select about as few rows.
    #[inline]
    pub fn allows(&self, parameters: &[Datum], tables: &dyn Tables, host: &dyn Host) -> bool {
        self.is_possible
            && self.profiles.iter().all(|profile| profile.is_current(tables))
            && self.ranges.iter().all(|range| range.is_still_narrow(parameters, host))
    }
}

impl ChosenRange {
    fn is_still_narrow(&self, parameters: &[Datum], host: &dyn Host) -> bool {
        let estimator = Estimator { origins: &*self.profile, parameters: Some(parameters), host };
        let fraction =
            estimator.key_fraction(&self.profile.table.indexes[self.access.index], &self.access.conditions);
        self.profile.rows * fraction <= self.entries * ENTRY_GROWTH + SPARE_ENTRIES
    }
}
