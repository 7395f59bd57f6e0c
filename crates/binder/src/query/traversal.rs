//! SEARCH and CYCLE: columns that record how a recursion came to each row.
//!
//! The seed starts each column, and the step continues it from the row of the round before.

use stampede_base::sqlstate::{DUPLICATE_COLUMN, SYNTAX_ERROR};
use stampede_base::{Error, Result};
use stampede_plan::{CteId, Expr, ExprOp, Node, Operator};
use stampede_syntax::ast;
use stampede_types::Type;

use crate::binder::{Binder, Relation};
use crate::expr::Term;
use crate::range::Field;

/// How many columns the clauses add.
pub(super) fn added_columns(table: &ast::CommonTable) -> usize {
    usize::from(table.search.is_some()) + 2 * usize::from(table.cycle.is_some())
}

impl Binder<'_> {
    pub(super) fn start_traversal(
        &mut self,
        table: &ast::CommonTable,
        mut seed: Relation,
    ) -> Result<Relation> {
        check_names(table, &seed.fields)?;
        let added = self.traversal_fields(table, &seed.fields, &seed.fields, None)?;
        seed.fields.extend(added);
        self.settle(seed)
    }

    /// `seed` has the query's fields, the added ones too.
    pub(super) fn continue_traversal(
        &mut self,
        table: &ast::CommonTable,
        (round, seed): (CteId, &[Field]),
        step: Relation,
    ) -> Result<Relation> {
        let own = &seed[..seed.len() - added_columns(table)];
        if own.len() == seed.len() || own.len() != step.fields.len() {
            return Ok(step);
        }
        let Relation { mut node, fields } = step;
        let earlier = self.last_round(&node, round, own.len()).ok_or_else(|| {
            let name = &table.name.name;
            Error::unsupported(format!(
                "SEARCH or CYCLE where the reference to \"{name}\" is below a grouping or a UNION"
            ))
        })?;
        let typed = fields.into_iter().zip(own).map(|(field, first)| match field.value.ty {
            Type::UNKNOWN => Ok(Field {
                value: self.coerce(Term::new(field.value, field.offset), first.value.ty)?,
                ..field
            }),
            _ => Ok(field),
        });
        let typed = typed.collect::<Result<_>>()?;
        if let Some(cycle) = &table.cycle {
            let ([closes, _], mark) = (self.marks(cycle)?, earlier[earlier.len() - 2].clone());
            node = node.filter(vec![self.binary("<>", Term::new(mark, 0), Term::new(closes, 0))?]);
        }
        let mut step = self.settle(Relation { node, fields: typed })?;
        let added = self.traversal_fields(table, own, &step.fields, Some(&earlier))?;
        step.fields.extend(added);
        Ok(step)
    }

    /// The added columns of the round before, if `step` still offers them.
    fn last_round(&self, step: &Node, round: CteId, own_columns: usize) -> Option<Vec<Expr>> {
        let mut added = [].as_slice();
        step.walk(&mut |node| match &node.op {
            Operator::CteScan { id, columns, .. } if *id == round => added = &columns[own_columns..],
            _ => {}
        });
        let is_offered = step.offered_columns().contains(added.first()?);
        is_offered.then(|| added.iter().map(|&id| Expr::column(id, self.columns[id].ty)).collect())
    }

    /// The added fields of a row that has `values` under `names`. It came from one whose added values are `earlier`.
    fn traversal_fields(
        &mut self,
        table: &ast::CommonTable,
        names: &[Field],
        values: &[Field],
        earlier: Option<&[Expr]>,
    ) -> Result<Vec<Field>> {
        let picked = |columns: &[ast::Ident]| -> Vec<Expr> {
            let positions =
                columns.iter().filter_map(|it| names.iter().position(|field| field.name == it.name));
            positions.map(|position| values[position].value.clone()).collect()
        };
        let row = |fields: Vec<Expr>| Expr::new(ExprOp::Row, fields, Type::RECORD);
        let mut added = Vec::new();
        if let Some(search) = &table.search {
            let (mut keys, earlier) = (picked(&search.columns), earlier.and_then(<[_]>::first));
            let sequence = if search.is_breadth_first {
                keys.insert(0, self.depth(earlier)?);
                row(keys)
            } else {
                self.path(earlier, row(keys))?
            };
            added.push(Field::new(&search.sequence.name, sequence));
        }
        if let Some(cycle) = &table.cycle {
            let (keys, path) = (row(picked(&cycle.columns)), earlier.and_then(<[_]>::last));
            let [closes, mut mark] = self.marks(cycle)?;
            if let Some(path) = path {
                let (keys, path, ty) = (Term::new(keys.clone(), 0), Term::new(path.clone(), 0), mark.ty);
                let was_met = self.quantified("=", ast::Quantifier::Any, keys, path)?;
                mark = Expr::new(ExprOp::Case, [was_met, closes, mark], ty);
            }
            added.extend([
                Field::new(&cycle.mark.name, mark),
                Field::new(&cycle.path.name, self.path(path, keys)?),
            ]);
        }
        Ok(added)
    }

    fn depth(&mut self, earlier: Option<&Expr>) -> Result<Expr> {
        let Some(sequence) = earlier else { return Ok(Expr::bigint(0)) };
        let depth = Expr::new(ExprOp::Field(0), [sequence.clone()], Type::INT8);
        self.binary("+", Term::new(depth, 0), Term::new(Expr::bigint(1), 0))
    }

    fn path(&mut self, earlier: Option<&Expr>, row: Expr) -> Result<Expr> {
        let last = Expr::new(ExprOp::Array, [row], Type::RECORD.array());
        let Some(path) = earlier else { return Ok(last) };
        self.binary("||", Term::new(path.clone(), 0), Term::new(last, 0))
    }

    fn marks(&mut self, cycle: &ast::Cycle) -> Result<[Expr; 2]> {
        let Some(written) = &cycle.values else { return Ok([true, false].map(Expr::boolean)) };
        let terms = self.exprs(written)?;
        let (mut values, _) = self.unify("CYCLE", terms)?;
        Ok([values.remove(0), values.remove(0)])
    }
}

fn check_names(table: &ast::CommonTable, fields: &[Field]) -> Result<()> {
    let is_column = |name: &ast::Ident| fields.iter().any(|field| field.name == name.name);
    let refuse = |code, message: String, name: &ast::Ident| Err(Error::new(code, message).at(name.offset));
    let (search, cycle) = (table.search.as_deref(), table.cycle.as_deref());
    let lists =
        search.map(|it| ("search", &it.columns)).into_iter().chain(cycle.map(|it| ("cycle", &it.columns)));
    for (clause, columns) in lists {
        for (position, column @ ast::Ident { name, .. }) in columns.iter().enumerate() {
            if !is_column(column) {
                return refuse(
                    SYNTAX_ERROR,
                    format!("{clause} column \"{name}\" not in WITH query column list"),
                    column,
                );
            } else if columns[..position].iter().any(|earlier| earlier.name == *name) {
                return refuse(
                    DUPLICATE_COLUMN,
                    format!("{clause} column \"{name}\" specified more than once"),
                    column,
                );
            }
        }
    }
    let of_cycle = cycle.into_iter().flat_map(|it| [("cycle mark", &it.mark), ("cycle path", &it.path)]);
    let added: Vec<_> =
        search.map(|it| ("search sequence", &it.sequence)).into_iter().chain(of_cycle).collect();
    for (position, &(role, column @ ast::Ident { name, .. })) in added.iter().enumerate() {
        if is_column(column) {
            let message = format!("{role} column name \"{name}\" already used in WITH query column list");
            return refuse(SYNTAX_ERROR, message, column);
        } else if let Some((other, _)) = added[..position].iter().find(|(_, earlier)| earlier.name == *name) {
            return refuse(
                SYNTAX_ERROR,
                format!("{other} column name and {role} column name are the same"),
                column,
            );
        }
    }
    Ok(())
}
