//! Functions, aggregates and languages.

use stampede_base::Oid;
use stampede_catalog::{
    Accumulation, Function, FunctionParameter, Language, Object, PG_CATALOG_SCHEMA, Support,
};
use stampede_functions::Body;
use stampede_types::{Parallel, Type, Volatility};

use super::{Privileges, unless_empty};
use crate::access::Securable;
use crate::schema::FIRST_ROLE;
use crate::system::built_in::{Routine, TRIGGER_TYPE};
use crate::system::{Char, List, Name, NodeTree, Reading, Regproc};

const INTERNAL: Oid = Oid(12);
const SQL: Oid = Oid(14);
/// Clients tell a procedural language by its having one. No function has this id.
const PLPGSQL_HANDLER: Oid = Oid(13679);
pub(super) const PLPGSQL: Oid = Oid(13682);

system_relation! {
    PgProc "pg_proc" oid 1255 from functions, by oid;
    oid: Oid, proname: Name, pronamespace: Oid, proowner: Oid, prolang: Oid, procost: f32, prorows: f32,
    provariadic: Oid, prosupport: Regproc, prokind: Char, prosecdef: bool, proleakproof: bool, proisstrict: bool,
    proretset: bool, provolatile: Char, proparallel: Char, pronargs: i16, pronargdefaults: i16, prorettype: Oid,
    proargtypes: List<Oid>, proallargtypes: Option<Vec<Oid>>, proargmodes: Option<Vec<Char>>,
    proargnames: Option<Vec<String>>, proargdefaults: Option<NodeTree>, protrftypes: Option<Vec<Oid>>,
    prosrc: String, probin: Option<String>, prosqlbody: Option<NodeTree>, proconfig: Option<Vec<String>>,
    proacl: Privileges,
}

fn functions(reading: &Reading) -> Vec<PgProc> {
    let routines = Routine::all().filter(|it| reading.may_want(it.oid) && !it.is_operator());
    let rows = routines.map(built_in).chain(defined_functions(reading).map(defined));
    rows.map(|row| PgProc { proacl: reading.catalog.acl(row.oid).cloned().or(row.proacl), ..row }).collect()
}

fn defined_functions<'a>(reading: &'a Reading) -> impl Iterator<Item = &'a Function> {
    reading
        .objects()
        .into_iter()
        .filter_map(|it| if let Object::Function(it) = it { Some(&**it) } else { None })
}

fn volatility_code(volatility: Volatility) -> Char {
    Char(b"isv"[volatility as usize])
}

fn parallel_code(parallel: Parallel) -> Char {
    Char(b"sru"[parallel as usize])
}

fn built_in(routine: &'static Routine) -> PgProc {
    let function = routine.function;
    let returns_set = function.is_some_and(|it| it.returns_set());
    PgProc {
        oid: routine.oid,
        proname: Name(routine.name.into()),
        pronamespace: PG_CATALOG_SCHEMA,
        proowner: FIRST_ROLE,
        prolang: INTERNAL,
        procost: 1.0,
        prorows: if returns_set { 1000.0 } else { 0.0 },
        provariadic: routine
            .arguments
            .last()
            .copied()
            .filter(|_| function.is_some_and(|it| it.is_variadic))
            .unwrap_or_default(),
        prokind: Char(match function.map(|it| it.body) {
            Some(Body::Aggregate(_)) => b'a',
            Some(Body::Window(_)) => b'w',
            _ => b'f',
        }),
        proisstrict: function.is_none_or(|it| it.is_strict),
        proretset: returns_set,
        provolatile: volatility_code(function.map_or(Volatility::Immutable, |it| it.volatility)),
        proparallel: parallel_code(function.map_or(Parallel::Safe, |it| it.parallel)),
        pronargs: routine.arguments.len() as i16,
        prorettype: routine.result,
        proargtypes: List(routine.arguments.clone()),
        prosrc: routine.name.into(),
        proacl: Securable::routine(routine).guarded_acl(),
        ..Default::default()
    }
}

pub(crate) fn result_type(function: &Function) -> Oid {
    match function {
        Function { returns_trigger: true, .. } => TRIGGER_TYPE,
        Function { is_procedure: true, .. } if function.outputs().next().is_some() => Type::RECORD.oid(),
        _ => function.result.oid(),
    }
}

/// As `proargmodes` has them.
pub(crate) fn parameter_modes(function: &Function) -> Vec<u8> {
    let last_input = function.parameters.iter().rposition(|it| it.is_input);
    let mode = |(position, it): (usize, &FunctionParameter)| match (it.is_input, it.is_output) {
        _ if function.is_variadic && Some(position) == last_input => b'v',
        (true, false) => b'i',
        (true, true) => b'b',
        _ if function.returns_table => b't',
        _ => b'o',
    };
    function.parameters.iter().enumerate().map(mode).collect()
}

fn defined(function: &Function) -> PgProc {
    let (parameters, modes) = (function.parameters.iter(), parameter_modes(function));
    let has_modes = modes.iter().any(|&mode| mode != b'i');
    let defaults: Vec<_> = function.inputs().filter_map(|input| input.default.as_deref()).collect();
    let (kind, language, source) = match function.language {
        _ if function.aggregate.is_some() => (b'a', INTERNAL, "aggregate_dummy"),
        _ if function.references.is_some() => (b'f', SQL, ""),
        Language::Sql => (b'f', SQL, &*function.source),
        Language::PlPgSql => (b'f', PLPGSQL, &*function.source),
    };
    PgProc {
        oid: function.oid,
        proname: Name(function.name.clone()),
        pronamespace: function.schema,
        proowner: function.owner,
        prolang: language,
        procost: function.cost,
        prorows: function.rows,
        provariadic: function
            .inputs()
            .last()
            .filter(|_| function.is_variadic)
            .map_or(Oid(0), |it| it.ty.element().oid()),
        prokind: Char(if function.is_procedure { b'p' } else { kind }),
        prosecdef: function.is_security_definer,
        proleakproof: function.is_leakproof,
        proisstrict: function.is_strict,
        proretset: function.returns_set,
        provolatile: volatility_code(function.volatility),
        proparallel: parallel_code(function.parallel),
        pronargs: function.inputs().count() as i16,
        pronargdefaults: defaults.len() as i16,
        prorettype: result_type(function),
        proargtypes: List(function.inputs().map(|input| input.ty.oid()).collect()),
        proallargtypes: has_modes.then(|| parameters.clone().map(|it| it.ty.oid()).collect()),
        proargmodes: has_modes.then(|| modes.into_iter().map(Char).collect()),
        proargnames: parameters
            .clone()
            .any(|it| !it.name.is_empty())
            .then(|| parameters.map(|it| it.name.clone()).collect()),
        proargdefaults: unless_empty(defaults).map(|all| NodeTree(all.join(", "))),
        prosrc: source.into(),
        prosqlbody: function.references.as_ref().map(|_| NodeTree(function.source.clone())),
        proconfig: unless_empty(
            function.settings.iter().map(|(name, value)| format!("{name}={value}")).collect(),
        ),
        ..Default::default()
    }
}

system_relation! {
    /// A built-in aggregate is not made of functions.
    PgAggregate "pg_aggregate" oid 2600 from aggregates, by aggfnoid;
    aggfnoid: Regproc, aggkind: Char, aggnumdirectargs: i16, aggtransfn: Regproc, aggfinalfn: Regproc,
    aggcombinefn: Regproc, aggserialfn: Regproc, aggdeserialfn: Regproc, aggmtransfn: Regproc, aggminvtransfn: Regproc,
    aggmfinalfn: Regproc, aggfinalextra: bool, aggmfinalextra: bool, aggfinalmodify: Char, aggmfinalmodify: Char,
    aggsortop: Oid, aggtranstype: Oid, aggtransspace: i32, aggmtranstype: Oid, aggmtransspace: i32,
    agginitval: Option<String>, aggminitval: Option<String>,
}

fn aggregates(reading: &Reading) -> Vec<PgAggregate> {
    let built_in = Routine::all().filter(|it| reading.may_want(it.oid)).filter_map(|routine| {
        let is_ordered = routine.function.filter(|it| it.is_aggregate())?.is_ordered_set();
        Some(PgAggregate {
            aggkind: Char(if is_ordered { b'o' } else { b'n' }),
            aggnumdirectargs: if is_ordered { routine.arguments.len() as i16 - 1 } else { 0 },
            aggtranstype: routine.result,
            ..plain_aggregate(routine.oid)
        })
    });
    built_in.chain(defined_functions(reading).filter_map(defined_aggregate)).collect()
}

fn plain_aggregate(oid: Oid) -> PgAggregate {
    let read_only = Char(b'r');
    PgAggregate {
        aggfnoid: Regproc(oid),
        aggkind: Char(b'n'),
        aggfinalmodify: read_only,
        aggmfinalmodify: read_only,
        ..Default::default()
    }
}

fn defined_aggregate(function: &Function) -> Option<PgAggregate> {
    let aggregate = function.aggregate.as_ref()?;
    let (plain, (moving, inverse)) =
        (&aggregate.plain, aggregate.moving.as_ref().map(|it| (&it.0, &it.1)).unzip());
    let state = |form: Option<&Accumulation>| form.map_or(Oid(0), |form| Type::oid(form.state));
    let step = |support: Option<&Support>, form| {
        Regproc(match support {
            None => Oid(0),
            Some(Support::Defined(oid)) => *oid,
            Some(Support::BuiltIn(name)) => {
                let fittest =
                    Routine::named(name).min_by_key(|it| it.arguments.first() != Some(&state(form)));
                fittest.map_or(Oid(0), |it| it.oid)
            }
        })
    };
    Some(PgAggregate {
        aggtransfn: step(Some(&plain.transition), Some(plain)),
        aggfinalfn: step(plain.finish.as_ref(), Some(plain)),
        aggcombinefn: step(aggregate.combine.as_ref(), Some(plain)),
        aggmtransfn: step(moving.map(|it| &it.transition), moving),
        aggminvtransfn: step(inverse, moving),
        aggmfinalfn: step(moving.and_then(|it| it.finish.as_ref()), moving),
        aggfinalextra: plain.finish_takes_arguments,
        aggmfinalextra: moving.is_some_and(|it| it.finish_takes_arguments),
        aggtranstype: state(Some(plain)),
        aggmtranstype: state(moving),
        agginitval: plain.initial.clone(),
        aggminitval: moving.and_then(|it| it.initial.clone()),
        ..plain_aggregate(function.oid)
    })
}

system_relation! {
    PgLanguage "pg_language" oid 2612 from languages, by;
    oid: Oid, lanname: Name, lanowner: Oid, lanispl: bool, lanpltrusted: bool, lanplcallfoid: Oid, laninline: Oid,
    lanvalidator: Oid, lanacl: Privileges,
}

fn languages(reading: &Reading) -> Vec<PgLanguage> {
    let rows =
        [(INTERNAL, "internal"), (Oid(13), "c"), (SQL, "sql"), (PLPGSQL, "plpgsql")].map(|(oid, name)| {
            PgLanguage {
                oid,
                lanname: Name(name.into()),
                lanowner: FIRST_ROLE,
                lanispl: oid == PLPGSQL,
                lanpltrusted: oid >= SQL,
                lanplcallfoid: if oid == PLPGSQL { PLPGSQL_HANDLER } else { Oid(0) },
                lanacl: reading.catalog.acl(oid).cloned(),
                ..Default::default()
            }
        });
    rows.into()
}
