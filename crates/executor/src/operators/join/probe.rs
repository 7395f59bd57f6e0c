//! Streams left rows past a finder, tests the candidates, and gives what the kind of join asks for.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::AcqRel;

use stampede_base::{Result, backend};
use stampede_plan::{Fact, JoinKind};
use stampede_vector::Batch;

use super::finder::{Demand, Finder, Need, Pairs, RightRows};
use super::marks::{MarkedRows, Marks};
use super::shape::{NO_ROW, Shape};
use crate::context::Context;
use crate::stream::{ANY_ROWS, Ready, Stream, consume};

/// A batch of pairs may repeat one wide row many times.
const MAX_BATCH_BYTES: usize = 1 << 20;
/// The most results of a selective join that are put together into one batch.
const MAX_COMBINED_BATCHES: usize = 16;

/// The join of `left` with what `finder` searches. `right` is needed by the kinds that mark right rows.
pub(super) fn open(
    shape: &Arc<Shape>,
    left: Box<dyn Stream>,
    finder: Box<dyn Finder>,
    right: Option<RightRows>,
    context: &Context,
) -> Result<Box<dyn Stream>> {
    let marks = right.filter(|_| shape.marks_right()).map(Marks::new);
    let prober = Prober::new(shape.clone(), finder, marks, context.clone());
    if let Some(marks) = prober.marks.clone().filter(|_| !shape.kind.offers_left()) {
        let mark = |prober: &mut Prober, _, batch| {
            prober.begin(batch)?;
            while !prober.is_done() {
                prober.step(ANY_ROWS)?;
            }
            Ok(())
        };
        consume(left, &context.workers, || Ok(prober.fork()), mark)?;
        return Ok(Box::new(MarkedRows::new(shape.clone(), marks, context)));
    }
    // The unmatched right rows need a morsel to follow.
    let left = if left.morsels() == 0 { Ready::boxed(Vec::new()) } else { left };
    let unfinished_morsels = prober.marks.as_ref().map(|_| Arc::new(AtomicUsize::new(left.morsels())));
    Ok(Box::new(JoinStream { left, prober, unfinished_morsels, phase: Phase::Probing }))
}

/// One thread's progress through one left batch.
struct Prober {
    shape: Arc<Shape>,
    finder: Box<dyn Finder>,
    marks: Option<Arc<Marks>>,
    context: Context,
    left: Batch,
    matched: Vec<bool>,
    max_pairs: usize,
    pairs: Pairs,
}

impl Prober {
    fn new(shape: Arc<Shape>, finder: Box<dyn Finder>, marks: Option<Arc<Marks>>, context: Context) -> Self {
        let (left, pairs) = Default::default();
        Self { shape, finder, marks, context, left, matched: Vec::new(), max_pairs: 0, pairs }
    }

    fn fork(&self) -> Self {
        Self::new(self.shape.clone(), self.finder.fork(), self.marks.clone(), self.context.clone())
    }

    fn begin(&mut self, left: Batch) -> Result<()> {
        self.matched.clear();
        self.matched.resize(left.rows, false);
        let pair_bytes = 1 + left.memory_bytes() / left.rows + self.finder.row_bytes();
        self.max_pairs =
            left.rows.max(self.context.settings().batch_rows).min(1 + MAX_BATCH_BYTES / pair_bytes);
        (self.left, self.pairs.finished_rows) = (left, 0);
        self.finder.begin(&self.left)
    }

    fn is_done(&self) -> bool {
        self.pairs.finished_rows == self.left.rows
    }

    /// Tries up to `max_pairs` more pairs. The result may have no rows.
    fn step(&mut self, max_pairs: usize) -> Result<Batch> {
        backend::check_interrupts()?;
        let already_finished = self.pairs.finished_rows as u32;
        self.find_matches(max_pairs.min(self.max_pairs))?;
        let Self { shape, left, matched, pairs, .. } = self;
        if let Some(marks) = &self.marks {
            pairs.right.iter().for_each(|&row| marks.insert(pairs.block_start + u64::from(row)));
        }
        if shape.keeps_unmatched_left() || shape.kind == JoinKind::Semi {
            pairs.left.iter().for_each(|&row| matched[row as usize] = true);
        }
        let finished = already_finished..pairs.finished_rows as u32;
        let finished_with = |has_match| finished.filter(move |&row| matched[row as usize] == has_match);
        Ok(match shape.kind {
            JoinKind::RightSemi | JoinKind::RightAnti => Batch::default(),
            JoinKind::Inner | JoinKind::Right if pairs.left.is_empty() => Batch::default(),
            JoinKind::Inner | JoinKind::Right => {
                shape.outputs.of_pairs((left, &pairs.left), (&pairs.block, &pairs.right))
            }
            JoinKind::Semi | JoinKind::Anti => {
                shape.outputs.of_left(left, &finished_with(shape.kind == JoinKind::Semi).collect::<Vec<_>>())
            }
            JoinKind::Left | JoinKind::Full => {
                let (left_rows, mut right_rows) = interleave(pairs, finished_with(false));
                shape.outputs.of_outer_pairs((left, &left_rows), (&pairs.block, &mut right_rows))
            }
        })
    }

    fn find_matches(&mut self, max_pairs: usize) -> Result<()> {
        let Self { shape, pairs, .. } = self;
        let need = match (shape.kind, &self.marks) {
            (JoinKind::Semi | JoinKind::Anti, _) => Need::FirstOfLeft(&self.matched),
            (JoinKind::RightSemi | JoinKind::RightAnti, Some(marks)) => Need::FirstOfRight(marks),
            _ => Need::All,
        };
        let is_conditional = !shape.conditions.is_empty();
        pairs.clear();
        self.finder.find(Demand { max_pairs, need, is_conditional }, pairs)?;
        if is_conditional && !pairs.left.is_empty() {
            let tested = shape.tested.of_pairs((&self.left, &pairs.left), (&pairs.block, &pairs.right));
            let passed = shape.conditions.select(&tested, &self.context)?;
            shape
                .meter
                .record("Rows Removed by Join Filter", Fact::Count((tested.rows - passed.len()) as u64));
            pairs.keep(&passed);
        }
        Ok(())
    }
}

/// The left and right rows of `pairs`, with each unmatched left row in its place.
fn interleave(pairs: &Pairs, unmatched: impl Iterator<Item = u32>) -> (Vec<u32>, Vec<u32>) {
    let (mut left, mut right, mut copied) = (Vec::new(), Vec::new(), 0);
    for row in unmatched {
        while pairs.left.get(copied).is_some_and(|&paired| paired < row) {
            left.push(pairs.left[copied]);
            right.push(pairs.right[copied]);
            copied += 1;
        }
        left.push(row);
        right.push(NO_ROW);
    }
    left.extend(&pairs.left[copied..]);
    right.extend(&pairs.right[copied..]);
    (left, right)
}

/// Has the left side's morsels. No morsel may wait for another, so the unmatched right rows come at the end of
/// whichever finishes last.
struct JoinStream {
    left: Box<dyn Stream>,
    prober: Prober,
    unfinished_morsels: Option<Arc<AtomicUsize>>,
    phase: Phase,
}

enum Phase {
    Probing,
    UnmatchedRight(MarkedRows),
    Ended,
}

impl JoinStream {
    /// `None` once the morsel has no more left rows.
    fn probe(&mut self, mut wanted: usize) -> Result<Option<Batch>> {
        while matches!(self.phase, Phase::Probing) {
            if self.prober.is_done() {
                let Some(batch) = self.left.next(wanted)? else { break };
                self.prober.begin(batch)?;
            }
            let batch = self.prober.step(wanted)?;
            if batch.rows > 0 {
                return Ok(Some(batch));
            } else if !self.prober.shape.is_volatile {
                wanted = wanted.saturating_mul(2);
            }
        }
        if matches!(self.phase, Phase::Probing) {
            let is_last =
                self.unfinished_morsels.as_ref().is_some_and(|count| count.fetch_sub(1, AcqRel) == 1);
            let Prober { shape, marks, context, .. } = &self.prober;
            self.phase = marks.clone().filter(|_| is_last).map_or(Phase::Ended, |marks| {
                Phase::UnmatchedRight(MarkedRows::new(shape.clone(), marks, context).whole())
            });
        }
        Ok(None)
    }
}

impl Stream for JoinStream {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        let Some(mut batch) = self.probe(wanted)? else {
            return if let Phase::UnmatchedRight(rows) = &mut self.phase {
                rows.next(wanted)
            } else {
                Ok(None)
            };
        };
        for _ in 1..if wanted == ANY_ROWS { MAX_COMBINED_BATCHES } else { 0 } {
            if batch.rows >= self.prober.max_pairs / 4 {
                break;
            }
            batch.append(&self.probe(wanted)?.unwrap_or_default());
        }
        Ok(Some(batch))
    }

    fn morsels(&self) -> usize {
        self.left.morsels()
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        self.phase = Phase::Probing;
        self.left.start(morsel)
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        let (left, unfinished_morsels) = (self.left.fork()?, self.unfinished_morsels.clone());
        Some(Box::new(Self { left, prober: self.prober.fork(), unfinished_morsels, phase: Phase::Probing }))
    }
}
