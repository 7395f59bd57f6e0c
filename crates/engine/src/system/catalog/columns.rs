//! Columns and their defaults.

use std::borrow::Cow;

use stampede_base::Oid;
use stampede_catalog::{
    Catalog, Column, ColumnTuning, Generated, Generation, Index, KeySource, Object, Sequence,
};
use stampede_types::Type;

use super::relations::is_built_in_view;
use super::types::Storage;
use super::{Privileges, collation_oid, column_number, listed};
use crate::system::built_in::COMMAND_ID_TYPE;
use crate::system::{Char, Name, NodeTree, Reading};

system_relation! {
    PgAttribute "pg_attribute" oid 1249 from attributes, by attrelid;
    attrelid: Oid, attname: Name, atttypid: Oid, attlen: i16, attnum: i16, atttypmod: i32, attndims: i16,
    attbyval: bool, attalign: Char, attstorage: Char, attcompression: Char, attnotnull: bool, atthasdef: bool,
    atthasmissing: bool, attidentity: Char, attgenerated: Char, attisdropped: bool, attislocal: bool,
    attinhcount: i16, attcollation: Oid, attstattarget: Option<i16>, attacl: Privileges,
    attoptions: Option<Vec<String>>, attfdwoptions: Option<Vec<String>>, attmissingval: Option<String>,
}

fn attributes(reading: &Reading) -> Vec<PgAttribute> {
    let (catalog, mut rows) = (&reading.catalog, Vec::new());
    for object in reading.objects() {
        let columns = match object {
            Object::Index(index) => index_columns(index, catalog).into(),
            Object::Sequence(_) => Sequence::columns().into(),
            _ => Cow::Borrowed(object.columns()),
        };
        if matches!(object, Object::Sequence(_))
            || matches!(object, Object::Table(it) if !is_built_in_view(it))
        {
            rows.extend(system_attributes(object.oid()));
        }
        let grants = catalog.grants(object.oid());
        rows.extend(columns.iter().enumerate().map(|(position, column)| PgAttribute {
            attrelid: object.oid(),
            attnum: column_number(position),
            attacl: grants.and_then(|grants| grants.columns.get(&position)).cloned(),
            ..attribute(column)
        }));
    }
    rows
}

fn system_attributes(attrelid: Oid) -> impl Iterator<Item = PgAttribute> {
    let columns = [
        ("tableoid", Type::OID),
        ("cmax", Type::XID),
        ("xmax", Type::XID),
        ("cmin", Type::XID),
        ("xmin", Type::XID),
        ("ctid", Type::TID),
    ];
    (-6..).zip(columns).map(move |(attnum, (name, ty))| PgAttribute {
        attrelid,
        attnum,
        attnotnull: true,
        atttypid: if name.starts_with("cm") { COMMAND_ID_TYPE.0 } else { ty.oid() },
        ..attribute(&Column::new(name, ty))
    })
}

fn index_columns(index: &Index, catalog: &Catalog) -> Vec<Column> {
    let Some(table) = catalog.table(index.table) else { return Vec::new() };
    let keys = index.keys.iter().map(|key| {
        let name = match &key.source {
            KeySource::Column(position) => table.columns[*position].name.clone(),
            KeySource::Expression(sql) => expression_name(sql, catalog).unwrap_or_else(|| "expr".into()),
        };
        let ty = if index.method == stampede_catalog::AccessMethod::Hash { Type::INT4 } else { key.ty };
        let tuning = ColumnTuning { statistics_target: key.statistics_target, ..ColumnTuning::default() };
        Column { collation: key.order.collation, tuning, ..Column::new(name, ty) }
    });
    let included =
        index.included.iter().map(|&at| Column::new(&table.columns[at].name, table.columns[at].ty));
    let mut columns = Vec::<Column>::new();
    for column in keys.chain(included) {
        let mut names = std::iter::once(column.name.clone())
            .chain((1..).map(|number| format!("{}{number}", column.name)));
        let name = names.find(|name| columns.iter().all(|it| it.name != *name)).unwrap_or_default();
        columns.push(Column { name, ..column });
    }
    columns
}

fn expression_name(sql: &str, catalog: &Catalog) -> Option<String> {
    let name = stampede_binder::column_name(&stampede_syntax::parse_expression(sql).ok()?)?;
    match stampede_catalog::function_in_name(&name).and_then(|oid| catalog.get(oid)) {
        Some(Object::Function(function)) => Some(function.name.clone()),
        _ => Some(name),
    }
}

fn attribute(column: &Column) -> PgAttribute {
    let (ty, storage, tuning) = (column.ty, Storage::of(column.ty), &column.tuning);
    PgAttribute {
        attname: Name(column.name.clone()),
        atttypid: if column.is_dropped { Oid(0) } else { ty.oid() },
        attlen: ty.typlen(),
        atttypmod: if ty.is_domain() { Type::NO_MODIFIER } else { ty.modifier },
        attndims: ty.is_array_type().into(),
        attbyval: storage.is_by_value,
        attalign: storage.alignment,
        attstorage: tuning.storage.map_or(storage.strategy, |code| Char(code as u8)),
        attcompression: Char(tuning.compression.map_or(0, |code| code as u8)),
        attnotnull: column.not_null,
        atthasdef: declared_default(column).is_some(),
        atthasmissing: column.missing.is_some(),
        attidentity: Char(column.identity.map_or(0, |it| if it == Generation::Always { b'a' } else { b'd' })),
        attgenerated: Char(
            column.generated.map_or(0, |it| if it == Generated::Stored { b's' } else { b'v' }),
        ),
        attisdropped: column.is_dropped,
        attislocal: true,
        attcollation: collation_oid(ty, column.collation),
        attstattarget: tuning.statistics_target,
        attoptions: listed(&tuning.options),
        ..Default::default()
    }
}

/// To clients an identity column has no default.
pub(super) fn declared_default(column: &Column) -> Option<&String> {
    column.default.as_ref().filter(|_| column.identity.is_none() && !column.is_dropped)
}

system_relation! {
    PgAttrdef "pg_attrdef" oid 2604 from defaults, by adrelid oid;
    oid: Oid, adrelid: Oid, adnum: i16, adbin: NodeTree,
}

fn defaults(reading: &Reading) -> Vec<PgAttrdef> {
    let rows = reading.objects().into_iter().flat_map(|relation| {
        relation.columns().iter().enumerate().filter_map(|(position, column)| {
            let adbin = NodeTree(declared_default(column)?.clone());
            Some(PgAttrdef {
                oid: column.oid,
                adrelid: relation.oid(),
                adnum: column_number(position),
                adbin,
            })
        })
    });
    rows.collect()
}
