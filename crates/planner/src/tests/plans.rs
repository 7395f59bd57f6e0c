//! The plans that statements should get.
//!
//! A case in `plans/` is a paragraph: a comment that states the behaviour, any `SET` lines, one line of SQL, and
//! then the plan.

use std::time::{Duration, Instant};

use stampede_plan::{Operator, Plan};

use super::fixture::Database;

fn check(cases: &str) {
    let mut failures = String::new();
    for case in cases.split("\n\n") {
        let mut db = Database::shop();
        let mut lines = case.lines().skip_while(|line| line.starts_with("--")).peekable();
        while let Some(line) = lines.next_if(|line| line.starts_with("SET ")) {
            set(&mut db, &line["SET ".len()..]);
        }
        let (actual, expected) = (db.shape(lines.next().unwrap()), lines.collect::<Vec<_>>().join("\n"));
        if actual != expected {
            failures.push_str(&format!("\n{}\n-- but it is\n{actual}\n", case.trim_end()));
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

fn set(Database { settings, .. }: &mut Database, setting: &str) {
    match setting.split_once(" = ").unwrap() {
        ("enable_seqscan", "off") => settings.enable_seqscan = false,
        ("enable_indexscan", "off") => settings.enable_indexscan = false,
        ("enable_indexonlyscan", "off") => settings.enable_indexonlyscan = false,
        ("enable_sort", "off") => settings.enable_sort = false,
        ("enable_hashjoin", "off") => settings.enable_hashjoin = false,
        ("enable_mergejoin", "off") => settings.enable_mergejoin = false,
        ("enable_nestloop", "off") => settings.enable_nestloop = false,
        ("enable_hashagg", "off") => settings.enable_hashagg = false,
        ("enable_material", "off") => settings.enable_material = false,
        ("enable_parallel_hash", "off") => settings.enable_parallel_hash = false,
        ("enable_gathermerge", "off") => settings.enable_gathermerge = false,
        ("debug_parallel_query", "on") => settings.debug_parallel_query = true,
        ("max_parallel_workers_per_gather", count) => {
            settings.max_parallel_workers_per_gather = count.parse().unwrap()
        }
        ("parallel_tuple_cost", cost) => settings.parallel_tuple_cost = cost.parse().unwrap(),
        ("join_collapse_limit", limit) => settings.join_collapse_limit = limit.parse().unwrap(),
        _ => panic!("unknown setting {setting}"),
    }
}

#[test]
fn constants_are_folded_and_conditions_move_down() {
    check(include_str!("plans/conditions.txt"));
}

#[test]
fn tables_are_read_by_the_cheapest_path() {
    check(include_str!("plans/scans.txt"));
}

#[test]
fn joins_are_ordered_by_cost() {
    check(include_str!("plans/joins.txt"));
}

#[test]
fn subqueries_become_joins_where_that_is_right() {
    check(include_str!("plans/subqueries.txt"));
}

#[test]
fn large_safe_subtrees_run_in_parallel() {
    check(include_str!("plans/parallel.txt"));
}

fn sort_bounds(plan: &Plan) -> Vec<usize> {
    let mut bounds = Vec::new();
    plan.root.walk(&mut |node| {
        if let Operator::Sort { bound, .. } = &node.op {
            bounds.push(bound.len());
        }
    });
    bounds
}

#[test]
fn a_sort_is_bounded_only_if_every_row_reaches_the_limit() {
    let db = Database::shop();
    for (ending, counts) in [
        ("LIMIT 5", 1),
        ("LIMIT 5 OFFSET 3", 2),
        ("OFFSET 3", 0),
        ("FETCH FIRST 5 ROWS WITH TIES", 0),
        ("LIMIT 5 FOR UPDATE", 0),
    ] {
        let plan = db.plan(&format!("SELECT total + 1 FROM orders ORDER BY day {ending}")).unwrap();
        assert_eq!(sort_bounds(&plan), [counts], "{ending}");
    }
}

#[test]
fn aggregates_share_what_they_compute_for_every_row() {
    let db = Database::shop();
    for (calls, shared) in [
        ("sum(part * amount), avg(part * amount + 1)", 1),
        ("sum(part / amount) FILTER (WHERE amount <> 0), max(part / amount) FILTER (WHERE amount > 0)", 0),
        ("sum(CASE WHEN amount <> 0 THEN part / amount END), max(coalesce(ord, part / amount))", 0),
        ("sum(random()), max(random())", 0),
    ] {
        let plan = db.plan(&format!("SELECT {calls} FROM lines")).unwrap();
        let computed = if let Operator::Compute(values) = &plan.root.inputs[0].op { values.len() } else { 0 };
        assert_eq!(computed, shared, "{calls}");
    }
}

#[test]
fn many_tables_are_joined_quickly_and_without_products() {
    let db = Database::shop();
    for tables in [10, 64, 128, 200] {
        let from: Vec<_> = (0..tables).map(|number| format!("fresh t{number}")).collect();
        let chain: Vec<_> = (1..tables).map(|number| format!("t{}.a = t{number}.id", number - 1)).collect();
        let plan =
            db.bind(&format!("SELECT 1 FROM {} WHERE {}", from.join(", "), chain.join(" AND "))).unwrap();
        let began = Instant::now();
        let plan = db.optimize(plan, None).unwrap().plan;
        assert!(began.elapsed() < Duration::from_secs(10));
        assert!(plan.root.estimate.rows <= 100_000.0);
        assert!(!db.explain(&plan, Default::default()).contains("Nested Loop"), "{tables} tables");
    }
}
