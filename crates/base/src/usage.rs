//! What a session has done with each relation, for the statistics views.
//!
//! Each session counts for itself, so no statement writes a cache line that another session's does. A reader adds
//! up all the sessions, and what those that have ended left behind.

use std::cell::Cell;
use std::collections::BTreeMap;

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use crate::Oid;

#[derive(Clone, Copy)]
pub enum Use {
    /// A sequential scan of a table, or a search of an index.
    Scans,
    RowsRead,
    Inserted,
    Updated,
    Deleted,
    Vacuums,
    Analyses,
    /// These three are a database's.
    Commits,
    Rollbacks,
    Sessions,
    /// These are not counts, but `timestamptz` values.
    LastVacuum,
    LastReset,
    LastAnalysis,
}

#[derive(Clone, Copy, Default)]
pub struct Counts([u64; Use::LastAnalysis as usize + 1]);

impl Counts {
    pub fn get(&self, what: Use) -> i64 {
        self.0[what as usize] as i64
    }

    pub fn add(&mut self, other: &Self) {
        for (position, (own, other)) in self.0.iter_mut().zip(other.0).enumerate() {
            *own = if position < Use::LastVacuum as usize { *own + other } else { other.max(*own) };
        }
    }
}

pub type Totals = BTreeMap<Oid, Counts>;

const STRIPES: usize = 16;

thread_local! {
    static STRIPE: Cell<usize> = const { Cell::new(0) };
}

/// Has the calling thread count apart from the sessions that it helps, and from most other workers.
pub(crate) fn count_as_worker(number: usize) {
    STRIPE.set(1 + number % (STRIPES - 1));
}

#[derive(Default)]
pub struct Usage(Box<[CachePadded<Mutex<Totals>>; STRIPES]>);

impl Usage {
    #[inline]
    pub fn count(&self, object: Oid, what: Use, times: usize) {
        self.0[STRIPE.get()].lock().entry(object).or_default().0[what as usize] += times as u64;
    }

    pub fn note_time(&self, object: Oid, what: Use, at: i64) {
        self.0[0].lock().entry(object).or_default().0[what as usize] = at as u64;
    }

    pub fn add_to(&self, totals: &mut Totals) {
        for stripe in &*self.0 {
            stripe.lock().iter().for_each(|(&object, counts)| totals.entry(object).or_default().add(counts));
        }
    }

    /// Hands over the counts of the objects that pass `still_exists`, and drops the rest.
    pub fn move_to(&self, heir: &Self, still_exists: impl Fn(Oid) -> bool) {
        for stripe in &*self.0 {
            let (own, mut inherited) = (std::mem::take(&mut *stripe.lock()), heir.0[0].lock());
            own.iter()
                .filter(|it| still_exists(*it.0))
                .for_each(|(&object, counts)| inherited.entry(object).or_default().add(counts));
        }
    }

    pub fn clear(&self) {
        self.0.iter().for_each(|stripe| stripe.lock().clear());
    }

    pub fn forget(&self, object: Oid) {
        for stripe in &*self.0 {
            stripe.lock().remove(&object);
        }
    }
}
