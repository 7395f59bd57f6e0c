//! Estimates against counts that follow from how the fixture's rows are made.

use super::fixture::Database;
use crate::Statistics;

fn assert_near(estimate: f64, actual: f64, what: &str) {
    assert!((actual / 1.6..=actual * 1.6).contains(&estimate), "{what}: {estimate} for {actual}");
}

#[test]
fn estimates_are_near_the_true_counts() {
    let db = Database::shop();
    for (query, rows) in [
        ("orders WHERE status = 'open'", 2000.0),
        ("orders WHERE status <> 'open'", 998_000.0),
        ("orders WHERE id BETWEEN 5000 AND 5099", 100.0),
        ("orders WHERE day >= '2021-01-01' AND day < date '2021-01-01' + interval '3 months'", 90_000.0),
        ("orders WHERE total < 250.005", 250_000.0),
        ("orders WHERE customer IN (1, 2, 3)", 30.0),
        ("lines WHERE amount = 7 OR amount > 39", 880_000.0),
        ("lines WHERE amount % 10 = 3", 400_000.0),
        ("customers WHERE name LIKE 'a%'", 6250.0),
        ("customers WHERE name LIKE '%a'", 6250.0),
        ("lines GROUP BY amount, number", 200.0),
        ("orders o JOIN customers c ON c.id = o.customer WHERE c.region = 3", 40_000.0),
        ("lines a JOIN lines b USING (ord, number)", 4_000_000.0),
        ("customers c LEFT JOIN regions r ON r.id = c.region AND r.id = 1", 100_000.0),
        ("generate_series(1, 50000)", 50_000.0),
    ] {
        assert_near(db.plan(&format!("SELECT 1 FROM {query}")).unwrap().root.estimate.rows, rows, query);
    }
}

#[test]
fn a_random_sample_finds_counts_common_values_and_order() {
    let db = Database::default();
    let columns = [
        ("pairs", "int8", "i / 4"),
        ("eras", "int8", "i / 100000"),
        ("falling", "int8", "nullif(-i, -i / 10 * 10)"),
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let drawn = (0..1_000_000).filter(|_| rng.u32(..100) == 0).collect();
    let statistics = Statistics::from_sample(
        &db.new_table("t", &columns),
        &db.rows_numbered(drawn, &columns),
        1e6,
        10_000,
    );
    let [pairs, eras, falling] = &statistics.columns[..] else { panic!("there are three columns") };
    assert_near(-pairs.distinct * 1e6, 250_000.0, "values that come in fours");
    assert!(pairs.common_values.is_empty() && pairs.correlation > 0.99);
    assert_eq!((eras.distinct, eras.common_values.len()), (10.0, 10));
    assert_near(falling.null_fraction, 0.1, "every tenth value");
    assert!(falling.correlation < -0.99);
}

#[test]
fn an_empty_table_has_statistics_that_can_be_stored() {
    let (db, columns) = (Database::default(), [("a", "text", "i")]);
    let statistics = Statistics::from_sample(
        &db.new_table("t", &columns),
        &db.rows_numbered(Vec::new(), &columns),
        0.0,
        0,
    );
    assert_eq!(
        serde_json::from_str::<Statistics>(&serde_json::to_string(&statistics).unwrap()).unwrap(),
        statistics
    );
}
