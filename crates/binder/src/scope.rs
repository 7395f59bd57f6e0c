//! Which names are visible, and what they stand for.

use std::collections::HashMap;
use std::sync::Arc;

use stampede_base::sqlstate::*;
use stampede_base::{Error, Oid, Result};
use stampede_plan::{BoundTable, ColumnId, Expr, ExprOp, Routine};
use stampede_syntax::ast;
use stampede_types::{Collation, Type};

use crate::binder::{Binder, Relation, id_of};
use crate::clause::Clause;
use crate::query::{Calls, CommonTable};

/// PostgreSQL's other system columns describe its own storage.
const FOREIGN_SYSTEM_COLUMNS: [&str; 4] = ["xmin", "xmax", "cmin", "cmax"];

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

/// A FROM item, or a join of some.
#[derive(Clone)]
pub(crate) struct Range {
    /// Absent where the range cannot be named.
    pub alias: Option<String>,
    /// The schema of a table or view that goes by its own name.
    pub schema: Option<String>,
    pub fields: Vec<Field>,
    /// False inside a join, whose own range then offers the columns.
    pub offers_columns: bool,
    pub table: Option<Arc<BoundTable>>,
    /// The table, view or composite type whose rows these are.
    pub relation: Option<Oid>,
    /// An outer join may put NULLs in place of its row.
    pub is_nullable: bool,
    /// A column that is NULL just where that happened, for a range with no row id to tell by.
    pub presence: Option<ColumnId>,
    /// What it is, if a locking clause may not name it.
    pub unlockable: Option<&'static str>,
    pub version: Version,
}

/// Which version of their rows a range shows.
#[derive(Clone, Copy)]
pub(crate) enum Version {
    Stored,
    /// What the statement has written. In an upsert, `conflict` is the id of the row that was there, or NULL.
    Written {
        conflict: Option<ColumnId>,
    },
    /// The `old` of an INSERT or the `new` of a DELETE, which is NULL in every part and as a whole.
    Absent,
}

#[derive(Clone)]
pub(crate) struct Field {
    pub name: String,
    pub value: Expr,
    pub offset: u32,
    /// The table and the position in it, for a plain column.
    pub origin: Option<(Oid, usize)>,
}

impl Field {
    pub fn new(name: impl Into<String>, value: Expr) -> Self {
        Self { name: name.into(), value, offset: 0, origin: None }
    }

    /// Only for the fields of a settled relation.
    pub fn column(&self) -> ColumnId {
        id_of(&self.value)
    }
}

impl Range {
    pub fn new(alias: Option<String>, fields: Vec<Field>) -> Self {
        Self {
            alias,
            schema: None,
            fields,
            offers_columns: true,
            table: None,
            relation: None,
            is_nullable: false,
            presence: None,
            unlockable: None,
            version: Version::Stored,
        }
    }

    pub fn of_table(table: &Arc<BoundTable>) -> Self {
        let fields = table.table.live_columns().map(|(position, column)| Field {
            origin: Some((table.table.oid, position)),
            ..Field::new(&column.name, table.column_expr(position))
        });
        let schema = (table.alias == table.table.name).then(|| table.schema_name.clone());
        Self {
            table: Some(table.clone()),
            relation: Some(table.table.oid),
            schema,
            ..Self::new(Some(table.alias.clone()), fields.collect())
        }
    }

    /// Gives the first fields the names in an alias.
    pub fn renamed(mut self, names: &[ast::Ident]) -> Result<Self> {
        if names.len() > self.fields.len() {
            let (alias, available) = (self.alias.unwrap_or_default(), self.fields.len());
            let message = format!(
                "table \"{alias}\" has {available} columns available but {} columns specified",
                names.len()
            );
            return Err(Error::new(INVALID_COLUMN_REFERENCE, message));
        }
        self.fields.iter_mut().zip(names).for_each(|(field, name)| field.name.clone_from(&name.name));
        Ok(self)
    }

    fn find(&self, name: &str) -> Result<Option<Field>> {
        let mut matches = self.fields.iter().filter(|field| field.name == name);
        let found = matches.next();
        if matches.next().is_some() {
            return Err(ambiguous_column(name));
        }
        let Some(table) = self.table.as_ref().filter(|_| found.is_none()) else { return Ok(found.cloned()) };
        match name {
            "ctid" if table.table.file.is_some() => {
                let row_id = Expr::column(table.row_id, Type::TID);
                Ok(Some(Field::new(name, if self.is_absent() { Expr::null(Type::TID) } else { row_id })))
            }
            "xmin" | "xmax" if self.is_absent() => Ok(Some(Field::new(name, Expr::null(Type::XID)))),
            "xmax" if let Version::Written { conflict } = self.version => {
                Ok(Some(Field::new(name, self.unless_missing(locker(conflict)?))))
            }
            "xmin" if table.table.file.is_some() => {
                let stored = table.writer.map(|writer| Expr::column(writer, Type::XID));
                Ok(Some(Field::new(
                    name,
                    stored.map_or_else(|| own_transaction().map(|id| self.unless_missing(id)), Ok)?,
                )))
            }
            "tableoid" => {
                let oid = Expr::constant(stampede_vector::Datum::from_fixed(table.table.oid.0), Type::OID);
                Ok(Some(Field::new(name, self.unless_missing(oid))))
            }
            _ if FOREIGN_SYSTEM_COLUMNS.contains(&name) => {
                Err(Error::unsupported(format!("system column \"{name}\"")))
            }
            _ => Ok(None),
        }
    }

    /// A column that is NULL just where an outer join found no row of this range.
    pub fn witness(&self) -> Option<Expr> {
        let stored = self.table.as_ref().filter(|table| table.table.file.is_some());
        let row_id = stored.map(|table| Expr::column(table.row_id, Type::TID));
        row_id.or(self.presence.map(|id| Expr::column(id, Type::BOOL))).filter(|_| self.is_nullable)
    }

    /// `value`, or NULL where an outer join found no row of this range.
    fn unless_missing(&self, value: Expr) -> Expr {
        if self.is_absent() {
            return Expr::null(value.ty);
        }
        let Some(witness) = self.witness() else { return value };
        let (is_missing, ty) = (Expr::new(ExprOp::IsNull, [witness], Type::BOOL), value.ty);
        Expr::new(ExprOp::Case, [is_missing, Expr::null(ty), value], ty)
    }

    fn is_absent(&self) -> bool {
        matches!(self.version, Version::Absent)
    }

    fn answers_to(&self, qualifiers: &[String]) -> bool {
        let [schemas @ .., name] = qualifiers else { return false };
        self.alias.as_ref() == Some(name)
            && schemas.last().is_none_or(|schema| self.schema.as_ref() == Some(schema))
    }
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
        if self.level().clause == Clause::Default {
            return Err(Error::new(
                FEATURE_NOT_SUPPORTED,
                "cannot use column reference in DEFAULT expression",
            ));
        }
        match self.level().clause {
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
        let fields = self.table_star(qualifiers, offset)?;
        let (depth, range) = self.range(qualifiers)?;
        // Stored text sees the columns that a relation had when the text was written.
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

/// The `xmin` of a row that this statement writes.
fn own_transaction() -> Result<Expr> {
    let call = |name, args: Vec<Expr>, ty| {
        let function = stampede_functions::overloads(name).first();
        let function = function.ok_or_else(|| Error::internal(format!("there is no function {name}")))?;
        Ok(Expr::new(ExprOp::Call(Routine { function, collation: Collation::Default }), args, ty))
    };
    call("pg_current_xact_id", Vec::new(), Type::XID8).and_then(|id| call("xid", vec![id], Type::XID))
}

/// The `xmax` of a new row. Applications read it to tell whether an upsert inserted, which leaves it zero.
fn locker(conflict: Option<ColumnId>) -> Result<Expr> {
    let none = Expr::constant(stampede_vector::Datum::from_fixed(0_u32), Type::XID);
    let Some(conflict) = conflict else { return Ok(none) };
    let is_inserted = Expr::new(ExprOp::IsNull, [Expr::column(conflict, Type::TID)], Type::BOOL);
    Ok(Expr::new(ExprOp::Case, [is_inserted, none, own_transaction()?], Type::XID))
}

fn ambiguous_column(name: &str) -> Error {
    Error::new(AMBIGUOUS_COLUMN, format!("column reference \"{name}\" is ambiguous"))
}
