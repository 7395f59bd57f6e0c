//! Databases, schemas, tablespaces and extensions.

use stampede_base::{Oid, Result};
use stampede_catalog::{Database, Object, PG_CATALOG_SCHEMA, PUBLIC_SCHEMA, Role};
use stampede_types::{Encoding, Provider};

use super::Privileges;
use super::types::spec_of;
use crate::access::Securable;
use crate::context::Context;
use crate::schema::{FIRST_ROLE, PLPGSQL_EXTENSION, class, open_schema_acl};
use crate::system::{Char, Name, Reading, Routine, Xid};

const PLAIN_LOCALE: &str = "C.UTF-8";

system_relation! {
    PgDatabase "pg_database" oid 1262 reader databases;
    oid: Oid, datname: Name, datdba: Oid, encoding: i32, datlocprovider: Char, datistemplate: bool,
    datallowconn: bool, dathasloginevt: bool, datconnlimit: i32, datfrozenxid: Xid, datminmxid: Xid,
    dattablespace: Oid, datcollate: String, datctype: String, datlocale: Option<String>,
    daticurules: Option<String>, datcollversion: Option<String>, datacl: Privileges,
}

fn databases(context: &Context) -> Result<Vec<PgDatabase>> {
    Ok(context.session.catalog.shared().databases().map(|it| database(it)).collect())
}

fn database(database: &Database) -> PgDatabase {
    let spec = spec_of(database.collation);
    let libc_locale = if spec.provider == Provider::Libc { &spec.locale } else { PLAIN_LOCALE };
    PgDatabase {
        oid: database.oid,
        datname: Name(database.name.clone()),
        datdba: database.owner,
        encoding: Encoding::UTF8.id(),
        datlocprovider: Char(spec.provider.code()),
        datistemplate: database.is_template,
        datallowconn: database.allows_connections,
        datconnlimit: database.connection_limit,
        dattablespace: database.tablespace,
        datcollate: libc_locale.into(),
        datctype: libc_locale.into(),
        datlocale: (spec.provider != Provider::Libc).then(|| spec.locale.clone()),
        datacl: database.acl.clone(),
        ..Default::default()
    }
}

system_relation! {
    PgNamespace "pg_namespace" oid 2615 from schemas, by oid;
    oid: Oid, nspname: Name, nspowner: Oid, nspacl: Privileges,
}

fn schemas(reading: &Reading) -> Vec<PgNamespace> {
    let row = |object: &Object| {
        let Object::Schema(it) = object else { return None };
        Some(PgNamespace {
            oid: it.oid,
            nspname: Name(it.name.clone()),
            nspowner: it.owner,
            nspacl: reading.catalog.acl(it.oid).cloned(),
        })
    };
    reading.objects().into_iter().filter_map(row).collect()
}

system_relation! {
    /// `pg_dump` leaves out the privileges that a built-in object started with.
    PgInitPrivs "pg_init_privs" oid 3394 from initial_privileges, by;
    objoid: Oid, classoid: Oid, objsubid: i32, privtype: Char, initprivs: Privileges,
}

fn initial_privileges(_: &Reading) -> Vec<PgInitPrivs> {
    let schemas = [(PG_CATALOG_SCHEMA, FIRST_ROLE), (PUBLIC_SCHEMA, Role::DATABASE_OWNER)];
    let schemas = schemas.map(|(oid, owner)| (class::SCHEMA, oid, open_schema_acl(owner)));
    let functions = Routine::all()
        .filter_map(|it| Some((class::FUNCTION, it.oid, Securable::routine(it).guarded_acl()?)));
    let rows = schemas.into_iter().chain(functions).map(|(classoid, objoid, acl)| PgInitPrivs {
        objoid,
        classoid,
        objsubid: 0,
        privtype: Char(b'i'),
        initprivs: Some(acl),
    });
    rows.collect()
}

system_relation! {
    PgTablespace "pg_tablespace" oid 1213 reader tablespaces;
    oid: Oid, spcname: Name, spcowner: Oid, spcacl: Privileges, spcoptions: Option<Vec<String>>,
}

fn tablespaces(context: &Context) -> Result<Vec<PgTablespace>> {
    let shared = context.session.catalog.shared();
    let rows = shared.tablespaces().map(|it| PgTablespace {
        oid: it.oid,
        spcname: Name(it.name.clone()),
        spcowner: it.owner,
        spcacl: it.acl.clone(),
        spcoptions: super::listed(&it.options),
    });
    Ok(rows.collect())
}

system_relation! {
    PgExtension "pg_extension" oid 3079 from extensions, by;
    oid: Oid, extname: Name, extowner: Oid, extnamespace: Oid, extrelocatable: bool, extversion: &'static str,
    extconfig: Option<Vec<Oid>>, extcondition: Option<Vec<String>>,
}

fn extensions(_: &Reading) -> Vec<PgExtension> {
    vec![PgExtension {
        oid: PLPGSQL_EXTENSION,
        extname: Name("plpgsql".into()),
        extowner: FIRST_ROLE,
        extnamespace: PG_CATALOG_SCHEMA,
        extversion: "1.0",
        ..Default::default()
    }]
}
