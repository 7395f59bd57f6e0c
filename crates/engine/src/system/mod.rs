//! System relations: tables whose rows are computed when they are read.
//!
//! Each is a row struct and a reader, declared with [`system_relation!`] and listed in [`RELATIONS`].

/// Declares a row struct, and its `RELATION`. The reader is a `fn(&Context) -> Result<Vec<Row>>`.
macro_rules! system_relation {
    ($(#[$doc:meta])* $row:ident $name:literal oid $oid:literal reader $reader:path; $($field:ident: $ty:ty),* $(,)?) => {
        $(#[$doc])*
        #[derive(Default)]
        pub(crate) struct $row {
            $($field: $ty,)*
        }

        impl $row {
            pub(crate) const RELATION: $crate::system::Relation = $crate::system::Relation {
                name: $name,
                oid: stampede_base::Oid($oid),
                columns: &[$((stringify!($field), <$ty as $crate::system::Field>::TYPE),)*],
                read: |context| {
                    let rows: Vec<$row> = $reader(context)?;
                    let columns = [$($crate::system::column(rows.iter().map(|row| &row.$field))?,)*];
                    Ok(stampede_vector::Batch::new(columns, rows.len()))
                },
            };
        }
    };
}

mod activity;
mod catalog;
mod field;
mod locks;
mod progress;
mod roles;
mod session;

use std::sync::{Arc, LazyLock};

pub(crate) use field::{Char, Field, Name, Timestamp, Xid, column};
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Column, PG_CATALOG_SCHEMA, Table};
use stampede_types::Type;
use stampede_vector::Batch;

use crate::context::Context;
use crate::schema::FIRST_ROLE;

const RELATIONS: &[Relation] = &[
    activity::PgStatActivity::RELATION,
    activity::PgStatSsl::RELATION,
    activity::PgStatUndo::RELATION,
    activity::PgStatWal::RELATION,
    activity::PgWaitEvents::RELATION,
    activity::PgWaitHistory::RELATION,
    catalog::columns::PgAttrdef::RELATION,
    catalog::columns::PgAttribute::RELATION,
    catalog::columns::PgType::RELATION,
    catalog::definitions::PgProc::RELATION,
    catalog::definitions::PgViews::RELATION,
    catalog::indexes::PgIndex::RELATION,
    catalog::indexes::PgIndexes::RELATION,
    catalog::relations::PgClass::RELATION,
    catalog::relations::PgInherits::RELATION,
    catalog::relations::PgPartitionedTable::RELATION,
    catalog::relations::PgSequences::RELATION,
    catalog::relations::PgTables::RELATION,
    catalog::server::PgAm::RELATION,
    catalog::server::PgDatabase::RELATION,
    catalog::server::PgNamespace::RELATION,
    locks::PgLocks::RELATION,
    progress::PgStatProgressCluster::RELATION,
    progress::PgStatProgressCopy::RELATION,
    progress::PgStatProgressCreateIndex::RELATION,
    roles::PgAuthid::RELATION,
    roles::PgAuthMembers::RELATION,
    roles::PgDbRoleSetting::RELATION,
    roles::PgDefaultAcl::RELATION,
    roles::PgGroup::RELATION,
    roles::PgRoles::RELATION,
    roles::PgShadow::RELATION,
    roles::PgUser::RELATION,
    session::PgCursors::RELATION,
    session::PgPreparedStatements::RELATION,
    session::PgSettings::RELATION,
];

static TABLES: LazyLock<Vec<Arc<Table>>> = LazyLock::new(|| RELATIONS.iter().map(Relation::table).collect());

pub(crate) struct Relation {
    name: &'static str,
    /// PostgreSQL's, where it has the relation.
    oid: Oid,
    columns: &'static [(&'static str, Type)],
    read: fn(&Context) -> Result<Batch>,
}

impl Relation {
    fn table(&self) -> Arc<Table> {
        let column = |&(name, ty): &(&str, Type)| Column::new(name.trim_start_matches("r#"), ty);
        Arc::new(Table {
            columns: self.columns.iter().map(column).collect(),
            ..Table::new(self.oid, PG_CATALOG_SCHEMA, self.name, FIRST_ROLE)
        })
    }
}

pub(crate) fn tables() -> impl Iterator<Item = Arc<Table>> {
    TABLES.iter().cloned()
}

/// All the rows and columns of a system relation.
pub(crate) fn read(context: &Context, oid: Oid) -> Result<Batch> {
    let relation = RELATIONS.iter().find(|relation| relation.oid == oid);
    (relation.ok_or_else(|| Error::internal(format!("there is no system relation {oid}")))?.read)(context)
}
