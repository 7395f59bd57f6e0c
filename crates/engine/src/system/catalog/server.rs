//! Databases, schemas and access methods.

use stampede_base::{Oid, Result};
use stampede_catalog::Object;
use stampede_types::Encoding;

use super::{BTREE_ACCESS_METHOD, Char, HEAP_ACCESS_METHOD, Privileges};
use crate::context::Context;
use crate::system::{Name, Xid};

const DEFAULT_TABLESPACE: Oid = Oid(1663);
const LOCALE: &str = "C.UTF-8";

system_relation! {
    PgDatabase "pg_database" oid 1262 reader databases;
    oid: Oid, datname: Name, datdba: Oid, encoding: i32, datlocprovider: Char, datistemplate: bool,
    datallowconn: bool, dathasloginevt: bool, datconnlimit: i32, datfrozenxid: Xid, datminmxid: Xid,
    dattablespace: Oid, datcollate: &'static str, datctype: &'static str, datlocale: &'static str,
    daticurules: Option<String>, datcollversion: Option<String>, datacl: Privileges,
}

fn databases(context: &Context) -> Result<Vec<PgDatabase>> {
    let row = |object: &Object| {
        let Object::Database(database) = object else { return None };
        Some(PgDatabase {
            oid: database.oid,
            datname: Name(database.name.clone()),
            datdba: database.owner,
            encoding: Encoding::UTF8.id(),
            datlocprovider: Char(b'b'),
            datallowconn: true,
            datconnlimit: -1,
            dattablespace: DEFAULT_TABLESPACE,
            datcollate: LOCALE,
            datctype: LOCALE,
            datlocale: LOCALE,
            ..Default::default()
        })
    };
    Ok(context.session.catalog.shared().objects().filter_map(row).collect())
}

system_relation! {
    PgNamespace "pg_namespace" oid 2615 reader schemas;
    oid: Oid, nspname: Name, nspowner: Oid, nspacl: Privileges,
}

fn schemas(context: &Context) -> Result<Vec<PgNamespace>> {
    let row = |object: &Object| {
        let Object::Schema(it) = object else { return None };
        Some(PgNamespace { oid: it.oid, nspname: Name(it.name.clone()), nspowner: it.owner, nspacl: None })
    };
    Ok(context.session.catalog.current().objects().filter_map(row).collect())
}

system_relation! {
    PgAm "pg_am" oid 2601 reader access_methods;
    oid: Oid, amname: Name, amhandler: &'static str, amtype: Char,
}

fn access_methods(_: &Context) -> Result<Vec<PgAm>> {
    let methods = [
        (HEAP_ACCESS_METHOD, "heap", "heap_tableam_handler", b't'),
        (BTREE_ACCESS_METHOD, "btree", "bthandler", b'i'),
    ];
    Ok(methods
        .map(|(oid, name, amhandler, kind)| PgAm {
            oid,
            amname: Name(name.into()),
            amhandler,
            amtype: Char(kind),
        })
        .into())
}
