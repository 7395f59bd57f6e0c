//! JOIN.

use stampede_base::sqlstate::{
    AMBIGUOUS_COLUMN, DUPLICATE_COLUMN, INVALID_COLUMN_REFERENCE, UNDEFINED_COLUMN,
};
use stampede_base::{Error, Result};
use stampede_plan::{ColumnSet, Expr, ExprOp, Join, JoinKind, JoinMethod, Node, Operator};
use stampede_syntax::ast::{self, JoinCondition, Locking};
use stampede_types::Type;

use super::{Source, lock};
use crate::binder::Binder;
use crate::clause::Clause;
use crate::expr::Term;
use crate::range::{Field, Range};

impl Source {
    pub fn join(self, kind: JoinKind, right: Self, conditions: Vec<Expr>) -> Self {
        let mut passed = Vec::new();
        if matches!(kind, JoinKind::Inner | JoinKind::Left) {
            passed.extend(self.conditions);
        }
        if matches!(kind, JoinKind::Inner | JoinKind::Right) {
            passed.extend(right.conditions);
        }
        if kind == JoinKind::Inner {
            passed.extend_from_slice(&conditions);
        }
        let join = Join { kind, method: JoinMethod::NestedLoop, conditions };
        let locks = [self.locks, right.locks].concat();
        Self { node: Node::new(Operator::Join(join), [self.node, right.node]), conditions: passed, locks }
    }
}

impl Binder<'_> {
    pub(super) fn join(&mut self, join: &ast::Join, locking: &[Locking]) -> Result<Source> {
        let kind = match join.kind {
            ast::JoinKind::Inner => JoinKind::Inner,
            ast::JoinKind::Left => JoinKind::Left,
            ast::JoinKind::Right => JoinKind::Right,
            ast::JoinKind::Full => JoinKind::Full,
        };
        let first = self.level().ranges.len();
        let first_rival = self.level().first_rival;
        if join.alias.is_some() {
            self.level().first_rival = first;
        }
        let keeps_left = matches!(kind, JoinKind::Left | JoinKind::Full);
        let keeps_right = matches!(kind, JoinKind::Right | JoinKind::Full);
        let (left, mut left_fields) = self.join_side(&join.left, locking)?;
        let middle = self.level().ranges.len();
        let (right, mut right_fields) = self.join_side(&join.right, locking)?;
        if keeps_right && !right.node.outer_columns().is_disjoint(&left.node.offered_columns()) {
            return Err(Error::new(INVALID_COLUMN_REFERENCE, "invalid reference to FROM-clause entry")
                .detail("The combining JOIN type must be INNER or LEFT for a LATERAL reference."));
        }
        if keeps_right && !left.locks.is_empty() || keeps_left && !right.locks.is_empty() {
            lock::refuse(locking, lock::NOT_ON_NULLABLE_SIDE)?;
        }

        let (conditions, merged) = match &join.condition {
            JoinCondition::Cross => Default::default(),
            JoinCondition::On(condition) => {
                let bind =
                    |binder: &mut Self| binder.condition_in(Clause::JoinCondition, condition, "JOIN/ON");
                (self.hiding_ranges(first, bind)?.into_conjuncts(), Vec::new())
            }
            JoinCondition::Using { columns, .. } => {
                let names = columns.iter().map(|column| column.name.clone()).collect();
                self.using(kind, names, &mut left_fields, &mut right_fields)?
            }
            JoinCondition::Natural => {
                let names = left_fields.iter().map(|field| field.name.clone());
                let names =
                    names.filter(|name| right_fields.iter().any(|field| field.name == *name)).collect();
                self.using(kind, names, &mut left_fields, &mut right_fields)?
            }
        };

        let end = self.level().ranges.len();
        let left = if keeps_right { self.padded(left, first..middle) } else { left };
        let right = if keeps_left { self.padded(right, middle..end) } else { right };
        let fields = merged.iter().cloned().chain(left_fields).chain(right_fields).collect();
        self.hide_inside(join, first, merged)?;
        self.level().first_rival = first_rival;
        let range = join_range(join.alias.as_ref().map(|alias| &alias.name), fields);
        self.level().add(range.renamed(join.alias.as_ref().map_or(&[], |alias| &alias.columns))?)?;
        Ok(left.join(kind, right, conditions))
    }

    /// Leaves, of the ranges from `first` on, what can still be named outside their join.
    fn hide_inside(&mut self, join: &ast::Join, first: usize, merged: Vec<Field>) -> Result<()> {
        let level = self.level();
        if let JoinCondition::Using { alias: Some(alias), .. } = &join.condition {
            level.add(join_range(Some(alias), merged))?;
        }
        for range in &mut level.ranges[first..] {
            range.offers_columns = false;
            if join.alias.is_some() {
                range.alias = None;
            }
        }
        // The ranges of the joins inside this one can no longer be reached.
        let inner = level.ranges.split_off(first);
        level.ranges.extend(inner.into_iter().filter(|range| range.alias.is_some() || range.table.is_some()));
        Ok(())
    }

    /// Notes that an outer join may put NULLs in place of `side`, whose ranges are at `positions`.
    fn padded(&mut self, side: Source, positions: std::ops::Range<usize>) -> Source {
        let (presence, mut is_needed) = (self.columns.add_computed(Type::BOOL), false);
        let level = self.level();
        for range in &mut level.ranges[positions] {
            range.is_nullable = true;
            if range.alias.is_some() && range.witness().is_none() {
                (range.presence, is_needed) = (Some(presence), true);
            }
        }
        if !is_needed {
            return side;
        }
        level.presences.push(presence);
        Source { node: side.node.compute(vec![(presence, Expr::boolean(true))]), ..side }
    }

    /// Takes out the presence columns that no whole row came to read, as they would keep joins from being reordered.
    pub(super) fn drop_unread_presences(&mut self, root: &mut Node) {
        let presences = std::mem::take(&mut self.level().presences);
        let mut unread: ColumnSet =
            presences.into_iter().filter(|id| !self.mentions.contains_key(id)).collect();
        let mut pending = vec![root];
        while let Some(node) = pending.pop().filter(|_| !unread.is_empty()) {
            if matches!(&node.op, Operator::Compute(values) if values.iter().any(|(id, _)| unread.remove(id)))
            {
                *node = node.inputs.remove(0);
            }
            pending.extend(&mut node.inputs);
        }
    }

    fn join_side(&mut self, item: &ast::FromItem, locking: &[Locking]) -> Result<(Source, Vec<Field>)> {
        let source = self.item(item, locking)?;
        Ok((source, self.level().ranges.last().map(|range| range.fields.clone()).unwrap_or_default()))
    }

    /// Takes the named fields out of both sides, and returns their equalities and the fields that replace them.
    fn using(
        &mut self,
        kind: JoinKind,
        names: Vec<String>,
        left: &mut Vec<Field>,
        right: &mut Vec<Field>,
    ) -> Result<(Vec<Expr>, Vec<Field>)> {
        let (mut conditions, mut merged) = (Vec::new(), Vec::<Field>::new());
        for name in names {
            if merged.iter().any(|field| field.name == name) {
                return Err(Error::new(
                    DUPLICATE_COLUMN,
                    format!("column name \"{name}\" appears more than once in USING clause"),
                ));
            }
            let sides = [take_field(left, &name, "left")?, take_field(right, &name, "right")?];
            sides.iter().for_each(|field| self.note_read(field));
            let [left, right] = sides.map(|field| Term::new(field.value, field.offset));
            let (mut values, ty) = self.unify("JOIN/USING", vec![left.clone(), right.clone()])?;
            conditions.push(self.binary("=", left, right)?);
            let value = match kind {
                JoinKind::Full => Expr::new(ExprOp::Coalesce, values, ty),
                _ => values.swap_remove(usize::from(kind == JoinKind::Right)),
            };
            merged.push(Field::new(name, value));
        }
        Ok((conditions, merged))
    }
}

fn join_range(alias: Option<&ast::Ident>, fields: Vec<Field>) -> Range {
    Range { unlockable: Some("a join"), ..Range::new(alias.map(|alias| alias.name.clone()), fields) }
}

fn take_field(fields: &mut Vec<Field>, name: &str, side: &str) -> Result<Field> {
    let mut taken = fields.extract_if(.., |field| field.name == name);
    match (taken.next(), taken.next()) {
        (Some(field), None) => Ok(field),
        (None, _) => Err(Error::new(
            UNDEFINED_COLUMN,
            format!("column \"{name}\" specified in USING clause does not exist in {side} table"),
        )),
        _ => Err(Error::new(
            AMBIGUOUS_COLUMN,
            format!("common column name \"{name}\" appears more than once in {side} table"),
        )),
    }
}
