//! Indexes, their methods and their operator classes.

use stampede_base::Oid;
use stampede_catalog::{
    AccessMethod, Catalog, Constraint, Index, IndexKey, Object, PG_CATALOG_SCHEMA, ReplicaIdentity,
};

use super::{HEAP_ACCESS_METHOD, collation_oid, column_number};
use crate::schema::FIRST_ROLE;
use crate::system::built_in::{CLASSES, method_oid};
use crate::system::{Char, List, Name, NodeTree, Reading, Regproc, operator_class_of};

system_relation! {
    PgIndex "pg_index" oid 2610 from indexes, by indexrelid indrelid;
    indexrelid: Oid, indrelid: Oid, indnatts: i16, indnkeyatts: i16, indisunique: bool, indnullsnotdistinct: bool,
    indisprimary: bool, indisexclusion: bool, indimmediate: bool, indisclustered: bool, indisvalid: bool,
    indcheckxmin: bool, indisready: bool, indislive: bool, indisreplident: bool, indkey: List<i16>,
    indcollation: List<Oid>, indclass: List<Oid>, indoption: List<i16>, indexprs: Option<NodeTree>,
    indpred: Option<NodeTree>,
}

fn indexes(reading: &Reading) -> Vec<PgIndex> {
    let indexes = reading
        .objects()
        .into_iter()
        .filter_map(|it| if let Object::Index(it) = it { Some(it) } else { None });
    indexes.map(|index| row(index, &reading.catalog, reading.is_read("indclass"))).collect()
}

fn row(index: &Index, catalog: &Catalog, has_classes: bool) -> PgIndex {
    let keys = index.keys.iter().map(|key| key.column().map_or(0, column_number));
    let option = |key: &IndexKey| i16::from(key.order.descending) | i16::from(key.order.nulls_first) << 1;
    let class = |key| operator_class_of(index, key).map_or(Oid(0), |class| class.oid);
    let computed_keys = index.keys.iter().filter(|key| key.column().is_none()).count();
    PgIndex {
        indexrelid: index.oid,
        indrelid: index.table,
        indnatts: (index.keys.len() + index.included.len()) as i16,
        indnkeyatts: index.keys.len() as i16,
        indisunique: index.is_unique,
        indnullsnotdistinct: !index.nulls_are_distinct,
        indisprimary: index.constraint == Some(Constraint::PrimaryKey),
        indimmediate: !index.deferral.is_deferrable(),
        indisclustered: index.is_clustered,
        indisvalid: true,
        indisready: true,
        indislive: true,
        indisreplident: catalog
            .table(index.table)
            .is_some_and(|it| it.replica_identity == ReplicaIdentity::Index(index.oid)),
        indkey: List(keys.chain(index.included.iter().copied().map(column_number)).collect()),
        indcollation: List(index.keys.iter().map(|key| collation_oid(key.ty, key.order.collation)).collect()),
        indclass: List(index.keys.iter().filter(|_| has_classes).map(class).collect()),
        indoption: List(index.keys.iter().map(option).collect()),
        indexprs: (computed_keys > 0)
            .then(|| NodeTree(index.expressions().take(computed_keys).collect::<Vec<_>>().join(", "))),
        indpred: index.predicate.clone().map(NodeTree),
        ..Default::default()
    }
}

system_relation! {
    PgAm "pg_am" oid 2601 from access_methods, by;
    oid: Oid, amname: Name, amhandler: Regproc, amtype: Char,
}

fn access_methods(_: &Reading) -> Vec<PgAm> {
    let of_index = |method: AccessMethod, handler| (method_oid(method), method.name(), handler, b'i');
    let methods = [
        (HEAP_ACCESS_METHOD, "heap", 3, b't'),
        of_index(AccessMethod::BTree, 330),
        of_index(AccessMethod::Hash, 331),
    ];
    methods
        .map(|(oid, name, handler, kind)| PgAm {
            oid,
            amname: Name(name.into()),
            amhandler: Regproc(Oid(handler)),
            amtype: Char(kind),
        })
        .into()
}

system_relation! {
    PgOpclass "pg_opclass" oid 2616 from operator_classes, by;
    oid: Oid, opcmethod: Oid, opcname: Name, opcnamespace: Oid, opcowner: Oid, opcfamily: Oid, opcintype: Oid,
    opcdefault: bool, opckeytype: Oid,
}

fn operator_classes(_: &Reading) -> Vec<PgOpclass> {
    let rows = CLASSES.iter().map(|class| PgOpclass {
        oid: class.oid,
        opcmethod: class.method,
        opcname: Name(class.name.into()),
        opcnamespace: PG_CATALOG_SCHEMA,
        opcowner: FIRST_ROLE,
        opcfamily: class.family.0,
        opcintype: class.input,
        opcdefault: class.is_default,
        opckeytype: Oid(0),
    });
    rows.collect()
}

system_relation! {
    PgOpfamily "pg_opfamily" oid 2753 from operator_families, by;
    oid: Oid, opfmethod: Oid, opfname: Name, opfnamespace: Oid, opfowner: Oid,
}

fn operator_families(_: &Reading) -> Vec<PgOpfamily> {
    let families: std::collections::BTreeSet<_> =
        CLASSES.iter().map(|class| (class.family, class.method)).collect();
    let rows = families.into_iter().map(|((oid, name), opfmethod)| PgOpfamily {
        oid,
        opfmethod,
        opfname: Name(name.into()),
        opfnamespace: PG_CATALOG_SCHEMA,
        opfowner: FIRST_ROLE,
    });
    rows.collect()
}
