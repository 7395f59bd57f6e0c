//! Sequences' counters.

use super::Store;
use super::fixture::commit;
use crate::*;

const COUNTING: SequenceRule = SequenceRule { start: 1, increment: 1, min: 1, max: i64::MAX, cycles: false };

fn take(transaction: &Transaction, rule: SequenceRule, count: usize) -> Vec<Option<i64>> {
    (0..count).map(|_| transaction.next_value(1, &rule).unwrap()).collect()
}

#[test]
fn a_crash_may_skip_values_but_a_shutdown_does_not() {
    let store = Store::new(0);
    let transaction = store.connect();
    take(&transaction, COUNTING, 40);
    commit(&transaction);

    let store = store.crash();
    let resumed = take(&store.connect(), COUNTING, 1)[0].unwrap();
    assert!((41..=73).contains(&resumed));
    store.storage.shutdown().unwrap();
    assert_eq!(take(&store.crash().connect(), COUNTING, 1), [Some(resumed + 1)]);
}

#[test]
fn a_sequence_ends_or_cycles_at_its_limit() {
    let store = Store::new(0);
    let transaction = store.connect();
    transaction.set_value(1, SequenceState { last: i64::MAX - 1, is_called: false }).unwrap();
    assert_eq!(take(&transaction, COUNTING, 3), [Some(i64::MAX - 1), Some(i64::MAX), None]);

    store.storage.drop_sequence(1).unwrap();
    let falling = SequenceRule { start: 3, increment: -2, min: 0, max: 4, cycles: true };
    assert_eq!(take(&transaction, falling, 6), [3, 1, 4, 2, 0, 4].map(Some));
}
