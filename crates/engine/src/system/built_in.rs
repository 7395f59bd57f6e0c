//! The ids of built-in functions, operators and operator classes. They are PostgreSQL's, where it has the same.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use stampede_base::Oid;
use stampede_catalog::{AccessMethod, Index, IndexKey};
use stampede_functions::{Function, Parameter};
use stampede_types::{Kind, Polymorphic, Type};

/// Each entry is `id:name:result:argument,…`. Those of a type's input and output are here too, though SQL cannot call them.
const ROUTINES: &str = include_str!("routines.txt");

/// Each line is an id, a name, a method, a family's id and name, a type, and `t` if the class is that type's default.
const OPERATOR_CLASSES: &str = include_str!("operator_classes.txt");

/// PostgreSQL gives nothing an id from here up to 10,000. Stampede's own views have those from 9,001.
const FIRST_SPARE_OID: u32 = 6_500;

const ANY_TYPE: Oid = Oid(2276);

/// The pseudo-types that only declare functions.
pub(super) const DECLARING_TYPES: [(Oid, &str); 5] = [
    (Oid(2275), "cstring"),
    (ANY_TYPE, "any"),
    (TRIGGER_TYPE, "trigger"),
    (Oid(2281), "internal"),
    (Oid(269), "table_am_handler"),
];

/// The type of the system columns `cmin` and `cmax`. It is listed, but has no values.
pub(super) const COMMAND_ID_TYPE: (Oid, &str) = (Oid(29), "cid");
pub(crate) const TRIGGER_TYPE: Oid = Oid(2279);

/// A function or an operator.
pub(crate) struct Routine {
    pub oid: Oid,
    pub name: &'static str,
    pub arguments: Vec<Oid>,
    pub result: Oid,
    pub function: Option<&'static Function>,
}

struct Routines {
    by_oid: BTreeMap<Oid, Routine>,
    by_name: HashMap<&'static str, Vec<Oid>>,
}

static ALL: LazyLock<Routines> = LazyLock::new(|| {
    let listed = ROUTINES.split_ascii_whitespace().filter_map(listed_routine);
    let mut listed: HashMap<_, _> = listed.map(|it| ((it.name, it.arguments.clone()), it)).collect();
    let (mut by_oid, mut spare) = (BTreeMap::new(), FIRST_SPARE_OID..);
    for function in stampede_functions::all() {
        let (name, arguments): (_, Vec<_>) =
            (function.name, function.parameters.iter().map(type_of).collect());
        let oid = listed
            .remove(&(name, arguments.clone()))
            .map(|it| it.oid)
            .or_else(|| spare.next().map(Oid))
            .unwrap_or_default();
        by_oid.insert(
            oid,
            Routine { oid, name, arguments, result: type_of(&function.result), function: Some(function) },
        );
    }
    by_oid.extend(listed.into_values().map(|it| (it.oid, it)));
    let mut by_name = HashMap::<_, Vec<_>>::new();
    by_oid.values().for_each(|it| by_name.entry(it.name).or_default().push(it.oid));
    Routines { by_oid, by_name }
});

fn listed_routine(entry: &'static str) -> Option<Routine> {
    let mut parts = entry.split(':');
    let oid = |text: &str| text.parse().ok().map(Oid);
    let (id, name, result) = (oid(parts.next()?)?, parts.next()?, oid(parts.next()?)?);
    Some(Routine {
        oid: id,
        name,
        result,
        arguments: parts.next()?.split(',').filter_map(oid).collect(),
        function: None,
    })
}

fn type_of(parameter: &Parameter) -> Oid {
    if let Parameter::Is(ty) = parameter {
        return ty.oid();
    }
    let name = parameter.to_string();
    Polymorphic::all().find(|it| it.name() == name).map_or(ANY_TYPE, |it| it.to_type().oid())
}

impl Routine {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        ALL.by_oid.values()
    }

    pub fn get(oid: Oid) -> Option<&'static Self> {
        ALL.by_oid.get(&oid)
    }

    pub fn named(name: &str) -> impl Iterator<Item = &'static Self> + use<> {
        ALL.by_name.get(name).into_iter().flatten().filter_map(|&oid| Self::get(oid))
    }

    /// Whether a call of `function` is one of this. One with VARIADIC has a function of its own.
    pub fn runs(&self, function: &Function) -> bool {
        self.function.is_some_and(|own| own == function || own.is_variadic)
    }

    /// Itself, unless it is a shorter form of a function whose last parameters have defaults in PostgreSQL.
    pub fn in_full(&'static self) -> &'static Self {
        let is_spare = |it: &Self| (FIRST_SPARE_OID..10_000).contains(&it.oid.0);
        let mut longer = Self::named(self.name).filter(|it| is_spare(self) && !is_spare(it));
        longer.find(|it| it.arguments.starts_with(&self.arguments)).unwrap_or(self)
    }

    pub fn is_operator(&self) -> bool {
        !self.name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    }
}

pub(crate) fn declaring_type(name: &str) -> Option<Oid> {
    DECLARING_TYPES.iter().find(|it| it.1 == name).map(|it| it.0)
}

/// As `format_type` gives it without a modifier.
pub(crate) fn type_name(oid: Oid) -> Option<String> {
    let declaring = DECLARING_TYPES.iter().chain([&COMMAND_ID_TYPE]).find(|it| it.0 == oid);
    declaring
        .map(|it| stampede_syntax::quote_identifier(it.1).into())
        .or_else(|| Some(Type::from_oid(oid)?.plain_name()))
}

pub(crate) struct OperatorClass {
    pub oid: Oid,
    pub name: &'static str,
    pub method: Oid,
    pub family: (Oid, &'static str),
    pub input: Oid,
    pub is_default: bool,
}

pub(super) static CLASSES: LazyLock<Vec<OperatorClass>> = LazyLock::new(|| {
    let class = |line: &'static str| {
        let [id, name, method, family, family_name, input, is_default] =
            line.split(' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let oid = |text: &str| text.parse().ok().map(Oid);
        let family = (oid(family)?, family_name);
        Some(OperatorClass {
            oid: oid(id)?,
            name,
            method: oid(method)?,
            family,
            input: oid(input)?,
            is_default: is_default == "t",
        })
    };
    OPERATOR_CLASSES.lines().filter_map(class).filter(|class| Type::from_oid(class.input).is_some()).collect()
});

pub(super) fn method_oid(method: AccessMethod) -> Oid {
    Oid(if method == AccessMethod::Hash { 405 } else { 403 })
}

pub(crate) fn operator_class_of(index: &Index, key: &IndexKey) -> Option<&'static OperatorClass> {
    let mut classes = CLASSES.iter().filter(|class| class.method == method_oid(index.method));
    let stem = match key.ty.kind {
        _ if key.ty.is_array => "array",
        Kind::Varchar => "text",
        Kind::Enum => "enum",
        stampede_types::oid_alias!() => "oid",
        kind if kind.name() == "cidr" => "inet",
        kind => kind.name(),
    };
    let name = key.operator_class.clone().unwrap_or_else(|| format!("{stem}_ops"));
    classes.find(|class| class.name == name)
}
