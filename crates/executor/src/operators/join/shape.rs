//! What a join does with pairs of rows, whichever method finds them.

use std::sync::Arc;

use stampede_base::Result;
use stampede_eval::Predicate;
use stampede_plan::{ColumnId, Expr, JoinKind, Node};
use stampede_vector::{Batch, Layout, Nulls, Vector};

use crate::compile::{Compiler, positions};
use crate::measure::Meter;

pub(super) struct Shape {
    pub kind: JoinKind,
    pub conditions: Predicate,
    /// What the conditions read.
    pub tested: Picks,
    pub outputs: Picks,
    /// Whether it shows if more pairs are tried than are wanted.
    pub is_volatile: bool,
    pub meter: Meter,
}

impl Shape {
    /// `sides` has the columns of the left batches and of the right ones.
    pub fn compile(
        compiler: &mut Compiler<'_>,
        node: &Node,
        (kind, conditions): (JoinKind, &[Expr]),
        sides: [&[ColumnId]; 2],
        wanted: &[ColumnId],
    ) -> Result<Arc<Self>> {
        let mut tested: Vec<_> = conditions.iter().flat_map(Expr::columns).collect();
        tested.retain(|column| sides.iter().any(|side| side.contains(column)));
        tested.sort_unstable();
        tested.dedup();
        Ok(Arc::new(Self {
            kind,
            conditions: Predicate::compile(conditions, &tested, compiler)?,
            tested: Picks::new(compiler, &tested, sides)?,
            outputs: Picks::new(compiler, wanted, sides)?,
            is_volatile: conditions.iter().any(Expr::is_volatile),
            meter: compiler.meter(node),
        }))
    }

    pub fn keeps_unmatched_left(&self) -> bool {
        matches!(self.kind, JoinKind::Left | JoinKind::Full | JoinKind::Anti)
    }

    pub fn keeps_unmatched_right(&self) -> bool {
        matches!(self.kind, JoinKind::Right | JoinKind::Full | JoinKind::RightAnti)
    }

    pub fn marks_right(&self) -> bool {
        self.keeps_unmatched_right() || self.kind == JoinKind::RightSemi
    }
}

/// Some columns, each from one side or the other.
pub(super) struct Picks(Vec<Pick>);

struct Pick {
    is_left: bool,
    position: usize,
    layout: Layout,
}

/// Stands for the right row of a left row that has none.
pub(super) const NO_ROW: u32 = u32::MAX;

impl Picks {
    fn new(compiler: &Compiler<'_>, columns: &[ColumnId], [left, right]: [&[ColumnId]; 2]) -> Result<Self> {
        let found = positions(columns.iter().copied(), &[left, right].concat())?;
        let pick = |(position, &column): (usize, _)| Pick {
            is_left: position < left.len(),
            position: position.checked_sub(left.len()).unwrap_or(position),
            layout: compiler.type_of(column).layout(),
        };
        Ok(Self(found.into_iter().zip(columns).map(pick).collect()))
    }

    pub fn of_pairs(&self, left: (&Batch, &[u32]), right: (&Batch, &[u32])) -> Batch {
        self.gather(Some(left), right.1.len(), |pick| right.0.columns[pick.position].take(right.1))
    }

    /// As [`Picks::of_pairs`], where right rows may be [`NO_ROW`].
    pub fn of_outer_pairs(&self, left: (&Batch, &[u32]), (block, rows): (&Batch, &mut [u32])) -> Batch {
        let Some(&stand_in) = rows.iter().find(|&&row| row != NO_ROW) else {
            return self.of_left(left.0, left.1);
        };
        let absent: Nulls = (0..rows.len()).filter(|&position| rows[position] == NO_ROW).collect();
        absent.rows().for_each(|position| rows[position] = stand_in);
        self.gather(Some(left), rows.len(), |pick| {
            let mut column = block.columns[pick.position].take(rows);
            column.nulls.union(&absent);
            column
        })
    }

    /// With NULL for the right columns.
    pub fn of_left(&self, batch: &Batch, rows: &[u32]) -> Batch {
        self.gather(Some((batch, rows)), rows.len(), |pick| Vector::repeat(pick.layout, None, rows.len()))
    }

    /// With NULL for the left columns.
    pub fn of_right(&self, block: &Batch, rows: &[u32]) -> Batch {
        self.gather(None, rows.len(), |pick| block.columns[pick.position].take(rows))
    }

    /// Left columns are passed on as they are when each left row is there once.
    fn gather(&self, left: Option<(&Batch, &[u32])>, rows: usize, right: impl Fn(&Pick) -> Vector) -> Batch {
        let is_whole = left.is_some_and(|(batch, chosen)| {
            batch.rows == rows && (0..).zip(chosen).fold(true, |same, (row, &it)| same & (row == it))
        });
        let column = |pick: &Pick| match left {
            _ if !pick.is_left => Arc::new(right(pick)),
            Some((batch, _)) if is_whole => batch.columns[pick.position].clone(),
            Some((batch, chosen)) => Arc::new(batch.columns[pick.position].take(chosen)),
            None => Arc::new(Vector::repeat(pick.layout, None, rows)),
        };
        Batch { columns: self.0.iter().map(column).collect(), rows }
    }
}
