//! Every built-in function, operator and cast, called with extreme arguments.

use std::collections::HashMap;

use libtest_mimic::Trial;
use stampede_functions::{Body, Function, Parameter};
use stampede_fuzz::{Rng, pick};
use stampede_syntax::quote_literal;
use stampede_types::{Codec, Formats, Kind, Type};

use super::target::Target;

/// A type's extremes are the lines that it can read.
const VALUES: &str = include_str!("values.txt");

pub fn trials() -> Vec<Trial> {
    crate::trials![every_function_survives_extreme_arguments, every_cast_survives_extreme_values]
}

struct Arguments {
    random: Rng,
    types: Vec<Type>,
    values: HashMap<Type, Vec<&'static str>>,
}

impl Arguments {
    fn new() -> Self {
        let is_pseudo =
            |kind: &&Kind| matches!(kind, Kind::Enum | Kind::Polymorphic | Kind::Record | Kind::Unknown);
        let types = Kind::ALL.iter().filter(|kind| !is_pseudo(kind)).map(|&kind| Type::of(kind));
        let types = types.chain([Type::numeric(18, 0), Type::numeric(18, 17)]).collect();
        Self { random: stampede_fuzz::random(), types, values: HashMap::new() }
    }

    fn any_type(&mut self) -> Type {
        let common = [Type::INT4, Type::TEXT, Type::FLOAT8];
        let choices = if self.random.bool() { &common[..] } else { &self.types };
        *pick(&mut self.random, choices)
    }

    fn value(&mut self, ty: Type) -> String {
        let values = self.values.entry(ty).or_insert_with(|| {
            let is_valid = |text: &&str| Codec::new(ty).parse_datum(text, &Formats::default()).is_ok();
            VALUES.lines().filter(is_valid).collect()
        });
        match values.get(self.random.usize(..=values.len())) {
            _ if ty.is_record() => "ROW(1, NULL, 'a')".into(),
            Some(text) => format!("{}::{ty}", quote_literal(text)),
            None => format!("NULL::{ty}"),
        }
    }

    fn types_for(&mut self, function: &Function) -> Vec<Type> {
        let (element, extra) =
            (self.any_type(), if function.is_variadic { self.random.usize(..3) } else { 0 });
        let parameters =
            function.parameters.iter().chain(function.parameters.last().into_iter().cycle().take(extra));
        let choose = |parameter: &Parameter| match parameter {
            Parameter::Is(ty) => *ty,
            Parameter::Any => self.any_type(),
            Parameter::AnyArray | Parameter::AnyCompatibleArray => element.array(),
            _ => element,
        };
        parameters.map(choose).collect()
    }

    /// Constants and columns take different paths, so each argument may be either.
    fn select(&mut self, types: &[Type], call: impl FnOnce(&[String]) -> String) -> String {
        let mut row = || types.iter().map(|&ty| self.value(ty) + ", ").collect::<String>();
        let rows = format!("({}0), ({}1)", row(), row());
        let argument = |(position, &ty): (usize, &Type)| {
            if self.random.bool() { self.value(ty) } else { format!("column{}", position + 1) }
        };
        let arguments: Vec<_> = types.iter().enumerate().map(argument).collect();
        format!("SELECT {} FROM (VALUES {rows}) AS v LIMIT 3", call(&arguments))
    }
}

fn call(function: &Function, arguments: &[String]) -> String {
    let name = function.name;
    match arguments {
        [operand] if function.is_operator() => format!("{name} {operand}"),
        [left, right] if function.is_operator() => format!("{left} {name} {right}"),
        [direct @ .., sorted] if function.is_ordered_set() => {
            format!("{name}({}) WITHIN GROUP (ORDER BY {sorted})", direct.join(", "))
        }
        _ if matches!(function.body, Body::Window(_)) => format!("{name}({}) OVER ()", arguments.join(", ")),
        _ => format!("pg_catalog.\"{name}\"({})", arguments.join(", ")),
    }
}

fn every_function_survives_extreme_arguments() {
    let (mut target, mut arguments) = (Target::start(), Arguments::new());
    target.query("CREATE TABLE sample (id serial PRIMARY KEY)").unwrap();
    for function in stampede_functions::all() {
        for _ in 0..stampede_fuzz::rounds(1).min(50_usize.pow(function.parameters.len().min(3) as u32)) {
            let types = arguments.types_for(function);
            target.query_briefly(&arguments.select(&types, |arguments| call(function, arguments)));
        }
    }
    target.finish();
}

fn every_cast_survives_extreme_values() {
    let (mut target, mut arguments) = (Target::start(), Arguments::new());
    for _ in 0..stampede_fuzz::rounds(300) {
        let (from, to) = (arguments.any_type(), arguments.any_type());
        target.query_briefly(&arguments.select(&[from], |value| format!("CAST({} AS {to})", value[0])));
    }
    target.finish();
}
