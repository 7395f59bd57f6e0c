//! Most tests are the lines of `cases/`: a query, and PostgreSQL's answer, which `record.sh` writes.

mod batches;
mod evaluate;
mod planning;
mod session;

use self::evaluate::{answer, new_york};

fn assert_answers_match(cases: &str) {
    let host = new_york();
    let cases = cases.lines().filter(|line| !line.is_empty() && !line.starts_with("--"));
    let wrong = cases.filter_map(|line| {
        let (query, expected) = line.split_once("  =>  ").expect("the case has been recorded");
        let actual = format!("[{}]", answer(query, &host));
        (actual != expected).then(|| format!("{query}\n  expected {expected}\n       got {actual}\n"))
    });
    let report: String = wrong.collect();
    assert!(report.is_empty(), "{report}");
}

macro_rules! recorded {
    ($($test:ident $file:literal,)*) => {$(
        #[test]
        fn $test() {
            assert_answers_match(include_str!(concat!("cases/", $file, ".txt")));
        }
    )*};
}

recorded! {
    overloads_resolve_as_in_postgres "resolution",
    casts_match_postgres "casts",
    comparisons_match_postgres "comparisons",
    numbers_match_postgres "numbers",
    strings_match_postgres "strings",
    patterns_match_postgres "patterns",
    dates_and_times_match_postgres "datetime",
    arrays_match_postgres "arrays",
    aggregates_match_postgres "aggregates",
    sets_match_postgres "sets",
    system_functions_match_postgres "system",
}
