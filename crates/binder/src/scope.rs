//! Which names are visible, and what they stand for.

use std::collections::HashMap;

use stampede_base::sqlstate::*;
use stampede_base::{Error, Result};
use stampede_catalog::name_of_definition;
use stampede_plan::{ColumnId, Expr, ExprOp, Spelling};
use stampede_types::Type;

use crate::binder::{Binder, Relation};
use crate::clause::Clause;
use crate::query::{Calls, CommonTable};
use crate::range::{Field, Range, ambiguous_column};

/// One query's names, and the calls in it that become plan nodes.
#[derive(Default)]
pub(crate) struct Level {
    pub ranges: Vec<Range>,
    /// The ranges before this one are hidden, as they are from a subquery in FROM that is not LATERAL.
    pub first_visible: usize,
    /// The ranges before this one are outside the aliased join that is being bound, so their names are free.
    pub first_rival: usize,
    /// The presence columns that this level's outer joins compute.
    pub presences: Vec<ColumnId>,
    pub common_tables: Vec<CommonTable>,
    /// Where GROUP BY or DISTINCT will match expressions with each other: the subqueries so far, by spelling.
    pub subqueries: Option<HashMap<String, Relation>>,
    pub clause: Clause,
    pub calls: Calls,
    /// The column of `merge_action()`, in the level of a MERGE.
    pub merge_action: Option<ColumnId>,
}

impl Level {
    fn visible(&self) -> &[Range] {
        &self.ranges[self.first_visible..]
    }

    pub fn find_column(&self, name: &str) -> Result<Option<Field>> {
        let mut found = None;
        for range in self.visible().iter().filter(|range| range.offers_columns) {
            if let Some(field) = range.find(name)?
                && found.replace(field).is_some()
            {
                return Err(ambiguous_column(name));
            }
        }
        Ok(found)
    }

    pub fn add(&mut self, range: Range) -> Result<()> {
        // Two tables of one name may stand together if they are from different schemas and have no alias.
        let clashes = |other: &Range| {
            other.alias == range.alias
                && other.schema.as_ref().zip(range.schema.as_ref()).is_none_or(|(a, b)| a == b)
        };
        if let Some(alias) = &range.alias
            && self.ranges[self.first_rival..].iter().any(clashes)
        {
            return Err(Error::new(
                DUPLICATE_ALIAS,
                format!("table name \"{alias}\" specified more than once"),
            ));
        }
        self.ranges.push(range);
        Ok(())
    }
}

impl Binder<'_> {
    /// Resolves `column`, `table.column` or `schema.table.column`, or a table's name as its whole row.
    pub fn table_column(&mut self, names: &[String], offset: u32) -> Result<Field> {
        let [qualifiers @ .., name] = names else {
            return Err(Error::internal("a column reference has no name"));
        };
        match self.level().clause {
            Clause::Default => {
                let message = "cannot use column reference in DEFAULT expression";
                return Err(Error::new(FEATURE_NOT_SUPPORTED, message));
            }
            Clause::Check if name == "xmin" => {
                let message = "system column \"xmin\" reference in check constraint is invalid";
                return Err(Error::new(INVALID_COLUMN_REFERENCE, message));
            }
            Clause::TriggerCondition | Clause::Transform | Clause::CopyFilter if name == "xmin" => {
                return Err(Error::unsupported("a system column in this expression"));
            }
            _ => {}
        }
        if !qualifiers.is_empty() {
            let (depth, range) = self.range(qualifiers)?;
            let missing = || {
                Error::new(
                    UNDEFINED_COLUMN,
                    format!("column {}.{name} does not exist", qualifiers[qualifiers.len() - 1]),
                )
            };
            let field = range.find(name)?.ok_or_else(missing)?;
            return Ok(self.mention(field, depth, offset));
        }
        for depth in (0..self.levels.len()).rev() {
            if let Some(field) = self.levels[depth].find_column(name)? {
                return Ok(self.mention(field, depth, offset));
            }
        }
        if self.range(names).is_err() {
            return Err(Error::new(UNDEFINED_COLUMN, format!("column \"{name}\" does not exist")));
        }
        Ok(Field::new(name, self.whole_row(names, offset)?))
    }

    /// The fields of `*` or `table.*`.
    pub fn table_star(&mut self, qualifiers: &[String], offset: u32) -> Result<Vec<Field>> {
        let (depth, fields) = if qualifiers.is_empty() {
            let ranges = self.level().visible();
            if ranges.is_empty() {
                return Err(
                    Error::new(SYNTAX_ERROR, "SELECT * with no tables specified is not valid").at(offset)
                );
            }
            let fields =
                ranges.iter().filter(|range| range.offers_columns).flat_map(|range| range.fields.clone());
            let fields = fields.collect();
            (self.levels.len() - 1, fields)
        } else {
            self.range(qualifiers)
                .map(|(depth, range)| (depth, range.fields.clone()))
                .map_err(|error| error.at(offset))?
        };
        Ok(fields.into_iter().map(|field| self.mention(field, depth, offset)).collect())
    }

    pub fn whole_row(&mut self, qualifiers: &[String], offset: u32) -> Result<Expr> {
        let (depth, range) = self.range(qualifiers).map_err(|error| error.at(offset))?;
        if range.is_scalar {
            return Ok(self.mention(range.fields[0].clone(), depth, offset).value);
        }
        let fields = range.present_fields.as_ref().unwrap_or(&range.fields).clone();
        // Stored text rests on the relation and not on its columns, which may come and go.
        let naming = range.relation.map(|_| std::mem::take(&mut self.naming));
        let fields: Vec<_> = fields.into_iter().map(|field| self.mention(field, depth, offset)).collect();
        if let Some(naming) = naming {
            self.naming = naming;
        }
        let (_, range) = self.range(qualifiers)?;
        let fits = |ty: &Type| {
            ty.fields().is_some_and(|own| own.iter().map(|it| it.ty).eq(fields.iter().map(|it| it.value.ty)))
        };
        let ty = match range.relation.map(Type::of_composite).filter(fits) {
            Some(ty) => ty,
            None => self.row_type(fields.iter().map(|field| (field.name.clone(), &field.value)))?,
        };
        let row = range.unless_missing(Expr::new(
            ExprOp::Row,
            fields.into_iter().map(|field| field.value).collect::<Vec<_>>(),
            ty,
        ));
        let row = self.spelled(row, || {
            let is_version = self.levels[depth].clause == Clause::TriggerCondition;
            let name = range.relation.filter(|_| !is_version).map(name_of_definition);
            Spelling::WholeRow(name.or(range.alias.clone()).unwrap_or_default().into())
        });
        self.mentions.extend(range.presence.map(|id| (id, (depth, offset))));
        Ok(row)
    }

    /// Runs `bind` with the current level's ranges before `first` hidden.
    pub fn hiding_ranges<T>(&mut self, first: usize, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let earlier = std::mem::replace(&mut self.level().first_visible, first);
        let result = bind(self);
        self.level().first_visible = earlier;
        result
    }

    /// The innermost level whose columns `exprs` name.
    pub fn innermost_level<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Option<usize> {
        let columns = exprs.into_iter().flat_map(Expr::columns);
        columns.filter_map(|column| self.mentions.get(&column)).map(|&(depth, _)| depth).max()
    }

    fn mention(&mut self, field: Field, depth: usize, offset: u32) -> Field {
        self.mentions.extend(field.value.columns().into_iter().map(|column| (column, (depth, offset))));
        self.note_read(&field);
        if field.origin.is_none() {
            self.need_system_column(&field, depth);
        }
        Field { offset, ..field }
    }

    fn range(&self, qualifiers: &[String]) -> Result<(usize, &Range)> {
        let name = qualifiers.last().map_or("", String::as_str);
        for (depth, level) in self.levels.iter().enumerate().rev() {
            let mut matches = level.visible().iter().filter(|range| range.answers_to(qualifiers));
            match (matches.next(), matches.next()) {
                (Some(range), None) => return Ok((depth, range)),
                (Some(_), Some(_)) => {
                    return Err(Error::new(
                        AMBIGUOUS_ALIAS,
                        format!("table reference \"{name}\" is ambiguous"),
                    ));
                }
                _ => {}
            }
        }
        let invalid = Error::new(
            UNDEFINED_TABLE,
            format!("invalid reference to FROM-clause entry for table \"{name}\""),
        );
        let mut all = self.levels.iter().flat_map(|level| &level.ranges);
        Err(if all.clone().any(|range| range.answers_to(qualifiers)) {
            invalid.detail(format!("There is an entry for table \"{name}\", but it cannot be referenced from this part of the query."))
        } else if let Some(table) =
            all.find_map(|range| range.table.as_ref().filter(|it| it.table.name == name && it.alias != name))
        {
            invalid.hint(format!("Perhaps you meant to reference the table alias \"{}\".", table.alias))
        } else {
            Error::new(UNDEFINED_TABLE, format!("missing FROM-clause entry for table \"{name}\""))
        })
    }
}
