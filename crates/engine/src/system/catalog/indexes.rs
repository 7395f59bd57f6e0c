//! Indexes.

use stampede_base::{Oid, Result};
use stampede_catalog::{Constraint, Index, IndexKey};

use super::{FromZero, collation_oid, column_number};
use crate::context::Context;
use crate::system::Name;

system_relation! {
    PgIndex "pg_index" oid 2610 reader indexes;
    indexrelid: Oid, indrelid: Oid, indnatts: i16, indnkeyatts: i16, indisunique: bool, indnullsnotdistinct: bool,
    indisprimary: bool, indisexclusion: bool, indimmediate: bool, indisclustered: bool, indisvalid: bool,
    indcheckxmin: bool, indisready: bool, indislive: bool, indisreplident: bool, indkey: FromZero<i16>,
    indcollation: FromZero<Oid>, indclass: Option<FromZero<Oid>>, indoption: FromZero<i16>,
    indexprs: Option<String>, indpred: Option<String>,
}

fn indexes(context: &Context) -> Result<Vec<PgIndex>> {
    let catalog = context.session.catalog.current();
    Ok(catalog.objects().filter_map(|object| catalog.index(object.oid())).map(|index| row(index)).collect())
}

fn row(index: &Index) -> PgIndex {
    let keys = index.keys.iter().map(|key| key.column().map_or(0, column_number));
    let option = |key: &IndexKey| i16::from(key.order.descending) | i16::from(key.order.nulls_first) << 1;
    let computed_keys = index.keys.iter().filter(|key| key.column().is_none()).count();
    PgIndex {
        indexrelid: index.oid,
        indrelid: index.table,
        indnatts: (index.keys.len() + index.included.len()) as i16,
        indnkeyatts: index.keys.len() as i16,
        indisunique: index.is_unique,
        indnullsnotdistinct: !index.nulls_are_distinct,
        indisprimary: index.constraint == Some(Constraint::PrimaryKey),
        indimmediate: true,
        indisvalid: true,
        indisready: true,
        indislive: true,
        indkey: FromZero(keys.chain(index.included.iter().copied().map(column_number)).collect()),
        indcollation: FromZero(
            index.keys.iter().map(|key| collation_oid(key.ty, key.order.collation)).collect(),
        ),
        indoption: FromZero(index.keys.iter().map(option).collect()),
        indexprs: (computed_keys > 0)
            .then(|| index.expressions().take(computed_keys).collect::<Vec<_>>().join(", ")),
        indpred: index.predicate.clone(),
        ..Default::default()
    }
}

system_relation! {
    PgIndexes "pg_indexes" oid 12043 reader definitions;
    schemaname: Name, tablename: Name, indexname: Name, tablespace: Option<Name>, indexdef: Option<String>,
}

fn definitions(context: &Context) -> Result<Vec<PgIndexes>> {
    let (session, catalog) = (&context.session.catalog, context.session.catalog.current());
    let indexes = catalog.objects().filter_map(|object| catalog.index(object.oid()));
    let rows =
        indexes.filter_map(|index| Some((index, catalog.table(index.table)?))).map(|(index, table)| {
            PgIndexes {
                schemaname: Name(session.schema_name(index.schema)),
                tablename: Name(table.name.clone()),
                indexname: Name(index.name.clone()),
                tablespace: None,
                indexdef: session.index_definition(index.oid),
            }
        });
    Ok(rows.collect())
}
