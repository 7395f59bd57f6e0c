use stampede_base::stack::THREAD_STACK_BYTES;

use super::*;

fn on_a_session_stack(test: fn()) {
    std::thread::Builder::new().stack_size(THREAD_STACK_BYTES).spawn(test).unwrap().join().unwrap();
}

#[test]
fn deep_nesting_and_long_chains_are_refused() {
    on_a_session_stack(|| {
        let count = MAX_DEPTH as usize + 1;
        for (start, link) in [
            ("select ", "("),
            ("", "("),
            ("select from ", "("),
            ("select array", "["),
            ("select ", "not "),
            ("select ", "+"),
            ("select 1", "+1"),
            ("select 1", "::int"),
            ("select a", "[1]"),
            ("select 1", " union select 1"),
            ("select from t", " cross join t"),
            ("select from t", " join t"),
            ("", "with a as ("),
            ("select group by ", "grouping sets ("),
        ] {
            let error = parse(&format!("{start}{}", link.repeat(count))).unwrap_err();
            assert_eq!(error.code.as_str(), "54001", "{link}");
        }
    });
}

#[test]
fn chains_within_chains_add_up() {
    on_a_session_stack(|| {
        let chain = "+1".repeat(MAX_DEPTH as usize * 2 / 3);
        assert_eq!(parse(&format!("select (1{chain}){chain}")).unwrap_err().code.as_str(), "54001");
        drop(statement(&format!("select (1{chain}) + (1{chain})")).clone());
    });
}

#[test]
fn wide_statements_are_not_deep() {
    on_a_session_stack(|| {
        statement(&format!("select 1{}", " union select 1".repeat(1000)));
        statement(&format!("select 1 in (1{})", ",1".repeat(100_000)));
        statement(&format!("values (1){}", ",(1+1)".repeat(100_000)));
        statement(&format!("select a{}", " or a and a".repeat(20_000)));
    });
}
