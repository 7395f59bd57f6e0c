//! Types, the labels of enums, and collations.

use stampede_base::Oid;
use stampede_catalog::{MAX_NAME_BYTES, Namespace, Object, PG_CATALOG_SCHEMA, TypeForm, UserType};
use stampede_types::{Category, Collation, Encoding, Kind, LocaleSpec, Polymorphic, Provider, Type};

use super::{Privileges, collation_oid};
use crate::describe::Describer;
use crate::schema::FIRST_ROLE;
use crate::system::built_in::{COMMAND_ID_TYPE, DECLARING_TYPES, Routine};
use crate::system::{Char, Name, NodeTree, Reading, Regproc};

/// How PostgreSQL stores a type's values, which clients ask. Pages here have no padding, and no TOAST.
pub(super) struct Storage {
    pub is_by_value: bool,
    pub alignment: Char,
    pub strategy: Char,
}

impl Storage {
    pub fn of(ty: Type) -> Self {
        let alignment = match (ty.kind, ty.element().typlen()) {
            (Kind::Interval | Kind::Record | Kind::AclItem, _) | (_, 8 | 12) => b'd',
            _ if ty.is_array => b'i',
            (_, 2 | 6) => b's',
            (_, 4 | -1) => b'i',
            _ => b'c',
        };
        let strategy = match ty.kind.name() {
            _ if ty.is_array => b'x',
            "numeric" | "inet" | "cidr" => b'm',
            "int2vector" | "oidvector" => b'p',
            _ if ty.typlen() == -1 => b'x',
            _ => b'p',
        };
        Self {
            is_by_value: matches!(ty.typlen(), 1 | 2 | 4 | 8),
            alignment: Char(alignment),
            strategy: Char(strategy),
        }
    }
}

system_relation! {
    PgType "pg_type" oid 1247 from types, by oid, changing typdefault;
    oid: Oid, typname: Name, typnamespace: Oid, typowner: Oid, typlen: i16, typbyval: bool, typtype: Char,
    typcategory: Char, typispreferred: bool, typisdefined: bool, typdelim: Char, typrelid: Oid,
    typsubscript: Regproc, typelem: Oid, typarray: Oid, typinput: Regproc, typoutput: Regproc, typreceive: Regproc,
    typsend: Regproc, typmodin: Regproc, typmodout: Regproc, typanalyze: Regproc, typalign: Char, typstorage: Char,
    typnotnull: bool, typbasetype: Oid, typtypmod: i32, typndims: i32, typcollation: Oid,
    typdefaultbin: Option<NodeTree>, typdefault: Option<String>, typacl: Privileges,
}

fn types(reading: &Reading) -> Vec<PgType> {
    let (routines, has_names) = (Routines::of(reading), reading.is_read("typname"));
    let built_in = Kind::ALL.iter().flat_map(|&kind| [Type::of(kind), Type::of(kind).array()]);
    let built_in = built_in
        .chain(Polymorphic::all().map(Polymorphic::to_type))
        .filter(|ty| ty.oid() != Oid(0) && reading.may_want(ty.oid()));
    let mut rows: Vec<_> = built_in.map(|ty| row(ty, ty.catalog_name(), routines)).collect();
    rows.extend(DECLARING_TYPES.map(|(oid, name)| PgType { oid, ..row(Type::VOID, name.into(), routines) }));
    rows.push(PgType {
        oid: COMMAND_ID_TYPE.0,
        typarray: Oid(0),
        ..row(Type::XID, COMMAND_ID_TYPE.1.into(), routines)
    });
    rows.sort_by_key(|row| row.oid);
    rows.dedup_by_key(|row| row.oid);
    for object in reading.objects() {
        let (Some(ty), Some(typnamespace), Some(typowner)) = (object.ty(), object.home(), object.owner())
        else {
            continue;
        };
        let own = PgType { typnamespace, typowner, typacl: None, ..row(ty, object.name().into(), routines) };
        rows.push(match object {
            Object::Type(it) => defined(it, own, reading),
            _ => PgType { typtype: Char(b'c'), typrelid: object.oid(), ..own },
        });
        let is_taken = |name: &String| {
            [Namespace::Types(typnamespace), Namespace::Relations(typnamespace)]
                .iter()
                .any(|&it| reading.catalog.find(it, name).is_some())
        };
        let mut names = (1..=MAX_NAME_BYTES)
            .map(|count| "_".repeat(count) + object.name())
            .map(|name| name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned());
        let chosen = || names.find(|name| !is_taken(name)).unwrap_or_else(|| format!("_{}", object.oid()));
        let name = has_names.then(chosen).unwrap_or_default();
        rows.push(PgType { typnamespace, typowner, ..row(ty.array(), name, routines) });
    }
    rows
}

fn defined(ty: &UserType, common: PgType, reading: &Reading) -> PgType {
    let common = PgType { typacl: reading.catalog.acl(ty.oid).cloned(), ..common };
    let domain = match &ty.form {
        TypeForm::Enum(_) => return PgType { typtype: Char(b'e'), ..common },
        TypeForm::Composite(_) => return PgType { typtype: Char(b'c'), typrelid: ty.oid, ..common },
        TypeForm::Domain(domain) => domain,
    };
    let shown = |sql| {
        Describer::new(reading.context, reading.catalog.clone(), Default::default()).expression(sql).ok()
    };
    PgType {
        typtype: Char(b'd'),
        typispreferred: false,
        typelem: Oid(0),
        typinput: Routines::of(reading).named("domain", "in"),
        typreceive: Routines::of(reading).named("domain", "recv"),
        typnotnull: domain.not_null.is_some(),
        typbasetype: domain.base.oid(),
        typtypmod: if domain.base.is_domain() { Type::NO_MODIFIER } else { domain.base.modifier },
        typndims: domain.base.is_array_type().into(),
        typcollation: collation_oid(domain.base, domain.collation),
        typdefaultbin: domain.default.clone().map(NodeTree),
        typdefault: domain.default.as_deref().filter(|_| reading.is_read("typdefault")).and_then(shown),
        ..common
    }
}

fn row(ty: Type, name: String, routines: Routines) -> PgType {
    let is_pseudo =
        ty.defined_by().is_none() && matches!(ty.element().category(), Category::Pseudo | Category::Unknown);
    let (storage, is_array) = (Storage::of(ty), ty.is_array_type());
    let stem = match ty.kind {
        _ if ty.is_array => "array",
        Kind::Enum => "enum",
        kind => kind.name(),
    };
    PgType {
        oid: ty.oid(),
        typname: Name(name),
        typnamespace: PG_CATALOG_SCHEMA,
        typowner: FIRST_ROLE,
        typlen: ty.typlen(),
        typbyval: storage.is_by_value,
        typtype: Char(if is_pseudo { b'p' } else { b'b' }),
        typcategory: Char(if is_array && !is_pseudo { b'A' } else { ty.category().code() }),
        typispreferred: ty.is_preferred(),
        typisdefined: true,
        typdelim: Char(b','),
        typsubscript: routines
            .named(if ty.as_array().is_array { "array" } else { stem }, "subscript_handler"),
        typelem: if ty.as_array().is_array { ty.as_array().element().oid() } else { Oid(0) },
        typarray: if is_array { Oid(0) } else { ty.array().oid() },
        typinput: routines.named(stem, "in"),
        typoutput: routines.named(stem, "out"),
        typreceive: routines.named(stem, "recv"),
        typsend: routines.named(stem, "send"),
        typmodin: routines.named(ty.kind.name(), "typmodin"),
        typmodout: routines.named(ty.kind.name(), "typmodout"),
        typalign: storage.alignment,
        typstorage: storage.strategy,
        typtypmod: Type::NO_MODIFIER,
        typcollation: collation_oid(ty, Collation::Default),
        ..Default::default()
    }
}

/// Finds a type's functions, if any of their columns is read.
#[derive(Clone, Copy)]
struct Routines {
    are_read: bool,
}

impl Routines {
    fn of(reading: &Reading) -> Self {
        let columns =
            ["typsubscript", "typinput", "typoutput", "typreceive", "typsend", "typmodin", "typmodout"];
        Self { are_read: columns.iter().any(|column| reading.is_read(column)) }
    }

    /// The function that PostgreSQL names after a type and a task.
    fn named(self, stem: &str, task: &str) -> Regproc {
        let separators = if self.are_read { &["", "_"][..] } else { &[] };
        let mut found =
            separators.iter().flat_map(|separator| Routine::named(&format!("{stem}{separator}{task}")));
        Regproc(found.next().map_or(Oid(0), |routine| routine.oid))
    }
}

system_relation! {
    /// A label is no object here, so its id is made of its type's and its place.
    PgEnum "pg_enum" oid 3501 from labels, by enumtypid;
    oid: Oid, enumtypid: Oid, enumsortorder: f32, enumlabel: Name,
}

fn labels(reading: &Reading) -> Vec<PgEnum> {
    let mut rows = Vec::new();
    for object in reading.objects() {
        if let Object::Type(ty) = object
            && let TypeForm::Enum(labels) = &ty.form
        {
            rows.extend((1..).zip(labels.iter()).map(|(number, (_, label))| PgEnum {
                oid: Oid((ty.oid.0 << 10).wrapping_add(number)),
                enumtypid: ty.oid,
                enumsortorder: number as f32,
                enumlabel: Name(label.into()),
            }));
        }
    }
    rows
}

system_relation! {
    PgCollation "pg_collation" oid 3456 from collations, by;
    oid: Oid, collname: Name, collnamespace: Oid, collowner: Oid, collprovider: Char, collisdeterministic: bool,
    collencoding: i32, collcollate: Option<String>, collctype: Option<String>, colllocale: Option<String>,
    collicurules: Option<String>, collversion: Option<String>,
}

fn collations(reading: &Reading) -> Vec<PgCollation> {
    let plain = Collation::ALL.map(|it| match it {
        Collation::Default => PgCollation {
            collprovider: Char(b'd'),
            collencoding: -1,
            colllocale: None,
            ..collation(&spec_of(it))
        },
        Collation::C | Collation::Posix => PgCollation { collencoding: -1, ..collation(&spec_of(it)) },
        _ => collation(&spec_of(it)),
    });
    let defined = reading.objects().into_iter().filter_map(|object| {
        let Object::Collation(it) = object else { return None };
        let own = collation(&spec_of(it.collation));
        Some(PgCollation {
            collname: Name(it.name.clone()),
            collnamespace: it.schema,
            collowner: it.owner,
            ..own
        })
    });
    plain.into_iter().chain(LocaleSpec::built_in().map(|spec| collation(&spec))).chain(defined).collect()
}

pub(super) fn spec_of(collation: Collation) -> LocaleSpec {
    let (provider, locale) = match collation {
        Collation::Locale(locale) => return locale.spec().clone(),
        Collation::C | Collation::Posix => (Provider::Libc, collation.name()),
        Collation::UcsBasic => (Provider::Builtin, "C"),
        _ => (Provider::Builtin, "C.UTF-8"),
    };
    LocaleSpec::new(collation.oid(), collation.name().into(), provider, locale.into())
}

fn collation(spec: &LocaleSpec) -> PgCollation {
    let is_libc = spec.provider == Provider::Libc;
    PgCollation {
        oid: spec.oid,
        collname: Name(spec.name.clone()),
        collnamespace: PG_CATALOG_SCHEMA,
        collowner: FIRST_ROLE,
        collprovider: Char(spec.provider.code()),
        collisdeterministic: true,
        collencoding: if spec.provider == Provider::Icu { -1 } else { Encoding::UTF8.id() },
        collcollate: is_libc.then(|| spec.locale.clone()),
        collctype: is_libc.then(|| spec.locale.clone()),
        colllocale: (!is_libc).then(|| spec.locale.clone()),
        collicurules: None,
        collversion: (spec.provider == Provider::Icu).then(|| spec.version.clone()),
    }
}
