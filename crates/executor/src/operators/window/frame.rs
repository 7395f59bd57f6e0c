//! Finds each row's frame. Both of its edges only ever move forwards.

use std::cmp::Ordering;
use std::ops::Range;

use stampede_base::sqlstate::{INVALID_PRECEDING_OR_FOLLOWING_SIZE, NULL_VALUE_NOT_ALLOWED};
use stampede_base::{Error, Result};
use stampede_eval::{Environment, Scalar};
use stampede_plan::{Frame, FrameBound, FrameExclusion, FrameUnit};
use stampede_types::{SortOrder, Type};

use super::distance::Distance;
use super::held::Inputs;
use super::outline::{Outline, Spot};
use crate::compile::Compiler;
use crate::context::Context;

/// A RANGE frame with an offset has its ordering key in this column of the inputs.
const KEY_COLUMN: usize = 0;

/// A frame clause, compiled.
pub(super) struct FrameSpec {
    unit: FrameUnit,
    bounds: [Bound; 2],
    key: Option<(Type, SortOrder)>,
    pub exclusion: FrameExclusion,
}

enum Bound {
    Unbounded,
    CurrentRow,
    Offset { value: Scalar, ty: Type, is_preceding: bool },
}

impl FrameSpec {
    /// `key` is the first that the window is ordered by.
    pub fn compile(
        compiler: &mut Compiler<'_>,
        frame: &Frame,
        key: Option<(Type, SortOrder)>,
    ) -> Result<Self> {
        let mut bound = |bound: &FrameBound| match bound {
            FrameBound::Unbounded => Ok(Bound::Unbounded),
            FrameBound::CurrentRow => Ok(Bound::CurrentRow),
            FrameBound::Preceding(offset) | FrameBound::Following(offset) => {
                let is_preceding = matches!(bound, FrameBound::Preceding(_));
                Scalar::compile(offset, compiler).map(|value| Bound::Offset {
                    value,
                    ty: offset.ty,
                    is_preceding,
                })
            }
        };
        let bounds = [bound(&frame.start)?, bound(&frame.end)?];
        let has_offset = bounds.iter().any(|bound| matches!(bound, Bound::Offset { .. }));
        let key = key.filter(|_| has_offset && frame.unit == FrameUnit::Range);
        Ok(Self { unit: frame.unit, bounds, key, exclusion: frame.exclusion })
    }

    pub fn reads_key(&self) -> bool {
        self.key.is_some()
    }

    pub fn needs_peers(&self) -> bool {
        let is_bounded = self.bounds.iter().any(|bound| !matches!(bound, Bound::Unbounded));
        (is_bounded && self.unit != FrameUnit::Rows)
            || matches!(self.exclusion, FrameExclusion::Group | FrameExclusion::Ties)
    }

    /// Whether each frame of a partition is the one before it, and perhaps more rows after those.
    pub fn only_grows(&self) -> bool {
        matches!(self.bounds[0], Bound::Unbounded) && self.exclusion == FrameExclusion::NoOthers
    }

    /// Computes the offsets.
    pub fn edges(&self, context: &Context) -> Result<Edges> {
        let [start, end] = &self.bounds;
        Ok(Edges { start: self.edge(start, "starting", context)?, end: self.edge(end, "ending", context)? })
    }

    fn edge(&self, bound: &Bound, side: &str, context: &Context) -> Result<Edge> {
        let steps =
            |steps| if self.unit == FrameUnit::Rows { Edge::Rows(steps) } else { Edge::Groups(steps) };
        let (value, ty, is_preceding) = match bound {
            Bound::Unbounded => return Ok(Edge::Unbounded),
            Bound::CurrentRow => return Ok(steps(0)),
            Bound::Offset { value, ty, is_preceding } => (value.evaluate(context)?, *ty, *is_preceding),
        };
        let refusal = |code, what| Error::new(code, format!("frame {side} offset must not be {what}"));
        let value = value.get(0).ok_or_else(|| refusal(NULL_VALUE_NOT_ALLOWED, "null"))?;
        if let Some(key) = self.key {
            let zone = &context.host().formats().time_zone;
            return Ok(Edge::Key(Distance::new(key, (ty, value), is_preceding, zone)));
        }
        match bytemuck::pod_read_unaligned::<i64>(value) {
            ..0 => Err(refusal(INVALID_PRECEDING_OR_FOLLOWING_SIZE, "negative")),
            count => Ok(steps(if is_preceding { -count } else { count } as isize)),
        }
    }
}

enum Edge {
    Unbounded,
    /// How far it is from the current row.
    Rows(isize),
    /// How far it is from the current row's peers.
    Groups(isize),
    Key(Distance),
}

pub(super) struct Edges {
    start: Edge,
    end: Edge,
}

/// The edges differ in whether the row, group or key that they name lies before them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Start,
    End,
}

impl Edges {
    /// Whether the frame of `row`, which is in the open partition, ends among the rows that have been read.
    pub fn has_ended(&self, row: usize, outline: &Outline, inputs: &Inputs) -> Result<bool> {
        Ok(match &self.end {
            Edge::Unbounded => false,
            Edge::Rows(steps) => row.saturating_add_signed(*steps) < outline.rows,
            Edge::Groups(steps) => outline.group_of(row).saturating_add_signed(*steps) < outline.groups() - 1,
            Edge::Key(distance) => distance
                .locate(inputs.get(KEY_COLUMN, outline.rows - 1), inputs.get(KEY_COLUMN, row))?
                .is_gt(),
        })
    }

    /// Moves `frame` from the row before `spot` to it. An empty frame starts where it ends.
    #[inline]
    pub fn advance(
        &self,
        frame: &mut Range<usize>,
        spot: &Spot,
        outline: &Outline,
        inputs: &Inputs,
    ) -> Result<()> {
        let Range { start: first, end: last } = spot.partition;
        frame.end = self.end.find(Side::End, frame.end.max(first)..last, spot, outline, inputs)?;
        frame.start =
            self.start.find(Side::Start, frame.start.max(first)..frame.end, spot, outline, inputs)?;
        Ok(())
    }
}

impl Edge {
    /// The first row after the edge, if that is `within` these rows, or else the nearest end of them.
    #[inline]
    fn find(
        &self,
        side: Side,
        within: Range<usize>,
        spot: &Spot,
        outline: &Outline,
        inputs: &Inputs,
    ) -> Result<usize> {
        let moved = |from: usize, steps| (from + usize::from(side == Side::End)).saturating_add_signed(steps);
        let row = match self {
            Self::Unbounded if side == Side::Start => within.start,
            Self::Unbounded => within.end,
            Self::Rows(steps) => moved(spot.row, *steps),
            Self::Groups(steps) => match moved(spot.group, *steps) {
                group if group <= spot.first_group => within.start,
                group => outline.group_start(group),
            },
            Self::Key(distance) => {
                let (current, mut row) = (inputs.get(KEY_COLUMN, spot.row), within.start);
                let first_after = if side == Side::Start { Ordering::Equal } else { Ordering::Greater };
                while row < within.end && distance.locate(inputs.get(KEY_COLUMN, row), current)? < first_after
                {
                    row += 1;
                }
                row
            }
        };
        Ok(row.clamp(within.start, within.end))
    }
}

/// The rows of a frame that its exclusion leaves: those before the gap, the current one, and those after the gap.
/// From one row to the next, each of the three moves forwards too.
pub(super) type Pieces = [Range<usize>; 3];

#[inline]
pub(super) fn pieces(frame: &Range<usize>, spot: &Spot, exclusion: FrameExclusion) -> Pieces {
    let inside = |rows: &Range<usize>| {
        rows.start.clamp(frame.start, frame.end)..rows.end.clamp(frame.start, frame.end)
    };
    let current = spot.row..spot.row + 1;
    let (gap, kept) = match exclusion {
        FrameExclusion::NoOthers => return [frame.clone(), 0..0, 0..0],
        FrameExclusion::CurrentRow => (inside(&current), 0..0),
        FrameExclusion::Group => (inside(&spot.peers), 0..0),
        FrameExclusion::Ties => (inside(&spot.peers), inside(&current)),
    };
    [frame.start..gap.start, kept, gap.end..frame.end]
}
