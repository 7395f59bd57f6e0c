//! Users' aggregates over frames. Their states cannot be merged, so one state follows the frame: it takes the
//! rows that enter, gives back those that leave if it has an inverse, and otherwise starts again.

use std::ops::Range;

use stampede_base::Result;
use stampede_functions::Accumulator;

use super::frame::Pieces;
use super::sliding::{Source, restart};

pub(super) struct Stepping {
    state: Box<dyn Accumulator>,
    /// The rows in the state, if they are one stretch.
    rows: Range<usize>,
}

impl Stepping {
    pub fn new(state: Box<dyn Accumulator>) -> Self {
        Self { state, rows: 0..0 }
    }

    /// An accumulator whose first group is that of the frame.
    pub fn aggregate(&mut self, source: Source, frame: &Pieces) -> Result<&dyn Accumulator> {
        let (rows, is_whole) = (&frame[0], frame[1..].iter().all(Range::is_empty));
        let overlaps = is_whole && self.rows.contains(&rows.start) && rows.end >= self.rows.end;
        if overlaps && self.remove(source, self.rows.start..rows.start)? {
            self.add(source, self.rows.end..rows.end)?;
        } else {
            restart(&mut *self.state, 1);
            frame.iter().try_for_each(|piece| self.add(source, piece.clone()))?;
        }
        self.rows = if is_whole { rows.clone() } else { 0..0 };
        Ok(&*self.state)
    }

    fn add(&mut self, source: Source, rows: Range<usize>) -> Result<()> {
        let (args, passed) = source.arguments(rows);
        self.state.update_one(&args.iter().collect::<Vec<_>>(), passed.len(), 0)
    }

    fn remove(&mut self, source: Source, rows: Range<usize>) -> Result<bool> {
        if rows.is_empty() || rows.start < source.inputs.first_row {
            return Ok(rows.is_empty());
        }
        let (args, passed) = source.arguments(rows);
        self.state.remove(&args.iter().collect::<Vec<_>>(), passed.len())
    }
}
