//! GROUP BY, and the rule that what is left outside aggregates must be grouped.

use std::collections::{BTreeSet, HashMap};

use stampede_base::sqlstate::{
    GROUPING_ERROR, PROGRAM_LIMIT_EXCEEDED, STATEMENT_TOO_COMPLEX, UNDEFINED_FUNCTION,
};
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Constraint, IndexKey};
use stampede_plan::{Aggregate, ColumnId, ColumnSet, Expr, ExprOp, GroupingSets, Subscript, Then};
use stampede_syntax::ast::{self, GroupItem};
use stampede_types::Type;

use crate::binder::{Binder, id_of};
use crate::clause::Clause;
use crate::range::Field;

const MAX_GROUPING_SETS: usize = 4096;
const MAX_CUBE_ELEMENTS: usize = 12;

/// Positions among the keys.
type Set = BTreeSet<usize>;

pub(super) struct Grouping {
    pub keys: Vec<Expr>,
    /// For each key that names an output equal to an earlier output, its position. It is a key in its own right.
    twins: Vec<Option<usize>>,
    sets: Vec<Set>,
}

impl Grouping {
    fn position_of(&mut self, key: Expr, twin: Option<usize>) -> usize {
        let known = self.keys.iter().zip(&self.twins).position(|known| known == (&key, &twin));
        known.unwrap_or_else(|| {
            self.keys.push(key);
            self.twins.push(twin);
            self.keys.len() - 1
        })
    }
}

impl Binder<'_> {
    pub(super) fn group_by(&mut self, select: &ast::Select, targets: &mut [Field]) -> Result<Grouping> {
        let mut grouping = Grouping { keys: Vec::new(), twins: Vec::new(), sets: vec![Set::new()] };
        for item in &select.group_by {
            let choices = self.group_item(item, &mut grouping, targets)?;
            check_set_count(grouping.sets.len() * choices.len())?;
            grouping.sets =
                grouping.sets.iter().flat_map(|set| choices.iter().map(move |more| set | more)).collect();
        }
        if select.group_distinct {
            let mut seen = BTreeSet::new();
            grouping.sets.retain(|set| seen.insert(set.clone()));
        }
        Ok(grouping)
    }

    fn group_item(
        &mut self,
        item: &GroupItem,
        grouping: &mut Grouping,
        targets: &mut [Field],
    ) -> Result<Vec<Set>> {
        let mut set_of = |exprs: &[ast::Expr]| {
            let positions = exprs.iter().map(|expr| {
                let (key, target) = self.group_key(expr, targets)?;
                let twin = target.filter(|&position| targets[..position].iter().any(|it| it.value == key));
                Ok(grouping.position_of(key, twin))
            });
            positions.collect::<Result<Set>>()
        };
        match item {
            GroupItem::Expr(expr) => Ok(vec![set_of(std::slice::from_ref(expr))?]),
            GroupItem::Set(exprs) => Ok(vec![set_of(exprs)?]),
            GroupItem::Rollup(elements) => {
                check_set_count(elements.len() + 1)?;
                let elements = elements.iter().map(|exprs| set_of(exprs)).collect::<Result<Vec<_>>>()?;
                Ok((0..=elements.len())
                    .rev()
                    .map(|kept| elements[..kept].iter().flatten().copied().collect())
                    .collect())
            }
            GroupItem::Cube(elements) if elements.len() > MAX_CUBE_ELEMENTS => Err(Error::new(
                PROGRAM_LIMIT_EXCEEDED,
                format!("CUBE is limited to {MAX_CUBE_ELEMENTS} elements"),
            )),
            GroupItem::Cube(elements) => elements.iter().try_fold(vec![Set::new()], |sets, exprs| {
                let more = set_of(exprs)?;
                Ok(sets.into_iter().flat_map(|set| [&set | &more, set]).collect())
            }),
            GroupItem::GroupingSets(items) => items.iter().try_fold(Vec::new(), |mut sets, item| {
                sets.extend(self.group_item(item, grouping, targets)?);
                check_set_count(sets.len()).map(|()| sets)
            }),
        }
    }

    /// Unlike in ORDER BY, a bare name means an input column before it means an output.
    fn group_key(&mut self, expr: &ast::Expr, targets: &mut [Field]) -> Result<(Expr, Option<usize>)> {
        let names_input = match &expr.kind {
            ast::ExprKind::Column(names) if names.len() == 1 => {
                self.level().find_column(&names[0])?.is_some()
            }
            _ => false,
        };
        let targets = if names_input { &mut [] } else { targets };
        let (key, target) = self.key(Clause::GroupBy, "GROUP BY", expr, targets)?;
        let calls = &self.level().calls;
        if calls.has_aggregate_in(&key) {
            return Err(
                Error::new(GROUPING_ERROR, "aggregate functions are not allowed in GROUP BY").at(expr.offset)
            );
        } else if calls.has_window_in(&key) {
            let code = stampede_base::sqlstate::WINDOWING_ERROR;
            return Err(Error::new(code, "window functions are not allowed in GROUP BY").at(expr.offset));
        }
        Ok((key, target))
    }

    /// Makes `exprs`, which read `input`, read the grouped rows instead. The outputs come first among them.
    pub(super) fn aggregate(
        &mut self,
        grouping: Grouping,
        input: &ColumnSet,
        mut exprs: Vec<&mut Expr>,
    ) -> Result<Aggregate> {
        let Grouping { keys, twins, sets } = grouping;
        self.refuse_hypothetical_keys(&keys, &sets)?;
        let always_grouped =
            keys.iter().enumerate().filter(|(position, _)| sets.iter().all(|set| set.contains(position)));
        let dependents =
            self.dependent_columns(&always_grouped.filter_map(|(_, key)| key.as_column()).collect());
        let set_number = self.columns.add_computed(Type::INT4);
        let groupings = std::mem::take(&mut self.level().calls.groupings);
        let groupings =
            groupings.into_iter().map(|(id, args)| Ok((id, grouping_bits(&args, &keys, &sets, set_number)?)));
        let groupings = groupings.collect::<Result<Vec<_>>>()?;
        let written_keys = keys.len();
        let mut keys = keys.into_iter().map(|key| self.keyed(key)).collect::<Result<Vec<_>>>()?;
        for (position, (id, key)) in twins.iter().zip(&keys).filter_map(|(twin, key)| twin.zip(Some(key))) {
            *exprs[position] = Expr::column(*id, key.ty);
        }

        // The direct argument of an ordered-set aggregate must have one value for each group.
        let ordered_sets =
            self.level().calls.aggregates.iter().filter(|call| call.routine.function.is_ordered_set());
        let mut direct_args: Vec<_> =
            ordered_sets.flat_map(|call| call.args.iter().rev().skip(1)).cloned().collect();
        let mut failure = None;
        for expr in direct_args.iter_mut().chain(exprs) {
            expr.rewrite(&mut |expr| {
                let column = expr.as_column();
                if column.is_some_and(|id| input.contains(&id)) && keys.iter().all(|(_, key)| key != expr) {
                    match self.implied_key(expr, &dependents) {
                        Ok(key) => keys.push(key),
                        Err(error) => failure = failure.take().or(Some(error)),
                    }
                }
                // A constant is the same in every group, unless a grouping set turns it into NULL.
                let is_replaced =
                    |key: &Expr| key == expr && (sets.len() > 1 || expr.as_constant().is_none());
                if let Some(&(id, _)) = keys.iter().find(|(_, key)| is_replaced(key)) {
                    *expr = Expr::column(id, expr.ty);
                } else if let Some((_, bits)) = groupings.iter().find(|&&(id, _)| Some(id) == column) {
                    *expr = bits.clone();
                } else {
                    return Then::Descend;
                }
                Then::Skip
            });
        }
        failure.map_or(Ok(()), Err)?;
        let with_dependents = |set: &Set| set.iter().copied().chain(written_keys..keys.len()).collect();
        let sets = (sets.len() > 1)
            .then(|| GroupingSets { sets: sets.iter().map(with_dependents).collect(), set_number });
        Ok(Aggregate { sets, ..Aggregate::new(keys, std::mem::take(&mut self.level().calls.aggregates)) })
    }

    /// A hypothetical row is compared with each input row, so it cannot see a grouping set turn a key into NULL.
    fn refuse_hypothetical_keys(&mut self, keys: &[Expr], sets: &[Set]) -> Result<()> {
        let read: ColumnSet = self.level().calls.hypothetical_rows.iter().flat_map(Expr::columns).collect();
        let mut nulled = keys.iter().enumerate().filter(|(at, _)| !sets.iter().all(|set| set.contains(at)));
        if nulled.any(|(_, key)| !key.columns().is_disjoint(&read)) {
            return Err(Error::unsupported(
                "a hypothetical row with a key that some grouping set leaves out",
            ));
        }
        Ok(())
    }

    /// A key, and the column that holds it in the grouped rows.
    pub(super) fn keyed(&mut self, key: Expr) -> Result<(ColumnId, Expr)> {
        check_equality(key.ty)?;
        self.with_column(key)
    }

    /// Makes a key of each field, and has the field read the grouped rows.
    pub(super) fn keyed_fields(&mut self, fields: &mut [Field]) -> Result<Vec<(ColumnId, Expr)>> {
        let keys = fields.iter().map(|field| self.keyed(field.value.clone())).collect::<Result<Vec<_>>>()?;
        fields.iter_mut().zip(&keys).for_each(|(field, (id, key))| field.value = Expr::column(*id, key.ty));
        Ok(keys)
    }

    /// A key for a column that is not in GROUP BY, if a primary key there decides it.
    fn implied_key(
        &mut self,
        column: &Expr,
        dependents: &HashMap<ColumnId, Oid>,
    ) -> Result<(ColumnId, Expr)> {
        let id = id_of(column);
        let Some(&primary_key) = dependents.get(&id) else { return Err(self.ungrouped(id)) };
        self.note_used(primary_key);
        self.with_column(column.clone())
    }

    fn with_column(&mut self, key: Expr) -> Result<(ColumnId, Expr)> {
        Ok((id_of(&self.computed_column(key.ty, [&key])?), key))
    }

    /// The columns of the tables whose whole primary key is among `grouped`, each with that key's index.
    fn dependent_columns(&mut self, grouped: &ColumnSet) -> HashMap<ColumnId, Oid> {
        let tables =
            self.level().ranges.iter().filter_map(|range| range.table.as_ref()).filter_map(|table| {
                let is_grouped = |key: &IndexKey| {
                    key.column().is_some_and(|position| grouped.contains(&table.columns[position]))
                };
                let mut indexes = table.indexes.iter().map(|bound| &bound.index);
                let key = indexes.find(|index| {
                    index.constraint == Some(Constraint::PrimaryKey)
                        && !index.deferral.is_deferrable()
                        && index.keys.iter().all(is_grouped)
                })?;
                Some(table.all_columns().map(|column| (column, key.oid)))
            });
        tables.flatten().collect()
    }

    fn ungrouped(&mut self, column: ColumnId) -> Error {
        let offset = self.mentions.get(&column).map_or(0, |&(_, offset)| offset);
        let name = self.level().ranges.iter().find_map(|range| {
            let field = range.fields.iter().find(|field| field.value.as_column() == Some(column))?;
            Some(format!("{}.{}", range.alias.as_deref().unwrap_or("unnamed_subquery"), field.name))
        });
        let name = name.unwrap_or_else(|| "ctid".into());
        let message = format!(
            "column \"{name}\" must appear in the GROUP BY clause or be used in an aggregate function"
        );
        Error::new(GROUPING_ERROR, message).at(offset)
    }
}

fn check_set_count(count: usize) -> Result<()> {
    if count <= MAX_GROUPING_SETS {
        return Ok(());
    }
    Err(Error::new(
        STATEMENT_TOO_COMPLEX,
        format!("too many grouping sets present (maximum {MAX_GROUPING_SETS})"),
    ))
}

/// The value of `GROUPING(args)`, looked up by the row's set.
fn grouping_bits(args: &[Expr], keys: &[Expr], sets: &[Set], set_number: ColumnId) -> Result<Expr> {
    let positions: Option<Vec<usize>> =
        args.iter().map(|arg| keys.iter().position(|key| key == arg)).collect();
    let positions = positions.ok_or_else(|| {
        Error::new(
            GROUPING_ERROR,
            "arguments to GROUPING must be grouping expressions of the associated query level",
        )
    })?;

    let bits = |set: &Set| {
        Expr::integer(
            positions.iter().fold(0, |bits, position| bits << 1 | i32::from(!set.contains(position))),
        )
    };
    if let [set] = sets {
        return Ok(bits(set));
    }
    let table = Expr::new(ExprOp::Array, sets.iter().map(bits).collect::<Vec<_>>(), Type::INT4.array());
    Ok(Expr::new(
        ExprOp::Subscript(vec![Subscript::Element]),
        [table, Expr::column(set_number, Type::INT4)],
        Type::INT4,
    ))
}

/// For values that are grouped, or told apart.
pub(super) fn check_equality(ty: Type) -> Result<()> {
    if !ty.has_equality() {
        let message = format!("could not identify an equality operator for type {ty}");
        return Err(Error::new(UNDEFINED_FUNCTION, message));
    }
    ty.fields().iter().flat_map(|fields| &**fields).try_for_each(|field| check_equality(field.ty))
}
