//! Views and functions.

use stampede_base::{Oid, Result};
use stampede_catalog::{Function, Language, Object};

use super::{Char, FromZero};
use crate::context::Context;
use crate::system::Name;

system_relation! {
    /// A definition is the query as it was written.
    PgViews "pg_views" oid 12028 reader views;
    schemaname: Name, viewname: Name, viewowner: Option<Name>, definition: String,
}

fn views(context: &Context) -> Result<Vec<PgViews>> {
    let session = &context.session.catalog;
    let (catalog, roles) = (session.current(), session.shared());
    let views = catalog
        .objects()
        .filter_map(|object| if let Object::View(view) = object { Some(view) } else { None });
    let rows = views.map(|view| PgViews {
        schemaname: Name(session.schema_name(view.schema)),
        viewname: Name(view.name.clone()),
        viewowner: roles.get(view.owner).map(|role| Name(role.name().into())),
        definition: view.sql.clone(),
    });
    Ok(rows.collect())
}

system_relation! {
    /// Only the functions that users defined.
    PgProc "pg_proc" oid 1255 reader functions;
    oid: Oid, proname: Name, pronamespace: Oid, proowner: Oid, prolang: Oid, procost: f32, prorows: f32,
    prokind: Char, prosecdef: bool, proisstrict: bool, proretset: bool, provolatile: Char, proparallel: Char,
    pronargs: i16, pronargdefaults: i16, prorettype: Oid, proargtypes: FromZero<Oid>, prosrc: String,
}

fn functions(context: &Context) -> Result<Vec<PgProc>> {
    let catalog = context.session.catalog.current();
    Ok(catalog
        .objects()
        .filter_map(|it| if let Object::Function(it) = it { Some(row_of(it)) } else { None })
        .collect())
}

fn row_of(function: &Function) -> PgProc {
    PgProc {
        oid: function.oid,
        proname: Name(function.name.clone()),
        pronamespace: function.schema,
        proowner: function.owner,
        prolang: Oid(if function.language == Language::Sql { 14 } else { 13647 }),
        procost: function.cost,
        prorows: function.rows,
        prokind: Char(b'f'),
        prosecdef: false,
        proisstrict: function.is_strict,
        proretset: function.returns_set,
        provolatile: Char(b"isv"[function.volatility as usize]),
        proparallel: Char(b"sru"[function.parallel as usize]),
        pronargs: function.inputs().count() as i16,
        pronargdefaults: function.inputs().filter(|input| input.default.is_some()).count() as i16,
        prorettype: function.result.oid(),
        proargtypes: FromZero(function.inputs().map(|input| input.ty.oid()).collect()),
        prosrc: function.source.clone(),
    }
}
