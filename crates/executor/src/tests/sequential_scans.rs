use std::sync::Arc;

use fastrand::Rng;
use stampede_base::Result;
use stampede_catalog::Table;
use stampede_functions::{Comparison, Host, resolve_function};
use stampede_plan::{Expr, ExprOp, Fact, Operator, Routine};
use stampede_types::{Formats, Type, compare};
use stampede_vector::{Batch, Datum};

use super::fixture::*;
use super::model::*;
use crate::{Execution, Session};

fn limit(count: i64) -> Operator {
    Operator::Limit { count: Some(bigint(count)), offset: None, ties: Vec::new() }
}

#[test]
fn filters_agree_with_comparing_each_row() {
    use Comparison::*;
    let rng = &mut Rng::with_seed(5);
    let types = [Type::INT2, Type::numeric(12, 2), Type::TIMESTAMP, Type::TEXT, Type::INT4];
    let (mut fixture, rows) = random_table(&types[..4], 8000, rng);
    for _ in 0..150 {
        vary_settings(&mut fixture, rng);
        let (mut expected, mut filter) = ((0..rows.rows as u32).collect::<Vec<_>>(), Vec::new());
        for _ in 0..rng.usize(..4) {
            let (position, comparison) = (rng.usize(..5), [Eq, Ne, Lt, Le, Gt, Ge][rng.usize(..6)]);
            let (ty, column) = (types[position], &rows.columns[position]);
            let value = column.datum(rng.usize(..rows.rows));
            let passes = |(row, value): (&[u8], &[u8])| comparison.holds(compare(ty, row, value));
            expected.retain(|&row| column.get(row as usize).zip(value.bytes()).is_some_and(passes));
            let (column, value) = (fixture.table.column_expr(position), Expr::constant(value, ty));
            filter.push(match rng.bool() {
                true => binary(column, comparison.symbol(), value),
                false => binary(value, comparison.commuted().symbol(), column),
            });
        }
        let outputs: Vec<_> = (0..rng.usize(..5)).map(|_| rng.usize(..5)).collect();
        let found = fixture.query(fixture.scan(filter.clone(), None), &outputs);
        assert_rows(&found, &rows.take(&expected).project(outputs), filter);
    }
}

fn numbers() -> Fixture {
    Fixture::with_rows(&[Type::INT4], &Batch::new([ints(0..50_000)], 50_000))
}

#[test]
fn pages_outside_a_comparison_are_skipped() {
    let fixture = numbers();
    let filter = vec![binary(fixture.table.column_expr(0), "=", bigint(30_000))];
    let actual = &fixture.measure(fixture.scan(filter, None), &[0])[0];
    assert!(matches!(actual.facts[..], [("Rows Removed by Filter", Fact::Count(..4000))]), "{actual:?}");
    assert_eq!(actual.rows, 1);
}

#[test]
fn a_limit_of_one_reads_one_page() {
    let wide = stampede_vector::Vector::repeat(Type::TEXT.layout(), Some(&[b'x'; 1000]), 500);
    let fixture = Fixture::with_rows(&[Type::TEXT], &Batch::new([wide], 500));
    assert!(fixture.measure(fixture.scan(Vec::new(), None).then(limit(1)), &[0])[1].rows <= 16);
}

/// Counts the calls of `nextval`, and has a system relation of the numbers below five.
#[derive(Default)]
struct Counting(Formats, std::sync::atomic::AtomicI64);

impl Host for Counting {
    fn formats(&self) -> &Formats {
        &self.0
    }

    fn next_value(&self, _: stampede_base::Oid) -> Result<i64> {
        Ok(self.1.fetch_add(1, std::sync::atomic::Ordering::Relaxed))
    }
}

impl Session for Counting {
    fn system_rows(&self, _: &Table, columns: &[usize], _: &[(usize, Datum)]) -> Result<Batch> {
        Ok(Batch::new(columns.iter().map(|_| ints(0..5)), 5))
    }
}

#[test]
fn a_volatile_filter_runs_for_no_row_past_the_limit() {
    let (fixture, host) = (numbers(), Arc::new(Counting::default()));
    let function = resolve_function("nextval", &[Type::REGCLASS]).unwrap().function;
    let call = ExprOp::Call(Routine { function, collation: Default::default() });
    let next_value = Expr::new(call, [Expr::constant(Datum::from_fixed(1_u32), Type::REGCLASS)], Type::INT8);
    let plan = fixture.scan(vec![binary(next_value, ">=", bigint(10))], None).then(limit(3));
    let found = fixture.query_in(Execution { host: host.clone(), ..fixture.execution() }, plan, &[0]);
    assert_eq!(found.columns[0].fixed::<i32>(), [10, 11, 12]);
    assert_eq!(host.next_value(stampede_base::Oid(1)).unwrap(), 13);
}

#[test]
fn a_system_relation_is_read_from_the_session_and_filtered() {
    let mut fixture = Fixture::new(&[Type::INT4; 2]);
    Arc::make_mut(&mut fixture.table.table).file = None;
    let plan = fixture.scan(vec![binary(fixture.table.column_expr(1), ">", int(2))], None);
    let execution = Execution { host: Arc::new(Counting::default()), ..fixture.execution() };
    assert_eq!(fixture.query_in(execution, plan, &[0]).columns[0].fixed::<i32>(), [3, 4]);
}
