//! Columns, their defaults, and types.

use stampede_base::{Oid, Result};
use stampede_catalog::{Catalog, Column, Generation, Index, Object, PG_CATALOG_SCHEMA};
use stampede_types::{Category, Collation, Kind, Type};

use super::{Char, Privileges, collation_oid, column_number};
use crate::context::Context;
use crate::schema::FIRST_ROLE;
use crate::system::Name;

system_relation! {
    PgAttribute "pg_attribute" oid 1249 reader attributes;
    attrelid: Oid, attname: Name, atttypid: Oid, attlen: i16, attnum: i16, atttypmod: i32, attndims: i16,
    attbyval: bool, attalign: Char, attstorage: Char, attcompression: Char, attnotnull: bool, atthasdef: bool,
    atthasmissing: bool, attidentity: Char, attgenerated: Char, attisdropped: bool, attislocal: bool,
    attinhcount: i16, attcollation: Oid, attstattarget: Option<i16>, attacl: Privileges,
    attoptions: Option<Vec<String>>, attfdwoptions: Option<Vec<String>>,
}

fn attributes(context: &Context) -> Result<Vec<PgAttribute>> {
    let (catalog, mut rows) = (context.session.catalog.current(), Vec::new());
    for object in catalog.objects() {
        let columns = match object {
            Object::Table(table) => &table.columns,
            Object::View(view) => &view.columns,
            Object::Index(index) => &columns_of(index, &catalog),
            _ => continue,
        };
        rows.extend(
            columns.iter().enumerate().map(|(position, column)| attribute(object.oid(), position, column)),
        );
    }
    Ok(rows)
}

fn columns_of(index: &Index, catalog: &Catalog) -> Vec<Column> {
    let Some(table) = catalog.table(index.table) else { return Vec::new() };
    let keys = index.keys.iter().map(|key| {
        let name = key.column().map_or("expr", |position| &table.columns[position].name);
        Column { collation: key.order.collation, ..Column::new(name, key.ty) }
    });
    keys.chain(index.included.iter().map(|&at| Column::new(&table.columns[at].name, table.columns[at].ty)))
        .collect()
}

fn attribute(relation: Oid, position: usize, column: &Column) -> PgAttribute {
    let ty = type_row(column.ty);
    PgAttribute {
        attrelid: relation,
        attname: Name(column.name.clone()),
        atttypid: if column.is_dropped { Oid(0) } else { ty.oid },
        attlen: ty.typlen,
        attnum: column_number(position),
        atttypmod: column.ty.modifier,
        attndims: column.ty.is_array.into(),
        attbyval: ty.typbyval,
        attalign: ty.typalign,
        attstorage: ty.typstorage,
        attnotnull: column.not_null,
        atthasdef: declared_default(column).is_some(),
        atthasmissing: column.missing.is_some(),
        attidentity: Char(match column.identity {
            None => 0,
            Some(Generation::Always) => b'a',
            Some(Generation::ByDefault) => b'd',
        }),
        attisdropped: column.is_dropped,
        attislocal: true,
        attcollation: collation_oid(column.ty, column.collation),
        ..Default::default()
    }
}

/// To clients an identity column has no default.
fn declared_default(column: &Column) -> Option<&String> {
    column.default.as_ref().filter(|_| column.identity.is_none())
}

system_relation! {
    /// A default is not an object here, so it has no oid.
    PgAttrdef "pg_attrdef" oid 2604 reader defaults;
    oid: Option<Oid>, adrelid: Oid, adnum: i16, adbin: String,
}

fn defaults(context: &Context) -> Result<Vec<PgAttrdef>> {
    let catalog = context.session.catalog.current();
    let rows = catalog.objects().filter_map(|object| catalog.table(object.oid())).flat_map(|table| {
        table.live_columns().filter_map(|(position, column)| {
            let adbin = declared_default(column)?.clone();
            Some(PgAttrdef { oid: None, adrelid: table.oid, adnum: column_number(position), adbin })
        })
    });
    Ok(rows.collect())
}

system_relation! {
    /// Types have no functions that SQL can name, so those columns are NULL.
    PgType "pg_type" oid 1247 reader types;
    oid: Oid, typname: Name, typnamespace: Oid, typowner: Oid, typlen: i16, typbyval: bool, typtype: Char,
    typcategory: Char, typispreferred: bool, typisdefined: bool, typdelim: Char, typrelid: Oid,
    typsubscript: Option<String>, typelem: Oid, typarray: Oid, typinput: Option<String>, typoutput: Option<String>,
    typreceive: Option<String>, typsend: Option<String>, typmodin: Option<String>, typmodout: Option<String>,
    typanalyze: Option<String>, typalign: Char, typstorage: Char, typnotnull: bool, typbasetype: Oid,
    typtypmod: i32, typndims: i32, typcollation: Oid, typdefaultbin: Option<String>, typdefault: Option<String>,
    typacl: Privileges,
}

fn types(_: &Context) -> Result<Vec<PgType>> {
    let types = Kind::ALL.iter().flat_map(|&kind| [Type::of(kind), Type::of(kind).array()]);
    Ok(types.filter(|ty| ty.oid() != Oid(0)).map(type_row).collect())
}

fn type_row(ty: Type) -> PgType {
    let is_pseudo = matches!(ty.element().category(), Category::Pseudo | Category::Unknown);
    PgType {
        oid: ty.oid(),
        typname: Name(ty.catalog_name()),
        typnamespace: PG_CATALOG_SCHEMA,
        typowner: FIRST_ROLE,
        typlen: ty.typlen(),
        typbyval: matches!(ty.typlen(), 1 | 2 | 4 | 8),
        typtype: Char(if is_pseudo { b'p' } else { b'b' }),
        typcategory: Char(ty.category().code()),
        typispreferred: ty.is_preferred(),
        typisdefined: true,
        typdelim: Char(b','),
        typelem: if ty.is_array { ty.element().oid() } else { Oid(0) },
        typarray: if ty.is_array { Oid(0) } else { ty.array().oid() },
        typalign: Char(alignment(ty)),
        typstorage: Char(match (ty.typlen(), ty.kind) {
            (-1, Kind::Numeric) if !ty.is_array => b'm',
            (-1, _) => b'x',
            _ => b'p',
        }),
        typtypmod: Type::NO_MODIFIER,
        typcollation: collation_oid(ty, Collation::Default),
        ..Default::default()
    }
}

/// As PostgreSQL reports it. Pages here have no padding.
fn alignment(ty: Type) -> u8 {
    match (ty.kind, ty.element().typlen()) {
        (Kind::Interval | Kind::Record, _) | (_, 8) => b'd',
        _ if ty.is_array => b'i',
        (_, 2 | 6) => b's',
        (_, 4 | -1) => b'i',
        _ => b'c',
    }
}
