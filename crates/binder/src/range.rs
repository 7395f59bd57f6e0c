//! The named values that one item of FROM offers, its system columns among them.

use std::sync::Arc;

use stampede_base::sqlstate::*;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::definition_in_name;
use stampede_plan::{BoundTable, ColumnId, Expr, ExprOp, Routine};
use stampede_syntax::ast;
use stampede_types::{Collation, Type};

use crate::binder::id_of;

/// PostgreSQL's other system columns describe its own storage.
const FOREIGN_SYSTEM_COLUMNS: [&str; 4] = ["xmin", "xmax", "cmin", "cmax"];

/// A FROM item, or a join of some.
#[derive(Clone)]
pub(crate) struct Range {
    /// Absent where the range cannot be named.
    pub alias: Option<String>,
    /// The schema of a table or view that goes by its own name.
    pub schema: Option<String>,
    pub fields: Vec<Field>,
    /// Where `fields` are those that stored text knew: the ones that a whole row has now.
    pub present_fields: Option<Vec<Field>>,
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
    /// It is a function that gives a plain value, and its name stands for that value and not for a row.
    pub is_scalar: bool,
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
            present_fields: None,
            offers_columns: true,
            table: None,
            relation: None,
            is_nullable: false,
            presence: None,
            unlockable: None,
            version: Version::Stored,
            is_scalar: false,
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

    pub fn find(&self, name: &str) -> Result<Option<Field>> {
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
    pub fn unless_missing(&self, value: Expr) -> Expr {
        if self.is_absent() {
            return Expr::null(value.ty);
        }
        let Some(witness) = self.witness() else { return value };
        let (is_missing, ty) = (witness.tested_for_null(), value.ty);
        Expr::new(ExprOp::Case, [is_missing, Expr::null(ty), value], ty)
    }

    fn is_absent(&self) -> bool {
        matches!(self.version, Version::Absent)
    }

    pub fn answers_to(&self, qualifiers: &[String]) -> bool {
        let [schemas @ .., name] = qualifiers else { return false };
        if let Some(relation) = definition_in_name(name) {
            return self.relation == Some(relation);
        }
        self.alias.as_ref() == Some(name)
            && schemas.last().is_none_or(|schema| self.schema.as_ref() == Some(schema))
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
    let is_inserted = Expr::column(conflict, Type::TID).tested_for_null();
    Ok(Expr::new(ExprOp::Case, [is_inserted, none, own_transaction()?], Type::XID))
}

pub(crate) fn ambiguous_column(name: &str) -> Error {
    Error::new(AMBIGUOUS_COLUMN, format!("column reference \"{name}\" is ambiguous"))
}
