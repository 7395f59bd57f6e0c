//! System relations: tables whose rows are computed when they are read. See `README.md`.
//!
//! Each is a row struct and a reader, declared with [`system_relation!`] and listed in [`RELATIONS`].

/// Declares a row struct, and its `RELATION`.
///
/// A `reader` is a `fn(&Context) -> Result<Vec<Row>>`. A relation that follows from the schema alone has instead
/// a `fn(&Reading) -> Vec<Row>`, and names the columns that [`Reading::objects`] can be narrowed `by`, and those
/// that are `changing` even while the schema is not.
macro_rules! system_relation {
    ($(#[$doc:meta])* $row:ident $name:literal oid $oid:literal reader $reader:path; $($fields:tt)*) => {
        system_relation! {
            @declare $(#[$doc])* $row $name $oid, None, |reading: &$crate::system::Reading| $reader(reading.context); $($fields)*
        }
    };
    ($(#[$doc:meta])* $row:ident $name:literal oid $oid:literal from $reader:path, by $($key:ident)* $(, changing $($changing:ident)*)?;
     $($fields:tt)*) => {
        system_relation! {
            @declare $(#[$doc])* $row $name $oid,
            Some($crate::system::Derivation { keys: &[$(stringify!($key)),*], changing: &[$($(stringify!($changing)),*)?] }),
            |reading| stampede_base::Result::<_>::Ok($reader(reading)); $($fields)*
        }
    };
    (@declare $(#[$doc:meta])* $row:ident $name:literal $oid:literal, $derivation:expr, $reader:expr;
     $($field:ident: $ty:ty),* $(,)?) => {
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
                derivation: $derivation,
                read: |reading, wanted| {
                    let read: fn(&$crate::system::Reading) -> stampede_base::Result<Vec<$row>> = $reader;
                    let fields: &[fn(&$row) -> &dyn $crate::system::Value] = &[$(|row| &row.$field,)*];
                    $crate::system::to_batch(&read(reading)?, Self::RELATION.columns, fields, wanted)
                },
            };
        }
    };
}

mod activity;
mod built_in;
mod catalog;
mod declared;
mod field;
mod locks;
mod progress;
mod reading;
mod replication;
mod roles;
mod session;
mod statistics;
mod zones;

use std::sync::Arc;

pub(crate) use built_in::{Routine, declaring_type, operator_class_of, type_name};
pub(crate) use catalog::columns_read;
pub(crate) use catalog::functions::{parameter_modes, result_type};
pub(crate) use field::{Bytes, Char, Field, List, Name, NodeTree, Regproc, Timestamp, Value, Xid, to_batch};
pub(crate) use reading::{Derivation, KeptRows, Reading, read};
use stampede_base::{Oid, Result};
use stampede_catalog::{Column, Object, PG_CATALOG_SCHEMA, Table};
use stampede_types::Type;
use stampede_vector::Batch;
pub(crate) use statistics::reset as reset_statistics;

use crate::schema::FIRST_ROLE;

pub(crate) const INFORMATION_SCHEMA: Oid = Oid(13328);

const RELATIONS: &[Relation] = &[
    activity::PgStatActivity::RELATION,
    activity::PgStatSsl::RELATION,
    activity::PgStatUndo::RELATION,
    activity::PgStatWal::RELATION,
    activity::PgWaitEvents::RELATION,
    activity::PgWaitHistory::RELATION,
    catalog::columns::PgAttribute::RELATION,
    catalog::columns::PgAttrdef::RELATION,
    catalog::comments::PgDescription::RELATION,
    catalog::comments::PgShdescription::RELATION,
    catalog::constraints::PgConstraint::RELATION,
    catalog::constraints::PgTrigger::RELATION,
    catalog::dependencies::PgDepend::RELATION,
    catalog::functions::PgProc::RELATION,
    catalog::functions::PgAggregate::RELATION,
    catalog::functions::PgLanguage::RELATION,
    catalog::indexes::PgIndex::RELATION,
    catalog::indexes::PgAm::RELATION,
    catalog::indexes::PgOpclass::RELATION,
    catalog::indexes::PgOpfamily::RELATION,
    catalog::operators::PgOperator::RELATION,
    catalog::operators::PgCast::RELATION,
    catalog::relations::PgClass::RELATION,
    catalog::relations::PgSequence::RELATION,
    catalog::relations::PgRewrite::RELATION,
    catalog::server::PgDatabase::RELATION,
    catalog::server::PgNamespace::RELATION,
    catalog::server::PgInitPrivs::RELATION,
    catalog::server::PgTablespace::RELATION,
    catalog::server::PgExtension::RELATION,
    catalog::types::PgType::RELATION,
    catalog::types::PgEnum::RELATION,
    catalog::types::PgCollation::RELATION,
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
    roles::PgShdepend::RELATION,
    roles::PgUser::RELATION,
    replication::PgReplicationSlots::RELATION,
    replication::PgStatArchiver::RELATION,
    replication::PgStatReplication::RELATION,
    replication::PgStatWalReceiver::RELATION,
    session::PgCursors::RELATION,
    session::PgPreparedStatements::RELATION,
    session::PgSettings::RELATION,
    statistics::PgStatAllIndexes::RELATION,
    statistics::PgStatAllTables::RELATION,
    statistics::PgStatDatabase::RELATION,
    statistics::PgStats::RELATION,
    zones::PgTimezoneAbbrevs::RELATION,
    zones::PgTimezoneNames::RELATION,
];

pub(crate) struct Relation {
    name: &'static str,
    /// PostgreSQL's, where it has the relation.
    oid: Oid,
    columns: &'static [(&'static str, Type)],
    derivation: Option<Derivation>,
    /// Gives the columns at these positions.
    read: fn(&Reading, &[usize]) -> Result<Batch>,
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

/// The relations and functions that every database has.
pub(crate) fn objects() -> Result<impl Iterator<Item = Object>> {
    Ok(RELATIONS.iter().map(|relation| Object::Table(relation.table())).chain(declared::objects()?))
}

fn relation_of(oid: Oid) -> Option<&'static Relation> {
    RELATIONS.iter().find(|relation| relation.oid == oid)
}
