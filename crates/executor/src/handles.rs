//! From the catalog's tables and indexes to storage's handles on their files.

use stampede_base::{Error, Oid, Result};
use stampede_catalog::{self as catalog, AccessMethod, File, Persistence};
use stampede_storage::{self as storage, FileId, FileSpec, Storage, Transaction};
use stampede_types::{Kind, Type};

/// Makes an empty file for a table or an index. It goes again unless the transaction commits.
pub fn create_file(
    transaction: &Transaction,
    tablespace: Oid,
    database: Oid,
    persistence: Persistence,
) -> Result<File> {
    let stored_as = match persistence {
        Persistence::Permanent => storage::Persistence::Logged,
        Persistence::Unlogged => storage::Persistence::Unlogged,
        Persistence::Temporary => storage::Persistence::Temporary,
    };
    let spec =
        FileSpec { tablespace: catalog::Tablespace::stored_id(tablespace), database, persistence: stored_as };
    let FileId(id) = transaction.create_file(spec)?;
    Ok(File { tablespace, database, id, persistence })
}

pub fn open_table(storage: &Storage, table: &catalog::Table) -> Result<storage::Table> {
    let file = table.file.ok_or_else(|| Error::internal(format!("\"{}\" has no file", table.name)))?;
    let columns = table.columns.iter().map(|column| storage::Column {
        layout: column.ty.layout(),
        is_ordered: orders_as_integer(column.ty),
        missing: column.missing.as_deref().into(),
    });
    storage.table(FileId(file.id), file.database, table.oid, columns.collect())
}

pub fn open_index(
    storage: &Storage,
    index: &catalog::Index,
    table: &storage::Table,
) -> Result<storage::Index> {
    let handle = storage.index(FileId(index.file.id), table)?;
    Ok(if index.method == AccessMethod::Hash { handle.hashed() } else { handle })
}

/// Whether the type's values are signed integers in SQL's order, so that pages can keep their bounds.
pub(crate) fn orders_as_integer(ty: Type) -> bool {
    use Kind::*;
    let is_integer = matches!(ty.kind, Int2 | Int4 | Int8 | Date | Time | Timestamp | Timestamptz);
    (is_integer && !ty.is_array) || ty.packed_scale().is_some()
}
