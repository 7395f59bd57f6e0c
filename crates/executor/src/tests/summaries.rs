//! What the tests of aggregates and windows share: a table of integers and text, and calls over it.

use stampede_functions::resolve_function;
use stampede_plan::*;
use stampede_types::{Codec, Formats, Type};
use stampede_vector::{Batch, Layout, Vector};

use super::fixture::{Fixture, collect};
use crate::Executable;

pub type Row = [Option<i32>; 3];
/// Each value as it prints.
pub type Printed = Vec<Option<String>>;

/// The column that has the text of the first.
pub const LABEL: usize = 3;
/// The column that has the text of the third.
pub const TEXT: usize = 4;

/// Columns with up to this many values, and some NULLs.
pub fn random_rows(random: &mut fastrand::Rng, rows: usize, domains: [i32; 3]) -> Vec<Row> {
    (0..rows)
        .map(|_| {
            domains.map(|domain| Some(random.i32(..).rem_euclid(domain)).filter(|_| random.u8(..20) > 0))
        })
        .collect()
}

/// Large numbers have labels that are too long to pack, or to be inline.
pub fn label(number: i32) -> String {
    if number < 500 { number.to_string() } else { format!("number {number:08}") }
}

pub fn table_of(rows: &[Row]) -> Fixture {
    let mut columns = [[Layout::Fixed4; 3].as_slice(), &[Layout::Varying; 2]]
        .concat()
        .into_iter()
        .map(Vector::new)
        .collect::<Vec<_>>();
    for row in rows {
        for (column, value) in columns.iter_mut().zip(row) {
            column.push(value.as_ref().map(bytemuck::bytes_of));
        }
        columns[LABEL].push(row[0].map(label).as_ref().map(String::as_bytes));
        columns[TEXT].push(row[2].map(label).as_ref().map(String::as_bytes));
    }
    Fixture::with_rows(
        &[Type::INT4, Type::INT4, Type::INT4, Type::TEXT, Type::TEXT],
        &Batch::new(columns, rows.len()),
    )
}

/// A column for the call's result, and its routine.
pub fn call_of(fixture: &mut Fixture, name: &str, args: &[Expr]) -> (ColumnId, Routine) {
    let resolved = resolve_function(name, &args.iter().map(|arg| arg.ty).collect::<Vec<_>>()).unwrap();
    let routine = Routine { function: resolved.function, collation: Default::default() };
    (fixture.columns.add_computed(resolved.result), routine)
}

/// The rows of `root`, which are its own columns, and what was measured of it.
pub fn run(fixture: &Fixture, root: Node) -> (Vec<Printed>, Actual) {
    let output = |column| {
        let ty = fixture.columns[column].ty;
        Output { name: String::new(), column, ty, collation: Default::default(), origin: None }
    };
    let outputs: Vec<_> = root.op.defined_columns().into_iter().map(output).collect();
    let plan = Plan { outputs: Some(outputs.clone()), ..fixture.plan(root, &[]) };
    let executable = Executable::compile_measured(&plan, &fixture.storage).unwrap();
    let batch = collect(&executable, fixture.execution()).unwrap();
    assert_eq!(fixture.resources.memory.used_bytes(), 0);
    let print = |row| {
        let text =
            |output: &Output, value| Codec::new(output.ty).to_text(value, &Formats::default()).unwrap();
        outputs
            .iter()
            .zip(&batch.columns)
            .map(|(output, column)| column.get(row).map(|it| text(output, it)))
            .collect()
    };
    let (actuals, root) = (executable.actuals().unwrap(), &plan.root.inputs[0]);
    let mut actual = actuals.get(root).cloned().unwrap();
    // A Redistribute spills on behalf of the operator above it.
    let below =
        root.inputs.iter().filter(|input| matches!(input.op, stampede_plan::Operator::Redistribute(_)));
    actual.facts.extend(below.filter_map(|input| actuals.get(input)).flat_map(|it| it.facts.clone()));
    ((0..batch.rows).map(print).collect(), actual)
}

pub fn has_spilled(actual: &Actual) -> bool {
    actual.facts.iter().any(|&(label, _)| label == "Disk Usage")
}

pub fn shown(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

pub fn sum_of(values: &[i32]) -> Option<String> {
    shown(values.iter().map(|&value| i64::from(value)).reduce(|sum, value| sum + value))
}

/// What `string_agg` makes of the values' labels, each being its own delimiter.
pub fn joined(values: &[i32]) -> Option<String> {
    values.iter().map(|&value| label(value)).reduce(|all, label| all + &label + &label)
}
