//! Expressions and plans as text. The printing lives in `stampede-plan`, which cannot bind SQL to test it.

use std::time::Duration;

use stampede_binder::Resolver;
use stampede_plan::explain::{Format, Measured, Options, explain};
use stampede_plan::{Actual, Actuals, Fact, sql};

use super::fixture::Database;

/// Each paragraph is a condition, and what PostgreSQL's `pg_get_expr` gives for it.
const EXPRESSIONS: &str = include_str!("expressions.txt");

#[test]
fn expressions_print_as_in_postgresql_and_bind_back() {
    let db = Database::shop();
    let mut scope = db.scope(db.named("fresh"));
    for (written, expected) in EXPRESSIONS.split("\n\n").filter_map(|case| case.trim_end().split_once('\n')) {
        let expr = scope.stored(written).unwrap();
        assert_eq!(sql::stored(&expr, scope.columns(), None).unwrap(), expected);
        assert!(scope.stored(expected).unwrap().means_the_same(&expr), "{expected}");
    }
}

#[test]
fn a_volatile_operand_of_case_is_printed_once() {
    let db = Database::shop();
    let mut scope = db.scope(db.named("fresh"));
    let expr = scope.stored("CASE (random() * 2)::int WHEN 0 THEN 'a' WHEN 1.0 THEN 'b' END").unwrap();
    let text = sql::stored(&expr, scope.columns(), None).unwrap();
    assert_eq!(
        text,
        "CASE ((random() * (2)::double precision))::integer WHEN 0 THEN 'a'::text WHEN 1.0 THEN 'b'::text ELSE NULL::text END"
    );
}

#[test]
fn verbose_plans_list_outputs_and_qualify_names() {
    let db = Database::shop();
    let plan = db.plan("SELECT b, count(*) + 1 FROM fresh f WHERE flag GROUP BY b ORDER BY 2").unwrap();
    let expected = "\
Sort
  Output: f.b, ((count(*) + 1))
  Sort Key: ((count(*) + 1))
  ->  HashAggregate
        Output: f.b, (count(*) + 1)
        Group Key: f.b
        ->  Seq Scan on public.fresh f
              Output: f.b
              Filter: f.flag";
    assert_eq!(db.explain(&plan, Options { verbose: true, costs: false, ..Options::default() }), expected);
}

#[test]
fn measurements_show_in_text_and_json() {
    let db = Database::shop();
    let plan = db.plan("SELECT b FROM fresh WHERE flag ORDER BY b").unwrap();
    let actual = |facts| Actual {
        loops: 1,
        rows: 7,
        startup: Duration::from_millis(1),
        reading: Duration::from_millis(2),
        facts,
    };
    let sort = vec![
        ("Sort Method", Fact::Text("quicksort")),
        ("Sort Space Type", Fact::Text("Memory")),
        ("Sort Space Used", Fact::Bytes(25_000)),
    ];
    let nodes =
        [(&plan.root, sort), (&plan.root.inputs[0], vec![("Rows Removed by Filter", Fact::Count(3))])];
    let actuals: Actuals =
        nodes.into_iter().map(|(node, facts)| (Actuals::key_of(node), actual(facts))).collect();
    let measured = Measured {
        settings: None,
        disabled: &[],
        actuals: Some(&actuals),
        planning_time: None,
        execution_time: Some(Duration::from_micros(3500)),
    };
    let print = |format| {
        explain(&plan, Options { format, costs: false, ..Options::default() }, &measured, db.host().formats())
            .unwrap()
    };
    let expected = [
        "Sort (actual time=1.000..3.000 rows=7.00 loops=1)",
        "  Sort Key: b",
        "  Sort Method: quicksort  Memory: 25kB",
        "  ->  Seq Scan on fresh (actual time=1.000..3.000 rows=7.00 loops=1)",
        "        Filter: flag",
        "        Rows Removed by Filter: 3",
        "Execution Time: 3.500 ms",
    ];
    assert_eq!(print(Format::Text), expected);
    let json: serde_json::Value = serde_json::from_str(&print(Format::Json)[0]).unwrap();
    assert_eq!(json[0]["Execution Time"], 3.5);
    assert_eq!(json[0]["Plan"]["Sort Key"][0], "b");
    assert_eq!(json[0]["Plan"]["Sort Space Used"], 25);
    assert_eq!(json[0]["Plan"]["Plans"][0]["Parent Relationship"], "Outer");
    assert_eq!(json[0]["Plan"]["Plans"][0]["Relation Name"], "fresh");
}
