//! The COPY statement. The formats themselves are in `stampede-copy`.

mod completion;
mod from;
mod input;
mod pipeline;
#[cfg(test)]
mod tests;
mod to;

use std::sync::Arc;

use stampede_base::progress::{self, Announced, Command, Count};
use stampede_base::sqlstate::{INVALID_COLUMN_REFERENCE, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Oid, Result};

use stampede_catalog::{Object, Role, Table};
use stampede_copy::{Column, Direction, Format, OptionValue, Options};
use stampede_locks::Mode;
use stampede_syntax::ast::{self, CopyEndpoint, CopyStatement, CopySubject, Ident, QualifiedName};
use stampede_types::acl::Privileges;

use crate::client::Client;
use crate::context::Context;
use crate::schema::{CatalogSavepoint, cannot_open};

/// Returns the number of rows copied. `subtransaction` is where the innermost savepoint was set.
pub(crate) fn run(
    context: &Arc<Context>,
    statement: &CopyStatement,
    subtransaction: CatalogSavepoint,
    client: &mut dyn Client,
) -> Result<u64> {
    let path = match &statement.endpoint {
        CopyEndpoint::Client => None,
        CopyEndpoint::File(path) => Some(path.as_str()),
        CopyEndpoint::Program(_) => return Err(Error::unsupported("COPY with PROGRAM")),
    };
    if path.is_some() {
        check_may_use_files(context, statement.is_from)?;
    }
    let copy = Copy { context, statement, path, subtransaction };
    match &statement.subject {
        CopySubject::Query(query) => {
            let _shown = copy.announce(Oid(0));
            copy.write_query(query, client)
        }
        CopySubject::Table { name, columns } => {
            let table = copy.lock_table(name)?;
            let positions = positions_of(&table, columns)?;
            let privilege = if statement.is_from { Privileges::INSERT } else { Privileges::SELECT };
            context.session.catalog.require_on_columns(table.oid, privilege, &positions)?;
            let _shown = copy.announce(table.oid);
            if statement.is_from {
                copy.read_into(table, &positions, client)
            } else {
                copy.write_table(table, &positions, client)
            }
        }
    }
}

/// One running statement.
struct Copy<'a> {
    context: &'a Arc<Context>,
    statement: &'a CopyStatement,
    /// A file on the server. Without one, the data goes through the client.
    path: Option<&'a str>,
    subtransaction: CatalogSavepoint,
}

impl Copy<'_> {
    fn announce(&self, table: Oid) -> Announced {
        let command = if self.statement.is_from { Command::CopyFrom } else { Command::CopyTo };
        let announced = progress::announce(command, table, Oid(0));
        progress::set(Count::Files, self.path.is_some().into());
        announced
    }

    fn lock_table(&self, name: &QualifiedName) -> Result<Arc<Table>> {
        let (mode, towards) =
            if self.statement.is_from { (Mode::RowExclusive, "to") } else { (Mode::AccessShare, "from") };
        match self.context.session.catalog.lock_relation(name, mode)? {
            Object::Table(table)
                if !self.statement.is_from || table.file.is_some() && table.materialized.is_none() =>
            {
                Ok(table)
            }
            Object::View(view) if !self.statement.is_from => {
                Err(Error::new(WRONG_OBJECT_TYPE, format!("cannot copy from view \"{}\"", view.name))
                    .hint("Try the COPY (SELECT ...) TO variant."))
            }
            Object::View(view)
                if view.triggers.iter().any(|it| it.timing == stampede_catalog::TriggerTiming::InsteadOf) =>
            {
                Err(Error::unsupported("COPY FROM into a view"))
            }
            index @ Object::Index(_) => Err(cannot_open(&index)),
            other => Err(Error::new(
                WRONG_OBJECT_TYPE,
                format!("cannot copy {towards} {} \"{}\"", other.kind_name(), other.name()),
            )),
        }
    }

    fn options(&self, table: Option<&Table>) -> Result<Options> {
        let value_of = |option: &ast::NamedOption| match &option.value {
            None => OptionValue::Absent,
            Some(ast::OptionValue::Star) => OptionValue::Star,
            Some(ast::OptionValue::List(names)) => OptionValue::Columns(names.clone()),
            Some(other) => OptionValue::Text(other.to_string()),
        };
        let given: Vec<_> =
            self.statement.options.iter().map(|option| (option.name.clone(), value_of(option))).collect();
        let mut options =
            Options::parse(if self.statement.is_from { Direction::From } else { Direction::To }, &given)?;
        if let Some(table) = table {
            options.named_columns().try_for_each(|name| table.find_column(name).map(drop))?;
        }
        // As in PostgreSQL, the text in binary values is the client's whatever ENCODING says.
        let named = options.encoding.filter(|_| options.format != stampede_copy::Format::Binary);
        options.encoding = named.or(Some(self.context.settings.client_encoding));
        Ok(options)
    }
}

fn check_may_use_files(context: &Context, reads: bool) -> Result<()> {
    let (role, what) = if reads {
        (Role::READ_SERVER_FILES, "COPY from a file")
    } else {
        (Role::WRITE_SERVER_FILES, "COPY to a file")
    };
    let hint = "Anyone can COPY to stdout or from stdin. psql's \\copy command also works for anyone.";
    context.session.catalog.require_role(role, what, what).map_err(|error| error.hint(hint))
}

/// The positions of the listed columns, or of all if none is listed.
fn positions_of(table: &Table, columns: &[Ident]) -> Result<Vec<usize>> {
    if columns.is_empty() {
        return Ok(table
            .live_columns()
            .filter(|(_, it)| it.generated.is_none())
            .map(|(position, _)| position)
            .collect());
    }
    let mut positions = Vec::new();
    for Ident { name, .. } in columns {
        let position = table.find_column(name)?;
        if table.columns[position].generated.is_some() {
            return Err(Error::new(
                INVALID_COLUMN_REFERENCE,
                format!("column \"{name}\" is a generated column"),
            )
            .detail("Generated columns cannot be used in COPY."));
        } else if positions.contains(&position) {
            return Err(stampede_catalog::Column::listed_twice(name));
        }
        positions.push(position);
    }
    Ok(positions)
}

fn columns_at(table: &Table, positions: &[usize]) -> Vec<Column> {
    let columns = positions.iter().map(|&position| &table.columns[position]);
    columns.map(|it| Column { name: it.name.clone(), ty: it.ty, has_default: it.default.is_some() }).collect()
}

fn wire_format(options: &Options) -> stampede_wire::Format {
    if options.format == Format::Binary { stampede_wire::Format::Binary } else { stampede_wire::Format::Text }
}
