//! Roles, their memberships, their default privileges and their stored settings.

use stampede_base::{Oid, Result};
use stampede_catalog::{AclClass, FIRST_USER_OID, Object, Role, SettingList};
use stampede_types::acl::AclItem;

use super::{Char, Name, Routine, Timestamp};
use crate::context::Context;
use crate::schema::class;

const HIDDEN_PASSWORD: &str = "********";

system_relation! {
    PgAuthid "pg_authid" oid 1260 reader read_authid;
    oid: Oid, rolname: Name, rolsuper: bool, rolinherit: bool, rolcreaterole: bool, rolcreatedb: bool,
    rolcanlogin: bool, rolreplication: bool, rolbypassrls: bool, rolconnlimit: i32, rolpassword: Option<String>,
    rolvaliduntil: Option<Timestamp>,
}

system_relation! {
    PgRoles "pg_roles" oid 12000 reader read_roles;
    rolname: Name, rolsuper: bool, rolinherit: bool, rolcreaterole: bool, rolcreatedb: bool, rolcanlogin: bool,
    rolreplication: bool, rolconnlimit: i32, rolpassword: &'static str, rolvaliduntil: Option<Timestamp>,
    rolbypassrls: bool, rolconfig: Option<Vec<String>>, oid: Oid,
}

/// The columns that `pg_authid` and `pg_roles` share, and then `rest`.
macro_rules! role_row {
    ($row:ident, $role:ident, $($rest:tt)*) => {
        $row {
            oid: $role.oid,
            rolname: Name($role.name.clone()),
            rolsuper: $role.is_superuser,
            rolinherit: $role.inherits,
            rolcreaterole: $role.can_create_roles,
            rolcreatedb: $role.can_create_databases,
            rolcanlogin: $role.can_log_in,
            rolreplication: $role.can_replicate,
            rolbypassrls: $role.bypasses_row_security,
            rolconnlimit: $role.connection_limit,
            rolvaliduntil: $role.valid_until.map(Timestamp),
            $($rest)*
        }
    };
}

fn read_authid(context: &Context) -> Result<Vec<PgAuthid>> {
    each_role(context, |role| [role_row!(PgAuthid, role, rolpassword: role.verifier.clone())])
}

fn read_roles(context: &Context) -> Result<Vec<PgRoles>> {
    each_role(context, |role| {
        [role_row!(PgRoles, role, rolpassword: HIDDEN_PASSWORD, rolconfig: config_of(role))]
    })
}

/// Declares a relation of the roles that can log in.
macro_rules! users {
    ($row:ident $name:literal $oid:literal $reader:ident $password:expr) => {
        system_relation! {
            $row $name oid $oid reader $reader;
            usename: Name, usesysid: Oid, usecreatedb: bool, usesuper: bool, userepl: bool, usebypassrls: bool,
            passwd: Option<String>, valuntil: Option<Timestamp>, useconfig: Option<Vec<String>>,
        }

        fn $reader(context: &Context) -> Result<Vec<$row>> {
            let password: fn(&Role) -> Option<String> = $password;
            each_role(context, |role| {
                role.can_log_in.then(|| $row {
                    usename: Name(role.name.clone()),
                    usesysid: role.oid,
                    usecreatedb: role.can_create_databases,
                    usesuper: role.is_superuser,
                    userepl: role.can_replicate,
                    usebypassrls: role.bypasses_row_security,
                    passwd: password(role),
                    valuntil: role.valid_until.map(Timestamp),
                    useconfig: config_of(role),
                })
            })
        }
    };
}

users!(PgShadow "pg_shadow" 12005 read_shadow |role| role.verifier.clone());
users!(PgUser "pg_user" 12014 read_users |_| Some(HIDDEN_PASSWORD.into()));

system_relation! {
    PgGroup "pg_group" oid 12010 reader read_groups;
    groname: Name, grosysid: Oid, grolist: Vec<Oid>,
}

fn read_groups(context: &Context) -> Result<Vec<PgGroup>> {
    let memberships = read_memberships(context)?;
    each_role(context, |role| {
        let grolist = memberships.iter().filter(|it| it.roleid == role.oid).map(|it| it.member).collect();
        (!role.can_log_in).then(|| PgGroup { groname: Name(role.name.clone()), grosysid: role.oid, grolist })
    })
}

system_relation! {
    PgAuthMembers "pg_auth_members" oid 1261 reader read_memberships;
    oid: Oid, roleid: Oid, member: Oid, grantor: Oid, admin_option: bool, inherit_option: bool, set_option: bool,
}

fn read_memberships(context: &Context) -> Result<Vec<PgAuthMembers>> {
    each_role(context, |role| {
        Vec::from_iter(role.memberships.iter().map(|it| PgAuthMembers {
            oid: it.oid,
            roleid: it.role,
            member: role.oid,
            grantor: it.grantor,
            admin_option: it.admin,
            inherit_option: it.inherit,
            set_option: it.set,
        }))
    })
}

system_relation! {
    PgDbRoleSetting "pg_db_role_setting" oid 2964 reader read_stored_settings;
    setdatabase: Oid, setrole: Oid, setconfig: Vec<String>,
}

fn read_stored_settings(context: &Context) -> Result<Vec<PgDbRoleSetting>> {
    let shared = context.session.catalog.shared();
    let of_databases = shared.databases().map(|it| (it.oid, Oid(0), &it.settings));
    let of_roles =
        shared.roles().flat_map(|it| it.settings.iter().map(|(&database, list)| (database, it.oid, list)));
    let stored = of_databases.chain(of_roles).filter(|&(database, _, list)| {
        !list.is_empty() && (database == Oid(0) || shared.database(database).is_some())
    });
    Ok(stored
        .map(|(setdatabase, setrole, list)| PgDbRoleSetting {
            setdatabase,
            setrole,
            setconfig: assignments(list),
        })
        .collect())
}

system_relation! {
    PgDefaultAcl "pg_default_acl" oid 826 reader read_default_grants;
    oid: Oid, defaclrole: Oid, defaclnamespace: Oid, defaclobjtype: Char, defaclacl: Vec<AclItem>,
}

fn read_default_grants(context: &Context) -> Result<Vec<PgDefaultAcl>> {
    let row = |object: &Object| {
        let Object::DefaultGrants(it) = object else { return None };
        let letter = match it.class {
            AclClass::Sequence => b'S',
            AclClass::Function => b'f',
            AclClass::Type => b'T',
            AclClass::Schema => b'n',
            _ => b'r',
        };
        Some(PgDefaultAcl {
            oid: it.oid,
            defaclrole: it.role,
            defaclnamespace: it.schema.unwrap_or_default(),
            defaclobjtype: Char(letter),
            defaclacl: it.acl.clone(),
        })
    };
    Ok(context.session.catalog.current().objects().filter_map(row).collect())
}

system_relation! {
    PgShdepend "pg_shdepend" oid 1214 reader read_role_uses;
    dbid: Oid, classid: Oid, objid: Oid, objsubid: i32, refclassid: Oid, refobjid: Oid, deptype: Char,
}

/// Nothing is said to rest on a built-in role.
fn read_role_uses(context: &Context) -> Result<Vec<PgShdepend>> {
    let (session, shared, mut rows) =
        (&context.session.catalog, context.session.catalog.shared(), Vec::new());
    let contents =
        |oid| if oid == session.database().oid { session.current() } else { session.contents_of(oid) };
    let databases = shared.databases().map(|it| (it.oid, contents(it.oid)));
    for (dbid, catalog) in databases.chain([(Oid(0), shared.clone())]) {
        let uses = catalog.role_uses().into_iter().filter(|it| it.role >= FIRST_USER_OID);
        rows.extend(uses.map(|it| PgShdepend {
            dbid,
            classid: match catalog.get(it.object) {
                Some(object) => class::of(object),
                None if Routine::get(it.object).is_some() => class::FUNCTION,
                None => class::LANGUAGE,
            },
            objid: it.object,
            objsubid: it.column.map_or(0, |position| position as i32 + 1),
            refclassid: class::ROLE,
            refobjid: it.role,
            deptype: Char(if it.is_owner { b'o' } else { b'a' }),
        }));
    }
    Ok(rows)
}

fn each_role<R: IntoIterator>(context: &Context, rows: impl Fn(&Role) -> R) -> Result<Vec<R::Item>> {
    Ok(context.session.catalog.shared().roles().flat_map(|role| rows(role)).collect())
}

fn config_of(role: &Role) -> Option<Vec<String>> {
    role.settings.get(&Oid(0)).map(assignments)
}

fn assignments(list: &SettingList) -> Vec<String> {
    list.iter().map(|(name, value)| format!("{name}={value}")).collect()
}
