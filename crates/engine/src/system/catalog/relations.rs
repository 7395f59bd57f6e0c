//! Relations of every kind, and the listings of tables and sequences.

use stampede_base::{Oid, Result};
use stampede_catalog::{Catalog, FIRST_USER_OID, Object, Persistence, Table};
use stampede_types::Type;

use super::{BTREE_ACCESS_METHOD, Char, FromZero, HEAP_ACCESS_METHOD, Privileges, listed};
use crate::context::Context;
use crate::schema::SessionCatalog;
use crate::system::{Name, Xid};

/// In PostgreSQL the built-in relations from this oid on are views, and those below it are tables.
const FIRST_BUILT_IN_VIEW: Oid = Oid(12000);

system_relation! {
    PgClass "pg_class" oid 1259 reader classes;
    oid: Oid, relname: Name, relnamespace: Oid, reltype: Oid, reloftype: Oid, relowner: Oid, relam: Oid,
    relfilenode: Oid, reltablespace: Oid, relpages: i32, reltuples: f32, relallvisible: i32, relallfrozen: i32,
    reltoastrelid: Oid, relhasindex: bool, relisshared: bool, relpersistence: Char, relkind: Char, relnatts: i16,
    relchecks: i16, relhasrules: bool, relhastriggers: bool, relhassubclass: bool, relrowsecurity: bool,
    relforcerowsecurity: bool, relispopulated: bool, relreplident: Char, relispartition: bool, relrewrite: Oid,
    relfrozenxid: Xid, relminmxid: Xid, relacl: Privileges, reloptions: Option<Vec<String>>,
    relpartbound: Option<String>,
}

fn classes(context: &Context) -> Result<Vec<PgClass>> {
    let (session, catalog) = (&context.session.catalog, context.session.catalog.current());
    let row = |object: &Object| {
        let file = object.file();
        Some(PgClass {
            oid: object.oid(),
            relname: Name(object.name().into()),
            relnamespace: object.schema()?,
            relfilenode: Oid(file.map_or(0, |file| file.id as u32)),
            relpages: file.map_or(0, |file| session.file_pages(file)).try_into().unwrap_or(i32::MAX),
            relpersistence: Char(match file.map(|file| file.persistence) {
                None if object.is_temporary() => b't',
                None | Some(Persistence::Permanent) => b'p',
                Some(Persistence::Unlogged) => b'u',
                Some(Persistence::Temporary) => b't',
            }),
            relispopulated: true,
            ..of_its_kind(object, &catalog, session)?
        })
    };
    Ok(catalog.objects().filter_map(row).collect())
}

/// A row with only the columns that depend on the kind of relation.
fn of_its_kind(object: &Object, catalog: &Catalog, session: &SessionCatalog) -> Option<PgClass> {
    let rows_of = |table| session.last_statistics(table).map_or(-1.0, |statistics| statistics.rows as f32);
    let common = PgClass { relreplident: Char(b'n'), ..Default::default() };
    Some(match object {
        Object::Table(table) => PgClass {
            relowner: table.owner,
            relam: if is_view(table) { Oid(0) } else { HEAP_ACCESS_METHOD },
            reltuples: rows_of(table),
            relhasindex: catalog.indexes_of(table.oid).next().is_some(),
            relkind: Char(if is_view(table) { b'v' } else { b'r' }),
            relnatts: table.columns.len() as i16,
            relchecks: table.checks.len().try_into().unwrap_or(i16::MAX),
            relreplident: if table.file.is_some() { Char(b'd') } else { common.relreplident },
            reloptions: listed(&table.options),
            ..common
        },
        Object::Index(index) => PgClass {
            relowner: catalog.table(index.table)?.owner,
            relam: BTREE_ACCESS_METHOD,
            reltuples: rows_of(catalog.table(index.table)?),
            relkind: Char(b'i'),
            relnatts: (index.keys.len() + index.included.len()) as i16,
            reloptions: listed(&index.options),
            ..common
        },
        Object::Sequence(sequence) => {
            PgClass { relowner: sequence.owner, reltuples: 1.0, relkind: Char(b'S'), ..common }
        }
        Object::View(view) => PgClass {
            relowner: view.owner,
            reltuples: -1.0,
            relkind: Char(b'v'),
            relnatts: view.columns.len() as i16,
            ..common
        },
        _ => return None,
    })
}

fn is_view(table: &Table) -> bool {
    (FIRST_BUILT_IN_VIEW..FIRST_USER_OID).contains(&table.oid)
}

system_relation! {
    PgTables "pg_tables" oid 12033 reader tables;
    schemaname: Name, tablename: Name, tableowner: Option<Name>, tablespace: Option<Name>, hasindexes: bool,
    hasrules: bool, hastriggers: bool, rowsecurity: bool,
}

fn tables(context: &Context) -> Result<Vec<PgTables>> {
    let (session, catalog) = (&context.session.catalog, context.session.catalog.current());
    let roles = session.shared();
    let tables =
        catalog.objects().filter_map(|object| catalog.table(object.oid())).filter(|table| !is_view(table));
    let rows = tables.map(|table| PgTables {
        schemaname: Name(session.schema_name(table.schema)),
        tablename: Name(table.name.clone()),
        tableowner: roles.get(table.owner).map(|role| Name(role.name().into())),
        hasindexes: catalog.indexes_of(table.oid).next().is_some(),
        ..Default::default()
    });
    Ok(rows.collect())
}

system_relation! {
    PgSequences "pg_sequences" oid 12048 reader sequences;
    schemaname: Name, sequencename: Name, sequenceowner: Option<Name>, data_type: Option<Type>, start_value: i64,
    min_value: i64, max_value: i64, increment_by: i64, cycle: bool, cache_size: i64, last_value: Option<i64>,
}

fn sequences(context: &Context) -> Result<Vec<PgSequences>> {
    let (session, catalog) = (&context.session.catalog, context.session.catalog.current());
    let (roles, storage) = (session.shared(), &context.session.engine.storage);
    let rows =
        catalog.objects().filter_map(|object| catalog.sequence(object.oid())).map(|sequence| PgSequences {
            schemaname: Name(session.schema_name(sequence.schema)),
            sequencename: Name(sequence.name.clone()),
            sequenceowner: roles.get(sequence.owner).map(|role| Name(role.name().into())),
            data_type: Some(sequence.ty),
            start_value: sequence.start,
            min_value: sequence.min,
            max_value: sequence.max,
            increment_by: sequence.increment,
            cycle: sequence.cycles,
            cache_size: sequence.cache,
            last_value: storage
                .sequence_state(sequence.file.id)
                .filter(|state| state.is_called)
                .map(|state| state.last),
        });
    Ok(rows.collect())
}

system_relation! {
    PgInherits "pg_inherits" oid 2611 reader no_rows;
    inhrelid: Oid, inhparent: Oid, inhseqno: i32, inhdetachpending: bool,
}

system_relation! {
    PgPartitionedTable "pg_partitioned_table" oid 3350 reader no_rows;
    partrelid: Oid, partstrat: Char, partnatts: i16, partdefid: Oid, partattrs: FromZero<i16>,
    partclass: FromZero<Oid>, partcollation: FromZero<Oid>, partexprs: Option<String>,
}

/// No table inherits from another, or has partitions.
fn no_rows<Row>(_: &Context) -> Result<Vec<Row>> {
    Ok(Vec::new())
}
