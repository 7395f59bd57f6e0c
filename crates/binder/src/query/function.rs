//! Functions in FROM.

use stampede_base::sqlstate::{DUPLICATE_COLUMN, FEATURE_NOT_SUPPORTED, SYNTAX_ERROR};
use stampede_base::{Error, Result};
use stampede_plan::{ColumnId, Expand, Expr, ExprOp, Node, Operator, SetCall};
use stampede_syntax::ast::{self, ExprKind};
use stampede_types::{Collation, Type};

use crate::binder::{Binder, id_of};
use crate::clause::Clause;
use crate::expr::column_name;
use crate::range::{Field, Range};

impl Binder<'_> {
    pub(super) fn functions(
        &mut self,
        functions: &[ast::FromFunction],
        with_ordinality: bool,
        alias: &Option<ast::Alias>,
    ) -> Result<(Node, Range)> {
        let written: Vec<_> = functions.iter().flat_map(one_array_each).collect();
        let function_name =
            |it: &ast::FromFunction| column_name(&it.call).unwrap_or_else(|| "?column?".into());
        let qualifier =
            alias.as_ref().map_or_else(|| function_name(&written[0]), |alias| alias.name.name.clone());
        let (mut calls, mut values, mut parts, mut fields) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut relation = None;
        for function in &written {
            let (mut value, set) = self.function_item(&function.call)?;
            let mut columns = self.columns_of(function, &value, set.as_ref())?;
            tell_columns(&mut value, set.as_ref(), &mut columns);
            let mut add_field = |binder: &mut Self, name: String, ty, collation| {
                let renamed = alias.as_ref().and_then(|alias| alias.columns.get(fields.len()));
                let name = renamed.map_or(name, |column| column.name.clone());
                let column = binder.named_column(Some(&qualifier), &name, ty, collation);
                fields.push(Field::new(name, column.clone()));
                id_of(&column)
            };
            let output = if value.ty.is_record() {
                relation = value.ty.base().defined_by();
                let own = value.ty.fields().unwrap_or_default();
                let record = self.named_column(Some(&qualifier), &qualifier, value.ty, Collation::Default);
                for (position, (name, ty)) in columns.into_iter().enumerate() {
                    let Some(name) = self.written_field_name(value.ty, &name) else { continue };
                    let part = Expr::new(ExprOp::Field(position), [record.clone()], ty);
                    self.note_attribute(value.ty, &name);
                    let collation = own.get(position).map_or(ty.own_collation(), |field| field.collation);
                    parts.push((add_field(self, name, ty, collation), part));
                }
                id_of(&record)
            } else {
                let unnamed = || if written.len() == 1 { qualifier.clone() } else { function_name(function) };
                let (name, collation) =
                    (columns.pop().map_or_else(unnamed, |it| it.0), self.collation_of([&value])?);
                add_field(self, name, value.ty, collation)
            };
            match set {
                Some(set) => calls.push(SetCall { output, ..set }),
                None => values.push((output, value)),
            }
        }
        let column = with_ordinality
            .then(|| self.named_column(Some(&qualifier), "ordinality", Type::INT8, Collation::Default));
        let ordinality = column.as_ref().map(id_of);
        fields.extend(column.map(|column| Field::new("ordinality", column)));
        let is_scalar = parts.is_empty() && fields.len() == 1 && !with_ordinality;
        let inlined = match &calls[..] {
            [call] if values.is_empty() && !with_ordinality => self.inlined_rows(call, &parts)?,
            _ => None,
        };
        let node = match inlined {
            Some(node) => node,
            None => self.function_rows(calls, values, ordinality, &qualifier)?.compute(parts),
        };
        Ok((node, Range { relation, is_scalar, ..Range::new(Some(qualifier), fields) }))
    }

    /// `parts` takes the fields out of a result that is a record. They then come straight from the function's query.
    fn inlined_rows(&mut self, call: &SetCall, parts: &[(ColumnId, Expr)]) -> Result<Option<Node>> {
        let ty = self.columns[call.output].ty;
        if ty.fields().is_some_and(|fields| fields.len() != parts.len()) {
            return Ok(None);
        }
        let types = if ty.is_record() { parts.iter().map(|(_, part)| part.ty).collect() } else { vec![ty] };
        Ok(self.inline_set(call, &types)?.map(|(node, mut values)| {
            let mut columns: Vec<_> = parts.iter().map(|&(id, _)| id).zip(values.iter().cloned()).collect();
            columns.push((
                call.output,
                if ty.is_record() { Expr::new(ExprOp::Row, values, ty) } else { values.remove(0) },
            ));
            node.compute(columns)
        }))
    }

    fn function_rows(
        &mut self,
        mut calls: Vec<SetCall>,
        mut values: Vec<(ColumnId, Expr)>,
        ordinality: Option<ColumnId>,
        alias: &str,
    ) -> Result<Node> {
        if calls.is_empty() {
            values.extend(ordinality.map(|id| (id, Expr::bigint(1))));
            return Ok(Node::single_row().compute(values));
        }
        self.give_once(&mut values, &mut calls)?;
        let expand = Expand { calls, ordinality, alias: Some(alias.into()) };
        Ok(Node::single_row().then(Operator::Expand(expand)).compute(values))
    }

    /// Beside sets, a plain function is a set of one row. A series of that length tells which row that is.
    fn give_once(&mut self, values: &mut [(ColumnId, Expr)], calls: &mut Vec<SetCall>) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        let one = crate::expr::Term::new(Expr::integer(1), 0);
        let (series, output) = (
            self.function("generate_series", vec![one.clone(), one])?,
            self.columns.add_computed(Type::INT4),
        );
        calls.push(SetCall { output, routine: series.routine, args: series.args });
        for (_, value) in values {
            let is_past = Expr::column(output, Type::INT4).tested_for_null();
            *value = Expr::new(ExprOp::Case, [is_past, Expr::null(value.ty), value.clone()], value.ty);
        }
        Ok(())
    }

    /// The function's value, and its call if it returns a set.
    fn function_item(&mut self, call: &ast::Expr) -> Result<(Expr, Option<SetCall>)> {
        let term = self.expr_in(Clause::FromFunction, call)?;
        let (value, mut sets) = (self.resolved(term)?, std::mem::take(&mut self.level().calls.sets));
        let set = sets.pop_if(|set| value.as_column() == Some(set.output));
        if !sets.is_empty() {
            let message = "set-returning functions must appear at top level of FROM";
            return Err(Error::new(FEATURE_NOT_SUPPORTED, message));
        }
        Ok((value, set))
    }

    /// The columns that the function declares, or that were written after it. A plain value has none.
    fn columns_of(
        &mut self,
        written: &ast::FromFunction,
        value: &Expr,
        set: Option<&SetCall>,
    ) -> Result<Vec<(String, Type)>> {
        let function = set.map(|set| set.routine.function).or(value.function());
        let declared =
            function.and_then(|function| self.result_columns.get(function)).cloned().unwrap_or_default();
        let own = value
            .ty
            .fields()
            .map(|fields| fields.iter().map(|field| (field.name.clone(), field.ty)).collect());
        let declared = own.unwrap_or(declared);
        let (problem, offset) = match (written.columns.first(), value.ty.is_record()) {
            (None, true) if value.ty != Type::RECORD => return Ok(declared),
            (Some((name, _)), true) if !value.ty.is_anonymous_record() => {
                ("redundant for a function returning a named composite type", name.offset)
            }
            (None, true) if declared.is_empty() => {
                ("required for functions returning \"record\"", written.call.offset)
            }
            (None, _) => return Ok(declared),
            (Some((name, _)), false) => ("only allowed for functions returning \"record\"", name.offset),
            (Some((name, _)), true)
                if function
                    .is_some_and(|it| self.result_columns.get(it).is_some_and(|it| !it.is_empty())) =>
            {
                ("redundant for a function with OUT parameters", name.offset)
            }
            (Some(_), true) => {
                let mut names = std::collections::HashSet::new();
                if let Some((name, _)) = written.columns.iter().find(|(name, _)| !names.insert(&name.name)) {
                    return Err(Error::new(
                        DUPLICATE_COLUMN,
                        format!("column name \"{}\" specified more than once", name.name),
                    ));
                }
                return written
                    .columns
                    .iter()
                    .map(|(name, ty)| Ok((name.name.clone(), self.type_named(ty)?)))
                    .collect();
            }
        };
        Err(Error::new(SYNTAX_ERROR, format!("a column definition list is {problem}")).at(offset))
    }
}

/// A function that returns `record` learns its fields from its result's type.
fn tell_columns(value: &mut Expr, set: Option<&SetCall>, columns: &mut Vec<(String, Type)>) {
    let Some(function) = set.map(|set| set.routine.function).or(value.function()) else { return };
    if value.ty.is_record() && value.ty.is_anonymous_record() {
        value.ty = Type::row_of_columns(columns);
    }
    if function.defined_oid().is_none() {
        columns.extend(stampede_functions::result_name(function.name).map(|name| (name.into(), value.ty)));
    }
}

/// In FROM, `unnest(a, b)` means `ROWS FROM (unnest(a), unnest(b))`.
fn one_array_each(function: &ast::FromFunction) -> Vec<ast::FromFunction> {
    match &function.call.kind {
        ExprKind::Call(call)
            if call.name.name == "unnest" && call.name.schema().is_none() && call.args.len() > 1 =>
        {
            let unnest = |array: &ast::Expr| {
                let kind = ExprKind::Call(Box::new(ast::Call::plain(call.name.clone(), vec![array.clone()])));
                let call = ast::Expr { kind, offset: function.call.offset };
                ast::FromFunction { call, columns: function.columns.clone() }
            };
            call.args.iter().map(unnest).collect()
        }
        _ => vec![function.clone()],
    }
}
