//! Operators, and the streams of batches that they give.

use std::ops::ControlFlow;
use std::sync::Arc;

use parking_lot::Mutex;
use stampede_base::workers::Workers;
use stampede_base::{Result, backend};
use stampede_vector::Batch;

use crate::context::Context;
use crate::gather::in_order;
use crate::spill::Spool;

/// Asks a stream for as many rows as it likes to give.
pub(crate) const ANY_ROWS: usize = usize::MAX;

/// A compiled plan node. Its batches have exactly the columns that it was compiled for.
pub(crate) trait Operator: Send + Sync {
    /// An operator that needs all of its input reads it here.
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>>;
}

/// A reader of an operator's rows, which are its morsels' rows in order. It holds no latch between calls, so
/// it can be set aside for as long as a client likes.
///
/// The defaults suit a stream that is a single morsel. Each morsel is started at most once, by any fork, and
/// each fork starts its morsels in ascending order, having read the one before to its end. A stream's only morsel may
/// be started again before it is read.
pub(crate) trait Stream: Send {
    /// The current morsel's next batch, which is never empty.
    ///
    /// The caller may stop after `wanted` rows. A stream may return more, but it must not lock, call a
    /// volatile function or compute an output for rows past those.
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>>;

    /// A stream with no rows may have none.
    fn morsels(&self) -> usize {
        1
    }

    fn start(&mut self, _morsel: usize) -> Result<()> {
        Ok(())
    }

    /// Another reader of the same morsels, if there may be one more.
    fn fork(&self) -> Option<Box<dyn Stream>> {
        None
    }

    /// Passes the rest of the current morsel to `emit`, until that breaks.
    fn drain(&mut self, emit: &mut dyn FnMut(Batch) -> Result<ControlFlow<()>>) -> Result<()> {
        while let Some(batch) = self.next(ANY_ROWS)? {
            if emit(batch)?.is_break() {
                break;
            }
            backend::check_interrupts()?;
        }
        Ok(())
    }
}

/// `stream` and its forks: one reader for each thread that can be kept busy.
pub(crate) fn readers(stream: Box<dyn Stream>, threads: usize) -> Vec<Box<dyn Stream>> {
    let forks = threads.min(stream.morsels()).saturating_sub(1);
    let mut readers: Vec<_> = std::iter::from_fn(|| stream.fork()).take(forks).collect();
    readers.push(stream);
    readers
}

/// Where a batch comes from, and who is reading it.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub seat: usize,
    pub morsel: usize,
    /// The position of the batch's first row in its morsel.
    pub first_row: u64,
}

impl Place {
    /// A number below 2^48 that grows with the position of the batch in a stream of `morsels` morsels. The
    /// numbers after it stand for the batch's other rows.
    pub fn position(self, morsels: usize) -> u64 {
        const POSITION_BITS: u32 = 48;
        ((self.morsel as u64) << (POSITION_BITS - morsels.next_power_of_two().ilog2())) + self.first_row
    }
}

/// Reads all of `stream` with the workers, passing each batch to `take` with its seat's state. Returns the
/// states, of which there is at least one.
pub(crate) fn consume<S: Send>(
    stream: Box<dyn Stream>,
    workers: &Workers,
    start: impl Fn() -> Result<S>,
    take: impl Fn(&mut S, Place, Batch) -> Result<()> + Sync,
) -> Result<Vec<S>> {
    let morsels = stream.morsels();
    let seats =
        readers(stream, workers.threads()).into_iter().map(|reader| Ok(Mutex::new((reader, start()?))));
    let seats = seats.collect::<Result<Vec<_>>>()?;
    workers.at_most(seats.len()).for_each(morsels, &|seat, morsel| {
        let (reader, state) = &mut *seats[seat].lock();
        let mut place = Place { seat, morsel, first_row: 0 };
        reader.start(morsel)?;
        reader.drain(&mut |batch| {
            let rows = batch.rows as u64;
            take(state, place, batch)?;
            place.first_row += rows;
            Ok(ControlFlow::Continue(()))
        })
    })?;
    Ok(seats.into_iter().map(|seat| seat.into_inner().1).collect())
}

/// Rows that are already in memory.
pub(crate) struct Ready(pub std::vec::IntoIter<Batch>);

impl Ready {
    pub fn boxed(batches: Vec<Batch>) -> Box<dyn Stream> {
        Box::new(Self(batches.into_iter()))
    }
}

impl Stream for Ready {
    fn next(&mut self, _: usize) -> Result<Option<Batch>> {
        Ok(self.0.find(|batch| batch.rows > 0))
    }
}

/// Reads all of `stream` into a spool, in order.
pub(crate) fn spool_all(stream: Box<dyn Stream>, context: &Context) -> Result<Spool> {
    let mut spool = context.spool();
    in_order(stream, context)?.drain(&mut |batch| spool.push(batch).map(ControlFlow::Continue))?;
    Ok(spool)
}

/// The blocks of a spool.
pub(crate) struct Spooled {
    spool: Arc<Spool>,
    unread: std::ops::Range<usize>,
}

impl Spooled {
    pub fn boxed(spool: Arc<Spool>) -> Box<dyn Stream> {
        Box::new(Self { unread: 0..spool.blocks(), spool })
    }
}

impl Stream for Spooled {
    fn next(&mut self, _: usize) -> Result<Option<Batch>> {
        self.unread.next().map(|block| self.spool.block(block)).transpose()
    }
}

/// Holds back what a stream gives beyond the rows that were wanted.
#[derive(Default)]
pub(crate) struct Surplus {
    batch: Batch,
    taken_rows: usize,
}

impl Surplus {
    /// At most `wanted` rows: those held back, or else those that `refill` gives.
    #[inline]
    pub fn take(
        &mut self,
        wanted: usize,
        refill: impl FnOnce() -> Result<Option<Batch>>,
    ) -> Result<Option<Batch>> {
        if self.taken_rows == self.batch.rows {
            match refill()? {
                Some(batch) if batch.rows > wanted => *self = Self { batch, taken_rows: 0 },
                whole => return Ok(whole),
            }
        }
        let start = self.taken_rows;
        self.taken_rows += wanted.min(self.batch.rows - start);
        Ok(Some(self.batch.slice(start..self.taken_rows)))
    }
}
