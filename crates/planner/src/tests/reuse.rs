//! When a plan with parameters may serve again.

use stampede_binder::Resolver;
use stampede_plan::explain::Options;
use stampede_vector::Datum;

use super::fixture::Database;
use crate::Optimized;

fn values(db: &Database, planned: &stampede_plan::Plan, arguments: &[&str]) -> Vec<Datum> {
    arguments.iter().zip(&planned.parameters).map(|(sql, &ty)| db.constant(sql, ty)).collect()
}

fn plan(db: &Database, sql: &str, arguments: &[&str]) -> Optimized {
    let plan = db.bind(sql).unwrap();
    let values = values(db, &plan, arguments);
    db.optimize(plan, Some(&values)).unwrap()
}

fn allows(db: &Database, optimized: &Optimized, arguments: &[&str]) -> bool {
    optimized.reuse.allows(&values(db, &optimized.plan, arguments), db, db.host())
}

#[test]
fn a_lookup_by_unique_key_never_asks_about_the_table() {
    let db = Database::shop();
    let update = plan(&db, "UPDATE orders SET total = total + $1 WHERE id = $2", &["1", "2"]);
    assert!(allows(&db, &update, &["3", "4"]));
    assert_eq!(db.questions.get(), 0);
}

#[test]
fn an_index_range_serves_only_while_it_stays_narrow() {
    let db = Database::shop();
    let range = plan(&db, "SELECT total FROM orders WHERE id BETWEEN $1 AND $2", &["100", "119"]);
    assert!(allows(&db, &range, &["700000", "700030"]));
    assert!(!allows(&db, &range, &["0", "700030"]));
}

#[test]
fn a_plan_lapses_when_its_table_grows() {
    let mut db = Database::shop();
    let scan = plan(&db, "SELECT id FROM regions WHERE name = $1", &["'x'"]);
    assert!(allows(&db, &scan, &["'y'"]));
    db.growth = 100;
    assert!(!allows(&db, &scan, &["'y'"]));
}

#[test]
fn values_are_built_into_a_plan_that_would_be_dear_without_them() {
    let db = Database::shop();
    let prefix = plan(&db, "SELECT id FROM customers WHERE name LIKE $1", &["'abc%'"]);
    assert!(!prefix.reuse.is_possible());
    assert!(db.explain(&prefix.plan, Options::default()).starts_with("Index Scan using customers_name"));
}

#[test]
fn a_limit_does_not_hide_a_scan_that_other_values_would_make_long() {
    let db = Database::shop();
    assert!(!plan(&db, "SELECT id FROM orders WHERE status = $1 LIMIT 1", &["'done'"]).reuse.is_possible());
}

#[test]
fn a_plan_that_could_not_read_an_index_is_not_kept() {
    let mut db = Database::shop();
    db.hides_indexes = true;
    let scan = plan(&db, "SELECT name FROM regions WHERE id = $1", &["1"]);
    assert!(db.explain(&scan.plan, Options::default()).starts_with("Seq Scan"));
    assert!(!scan.reuse.is_possible());
}
