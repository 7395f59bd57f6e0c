//! WITH.

use std::collections::HashMap;

use stampede_base::sqlstate::*;
use stampede_base::{Error, Result, stack};
use stampede_plan::{Command, Cte, CteId, JoinKind, Node, Operator};
use stampede_syntax::ast::{self, QueryBody, SetOperator, Statement};
use stampede_types::Kind;

use super::group::check_equality;
use super::set_operation::{compares_sides, width_mismatch};
use super::traversal::added_columns;
use crate::binder::{Binder, Relation};
use crate::expr::Term;
use crate::range::Field;

/// A WITH query's name, as the queries after it and inside it see it.
pub(crate) struct CommonTable {
    name: String,
    id: CteId,
    /// Its columns, or why it cannot be read from here.
    fields: Result<Vec<Field>>,
    mentions: usize,
    /// Present while its own step is bound, which reads the last round: how many of the last columns `*` leaves out.
    round: Option<usize>,
}

impl Binder<'_> {
    /// Binds `body` in a new level that has the queries of `with`.
    pub fn with(
        &mut self,
        with: &Option<ast::With>,
        body: impl FnOnce(&mut Self) -> Result<Relation>,
    ) -> Result<Relation> {
        self.in_level(|binder| {
            let Some(with) = with else { return body(binder) };
            let definitions = binder.define_all(with)?;
            let Relation { node, fields } = body(binder)?;
            let tables = definitions.into_iter().zip(&binder.level().common_tables).rev();
            let needed = tables.filter(|((cte, _), table)| cte.writes || table.mentions > 0);
            let node =
                needed.fold(node, |body, ((cte, query), _)| Node::new(Operator::With(cte), [query, body]));
            Ok(Relation { node, fields })
        })
    }

    /// A scan of the WITH query `name`, if there is one.
    pub(super) fn common_table(
        &mut self,
        name: &ast::QualifiedName,
        alias: &str,
    ) -> Result<Option<Relation>> {
        let mut tables = self.levels.iter_mut().rev().flat_map(|level| level.common_tables.iter_mut());
        let Some(table) = tables.find(|table| name.qualifiers.is_empty() && table.name == name.name) else {
            return Ok(None);
        };
        table.mentions += 1;
        let (id, unstarred, fields) = (table.id, table.round.unwrap_or(0), table.fields.clone()?);
        let fields = self.copy_fields(&fields, Some(alias))?;
        self.unstarred.extend(fields.iter().rev().take(unstarred).map(Field::column));
        let scan = Operator::CteScan {
            id,
            name: name.name.clone(),
            columns: fields.iter().map(Field::column).collect(),
        };
        Ok(Some(Relation { node: Node::new(scan, []), fields }))
    }

    /// Fails if `node`, which is within `construct`, reads the last round of a recursive query.
    pub(super) fn refuse_rounds_in(&self, node: &Node, construct: &str) -> Result<()> {
        let tables = self.levels.iter().flat_map(|level| &level.common_tables);
        for table in tables.filter(|table| table.round.is_some()) {
            let mut is_read = false;
            node.walk(&mut |node| {
                is_read |= matches!(node.op, Operator::CteScan { id, .. } if id == table.id)
            });
            if is_read {
                return Err(misplaced(&table.name, &format!("within {construct}")));
            }
        }
        Ok(())
    }

    fn define_all(&mut self, with: &ast::With) -> Result<Vec<(Cte, Node)>> {
        let mut entries = Vec::<CommonTable>::new();
        let tables: Vec<_> = in_order_of_need(with)?.into_iter().map(|at| &with.tables[at]).collect();
        for ast::CommonTable { name, .. } in &tables {
            if entries.iter().any(|entry| entry.name == name.name) {
                let message = format!("WITH query name \"{}\" specified more than once", name.name);
                return Err(Error::new(DUPLICATE_ALIAS, message).at(name.offset));
            }
            let fields = Err(Error::unsupported("mutual recursion between WITH items"));
            entries.push(CommonTable {
                name: name.name.clone(),
                id: CteId(self.count_relation()?),
                fields,
                mentions: 0,
                round: None,
            });
        }
        if with.recursive {
            self.level().common_tables.append(&mut entries);
        }
        let mut entries = entries.into_iter();
        let mut definitions = Vec::new();
        for (position, table) in tables.into_iter().enumerate() {
            let (command, Relation { node, fields }) =
                self.define(table, with.recursive.then_some(position))?;
            self.level().common_tables.extend(entries.next());
            let (entry, writes) = (&mut self.level().common_tables[position], command != Command::Select);
            let columns = fields.iter().map(Field::column).collect();
            let is_materialized = table.materialized;
            definitions.push((
                Cte { id: entry.id, name: entry.name.clone(), columns, writes, is_materialized },
                node,
            ));
            let no_returning = || {
                Error::new(
                    FEATURE_NOT_SUPPORTED,
                    format!("WITH query \"{}\" does not have a RETURNING clause", entry.name),
                )
            };
            entry.fields = if writes && fields.is_empty() { Err(no_returning()) } else { Ok(fields) };
        }
        Ok(definitions)
    }

    /// `recursive` is the position of the query's own entry, where it may refer to itself.
    fn define(&mut self, table: &ast::CommonTable, recursive: Option<usize>) -> Result<(Command, Relation)> {
        let name = &table.name;
        if !matches!(table.statement, Statement::Query(_)) && self.levels.len() > 1 {
            let message = "WITH clause containing a data-modifying statement must be at the top level";
            return Err(Error::new(FEATURE_NOT_SUPPORTED, message).at(name.offset));
        }
        if let Some(position) = recursive {
            if let Statement::Query(query) = &table.statement
                && let Some(relation) = self.recursive(table, query, position)?
            {
                return Ok((Command::Select, relation));
            }
            let message = format!(
                "recursive query \"{}\" does not have the form non-recursive-term UNION [ALL] recursive-term",
                name.name
            );
            self.level().common_tables[position].fields =
                Err(Error::new(INVALID_RECURSION, message).at(name.offset));
        }
        let (command, relation) = self.statement(&table.statement)?;
        if added_columns(table) > 0 {
            return Err(Error::new(SYNTAX_ERROR, "WITH query is not recursive").at(name.offset));
        }
        Ok((command, self.named_by(table, relation)?))
    }

    /// Binds a UNION whose second term refers to the query itself. Any other query gives `None`.
    fn recursive(
        &mut self,
        table: &ast::CommonTable,
        query: &ast::Query,
        position: usize,
    ) -> Result<Option<Relation>> {
        let QueryBody::SetOperation { operator: SetOperator::Union, all, left, right } = &query.body else {
            return Ok(None);
        };
        let (name, depth) = (&table.name.name, self.levels.len() - 1);
        let misplaced = |place: &str| misplaced(name, place);
        let (id, round) = (self.level().common_tables[position].id, CteId(self.count_relation()?));
        self.level().common_tables[position].fields = Err(misplaced("within its non-recursive term"));
        let mut is_recursive = false;
        let relation = self.with(&query.with, |binder| {
            let seed = binder.query(left).and_then(|seed| binder.named_by(table, seed))?;
            let seed = binder.start_traversal(table, seed)?;
            let entry = &mut binder.levels[depth].common_tables[position];
            (entry.id, entry.fields, entry.round) =
                (round, Ok(seed.fields.clone()), Some(added_columns(table)));
            let step = binder.query(right)?;
            let entry = &mut binder.levels[depth].common_tables[position];
            (entry.id, entry.round) = (id, None);
            match std::mem::take(&mut entry.mentions) {
                0 => return Ok(seed),
                1 => check_step(&step.node, round, &misplaced)?,
                _ => return Err(misplaced("more than once")),
            };
            is_recursive = true;
            let step = binder.continue_traversal(table, (round, &seed.fields), step)?;
            binder.rounds(round, name, seed, step, !all)
        })?;
        if is_recursive
            && (!query.order_by.is_empty()
                || query.limit.is_some()
                || query.skip.is_some()
                || !query.locking.is_empty())
        {
            return Err(Error::unsupported("ORDER BY, LIMIT or a locking clause in a recursive query"));
        }
        Ok(is_recursive.then_some(relation))
    }

    fn rounds(
        &mut self,
        id: CteId,
        name: &str,
        seed: Relation,
        step: Relation,
        is_distinct: bool,
    ) -> Result<Relation> {
        if step.fields.len() != seed.fields.len() {
            return Err(width_mismatch("UNION", &step));
        }
        let mut values = Vec::new();
        for (number, (first, next)) in (1..).zip(seed.fields.iter().zip(step.fields)) {
            let terms =
                vec![Term::new(first.value.clone(), first.offset), Term::new(next.value, next.offset)];
            let (mut unified, ty) = self.unify("UNION", terms)?;
            if ty != first.value.ty {
                let message = format!(
                    "recursive query \"{name}\" column {number} has type {} in non-recursive term but type {ty} overall",
                    first.value.ty
                );
                return Err(Error::new(DATATYPE_MISMATCH, message)
                    .hint("Cast the output of the non-recursive term to the correct type.")
                    .at(first.offset));
            } else if is_distinct && matches!(ty.kind, Kind::Bit | Kind::Varbit | Kind::Money) {
                // PostgreSQL cannot hash these, so a query that relies on its refusal might never end here.
                return Err(Error::new(FEATURE_NOT_SUPPORTED, "could not implement recursive UNION")
                    .detail("All column datatypes must be hashable."));
            } else if is_distinct {
                check_equality(ty)?;
            }
            values.extend(unified.pop());
        }
        let (step, step_columns) = self.branch(step.node, &values)?;
        let sources = vec![seed.fields.iter().map(Field::column).collect(), step_columns];
        let fields = self.copy_fields(&seed.fields, Some(name))?;
        let op = Operator::Recursive {
            id,
            columns: fields.iter().map(Field::column).collect(),
            sources,
            is_distinct,
        };
        Ok(Relation { node: Node::new(op, [seed.node, step]), fields })
    }

    fn named_by(&mut self, table: &ast::CommonTable, relation: Relation) -> Result<Relation> {
        let Relation { node, mut fields } = self.settle(relation)?;
        if table.columns.len() > fields.len() {
            let (name, available, given) = (&table.name.name, fields.len(), table.columns.len());
            let message = format!(
                "WITH query \"{name}\" has {available} columns available but {given} columns specified"
            );
            return Err(Error::new(INVALID_COLUMN_REFERENCE, message).at(table.name.offset));
        }
        fields.iter_mut().zip(&table.columns).for_each(|(field, column)| field.name.clone_from(&column.name));
        Ok(Relation { node, fields })
    }

    /// Fields of the same names and types, with columns of their own.
    fn copy_fields(&mut self, fields: &[Field], qualifier: Option<&str>) -> Result<Vec<Field>> {
        let copy = |field: &Field| {
            let collation = self.collation_of([&field.value])?;
            Ok(Field {
                value: self.named_column(qualifier, &field.name, field.value.ty, collation),
                ..field.clone()
            })
        };
        fields.iter().map(copy).collect()
    }
}

fn misplaced(name: &str, place: &str) -> Error {
    Error::new(INVALID_RECURSION, format!("recursive reference to query \"{name}\" must not appear {place}"))
}

/// The positions of the queries, in the order in which to bind them. Under RECURSIVE a query may read a later one, so
/// each is put after those that it reads.
pub(crate) fn in_order_of_need(with: &ast::With) -> Result<Vec<usize>> {
    fn place(
        position: usize,
        tables: &[ast::CommonTable],
        unplaced: &mut HashMap<&str, usize>,
        order: &mut Vec<usize>,
    ) -> Result<()> {
        stack::check_depth()?;
        for name in &tables[position].reads {
            if let Some(needed) = unplaced.remove(&**name) {
                place(needed, tables, unplaced, order)?;
            }
        }
        order.push(position);
        Ok(())
    }
    let tables = &with.tables;
    let mut unplaced: HashMap<_, _> = tables.iter().map(|table| &*table.name.name).zip(0..).collect();
    // A name that is repeated is refused later.
    if !with.recursive || unplaced.len() < tables.len() {
        return Ok((0..tables.len()).collect());
    }
    let mut order = Vec::new();
    for table in tables {
        if let Some(position) = unplaced.remove(&*table.name.name) {
            place(position, tables, &mut unplaced, &mut order)?;
        }
    }
    Ok(order)
}

/// A round sees only the rows of the round before, which is right only where each row of the result comes from
/// one of those. Returns whether `node` reads them.
fn check_step(node: &Node, round: CteId, misplaced: &dyn Fn(&str) -> Error) -> Result<bool> {
    let is_scan = |node: &Node| matches!(node.op, Operator::CteScan { id, .. } if id == round);
    let mut reads = is_scan(node);
    for (position, input) in node.inputs.iter().enumerate() {
        if !check_step(input, round, misplaced)? {
            continue;
        }
        reads = true;
        match &node.op {
            Operator::Join(join)
                if matches!(
                    (join.kind, position),
                    (JoinKind::Left, 1) | (JoinKind::Right, 0) | (JoinKind::Full, _)
                ) =>
            {
                return Err(misplaced("within an outer join"));
            }
            Operator::Aggregate(aggregate) if !aggregate.calls.is_empty() && !compares_sides(node) => {
                let message = "aggregate functions are not allowed in a recursive query's recursive term";
                return Err(Error::new(INVALID_RECURSION, message));
            }
            _ => {}
        }
    }
    let mut is_in_subquery = false;
    if !reads && node.op.exprs().into_iter().any(stampede_plan::Expr::has_subquery) {
        node.walk(&mut |inner| is_in_subquery |= is_scan(inner));
    }
    if is_in_subquery { Err(misplaced("within a subquery")) } else { Ok(reads) }
}
