//! Relations of every kind, and what sequences and views have besides.

use stampede_base::Oid;
use stampede_catalog::{Catalog, FIRST_USER_OID, Object, Persistence, ReplicaIdentity, Table, TypeForm};
use stampede_types::Type;

use super::{HEAP_ACCESS_METHOD, Privileges, listed, unless_empty};
use crate::system::built_in::method_oid;
use crate::system::reading::TOAST_BIT;
use crate::system::{Char, Name, NodeTree, Reading, Xid};

/// In PostgreSQL the built-in relations from this oid on are views, and those below it are tables.
const FIRST_BUILT_IN_VIEW: Oid = Oid(9000);

const TOAST_SCHEMA: Oid = Oid(99);
const SHARED_CATALOGS: [u32; 11] = [1213, 1214, 1260, 1261, 1262, 2396, 2964, 3592, 6000, 6100, 6243];

system_relation! {
    PgClass "pg_class" oid 1259 from classes, by oid, changing relpages reltuples;
    oid: Oid, relname: Name, relnamespace: Oid, reltype: Oid, reloftype: Oid, relowner: Oid, relam: Oid,
    relfilenode: Oid, reltablespace: Oid, relpages: i32, reltuples: f32, relallvisible: i32, relallfrozen: i32,
    reltoastrelid: Oid, relhasindex: bool, relisshared: bool, relpersistence: Char, relkind: Char, relnatts: i16,
    relchecks: i16, relhasrules: bool, relhastriggers: bool, relhassubclass: bool, relrowsecurity: bool,
    relforcerowsecurity: bool, relispopulated: bool, relreplident: Char, relispartition: bool, relrewrite: Oid,
    relfrozenxid: Xid, relminmxid: Xid, relacl: Privileges, reloptions: Option<Vec<String>>,
    relpartbound: Option<NodeTree>,
}

/// Which of the columns that need other objects, or the files, are read.
#[derive(Clone, Copy)]
struct Costly {
    pages: bool,
    tuples: bool,
    owner: bool,
    has_index: bool,
    has_triggers: bool,
    tablespace: bool,
    acl: bool,
}

fn classes(reading: &Reading) -> Vec<PgClass> {
    let costly = Costly {
        pages: reading.is_read("relpages"),
        tuples: reading.is_read("reltuples"),
        owner: reading.is_read("relowner"),
        has_index: reading.is_read("relhasindex"),
        has_triggers: reading.is_read("relhastriggers"),
        tablespace: reading.is_read("reltablespace"),
        acl: reading.is_read("relacl"),
    };
    let row = |object: &Object| {
        let (file, own) = (object.file(), of_its_kind(object, reading, costly)?);
        let pages =
            file.filter(|_| costly.pages).map_or(0, |file| reading.context.session.catalog.file_pages(file));
        Some(PgClass {
            oid: object.oid(),
            relname: Name(object.name().into()),
            relnamespace: object.home()?,
            reltype: object.ty().map_or(Oid(0), Type::oid),
            relfilenode: Oid(file.map_or(0, |file| file.id as u32)),
            reltablespace: match file.filter(|_| costly.tablespace) {
                Some(file) => reading.context.session.catalog.tablespace_of(file).unwrap_or_default(),
                None if own.relisshared => stampede_catalog::Tablespace::GLOBAL,
                None => Oid(0),
            },
            relpages: pages.try_into().unwrap_or(i32::MAX),
            relpersistence: Char(match file.map(|file| file.persistence) {
                _ if object.is_temporary() => b't',
                Some(Persistence::Unlogged) => b'u',
                _ => b'p',
            }),
            relhasrules: object.references().is_some(),
            relacl: costly.acl.then(|| reading.catalog.acl(object.oid()).cloned()).flatten(),
            ..own
        })
    };
    let mut rows: Vec<_> = reading.objects().into_iter().filter_map(row).collect();
    let holders: Vec<_> = rows.iter_mut().filter_map(take_toast_options).collect();
    rows.extend(holders);
    rows
}

/// `pg_dump` reads the options `toast.*` from a relation of their own, so a table that has any is given one.
fn take_toast_options(table: &mut PgClass) -> Option<PgClass> {
    let options = table.reloptions.as_mut()?;
    let taken = options.extract_if(.., |it| it.starts_with("toast.")).map(|it| it.replacen("toast.", "", 1));
    let reloptions = Some(unless_empty(taken.collect())?);
    table.reloptions.take_if(|rest| rest.is_empty());
    table.reltoastrelid = Oid(table.oid.0 | TOAST_BIT);
    Some(PgClass {
        oid: table.reltoastrelid,
        relname: Name(format!("pg_toast_{}", table.oid)),
        relnamespace: TOAST_SCHEMA,
        relowner: table.relowner,
        relpersistence: table.relpersistence,
        relkind: Char(b't'),
        relreplident: Char(b'n'),
        reloptions,
        ..Default::default()
    })
}

/// A row with only the columns that depend on the kind of relation.
fn of_its_kind(object: &Object, reading: &Reading, costly: Costly) -> Option<PgClass> {
    let (catalog, session) = (&reading.catalog, &reading.context.session.catalog);
    let rows_of = |table| {
        let statistics = costly.tuples.then(|| session.last_statistics(table)).flatten();
        statistics.map_or(-1.0, |statistics| statistics.rows as f32)
    };
    let common = |relowner, kind| PgClass {
        relowner,
        relkind: Char(kind),
        reltuples: -1.0,
        relnatts: object.columns().len() as i16,
        relhastriggers: !object.triggers().is_empty(),
        relispopulated: true,
        relreplident: Char(b'n'),
        ..Default::default()
    };
    Some(match object {
        Object::Table(table) if is_built_in_view(table) => common(table.owner, b'v'),
        Object::Table(table) => PgClass {
            relam: HEAP_ACCESS_METHOD,
            reltuples: rows_of(table),
            relhasindex: costly.has_index && catalog.indexes_of(table.oid).next().is_some(),
            relisshared: SHARED_CATALOGS.contains(&table.oid.0),
            relchecks: table.checks.len().try_into().unwrap_or(i16::MAX),
            relhastriggers: costly.has_triggers && has_triggers(table, catalog),
            relispopulated: table.materialized.as_ref().is_none_or(|it| it.is_populated),
            relreplident: Char(match table.replica_identity {
                ReplicaIdentity::Default if table.file.is_some() => b'd',
                ReplicaIdentity::Default | ReplicaIdentity::Nothing => b'n',
                ReplicaIdentity::Full => b'f',
                ReplicaIdentity::Index(_) => b'i',
            }),
            reloptions: listed(&table.options),
            ..common(table.owner, if table.materialized.is_some() { b'm' } else { b'r' })
        },
        Object::Index(index) => PgClass {
            relam: method_oid(index.method),
            reltuples: if costly.tuples { rows_of(catalog.table(index.table)?) } else { -1.0 },
            relnatts: (index.keys.len() + index.included.len()) as i16,
            reloptions: listed(&index.options),
            ..common(if costly.owner { catalog.table(index.table)?.owner } else { Oid(0) }, b'i')
        },
        Object::Sequence(sequence) => PgClass { reltuples: 1.0, relnatts: 3, ..common(sequence.owner, b'S') },
        Object::View(view) => PgClass { reloptions: listed(&view.options), ..common(view.owner, b'v') },
        Object::Type(ty) if matches!(ty.form, TypeForm::Composite(_)) => common(ty.owner, b'c'),
        _ => return None,
    })
}

pub(super) fn is_built_in_view(table: &Table) -> bool {
    (FIRST_BUILT_IN_VIEW..FIRST_USER_OID).contains(&table.oid)
}

/// In PostgreSQL triggers enforce foreign keys, and clients look for the keys only where there are triggers.
fn has_triggers(table: &Table, catalog: &Catalog) -> bool {
    let references_it = |other: &Object| matches!(other, Object::Table(it) if it.foreign_keys.iter().any(|key| key.referenced_table == table.oid));
    !table.triggers.is_empty()
        || !table.foreign_keys.is_empty()
        || catalog.dependents(table.oid).any(references_it)
}

system_relation! {
    PgSequence "pg_sequence" oid 2224 from sequences, by seqrelid;
    seqrelid: Oid, seqtypid: Oid, seqstart: i64, seqincrement: i64, seqmax: i64, seqmin: i64, seqcache: i64, seqcycle: bool,
}

fn sequences(reading: &Reading) -> Vec<PgSequence> {
    let sequences = reading
        .objects()
        .into_iter()
        .filter_map(|it| if let Object::Sequence(it) = it { Some(it) } else { None });
    let rows = sequences.map(|it| PgSequence {
        seqrelid: it.oid,
        seqtypid: it.ty.oid(),
        seqstart: it.start,
        seqincrement: it.increment,
        seqmax: it.max,
        seqmin: it.min,
        seqcache: it.cache,
        seqcycle: it.cycles,
    });
    rows.collect()
}

system_relation! {
    /// The rule that stands for a view's query has the view's id.
    PgRewrite "pg_rewrite" oid 2618 from rules, by oid ev_class;
    oid: Oid, rulename: Name, ev_class: Oid, ev_type: Char, ev_enabled: Char, is_instead: bool, ev_qual: NodeTree,
    ev_action: NodeTree,
}

fn rules(reading: &Reading) -> Vec<PgRewrite> {
    let row = |view: &Object| {
        Some(PgRewrite {
            oid: view.oid(),
            rulename: Name("_RETURN".into()),
            ev_class: view.oid(),
            ev_type: Char(b'1'),
            ev_enabled: Char(b'O'),
            is_instead: true,
            ev_qual: NodeTree("<>".into()),
            ev_action: NodeTree(view.query()?.into()),
        })
    };
    reading.objects().into_iter().filter_map(row).collect()
}
