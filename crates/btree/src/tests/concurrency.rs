use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::*;

/// Few to a node, so that leaves and inner nodes are split and unlinked all the time.
fn wide(group: u32, value: u32) -> Owned {
    let padding = if group.is_multiple_of(5) { 3000 } else { 2000 };
    Owned::new([int_key(group << 24), padded_key(padding, value, 0)].concat(), nth_row(value))
}

#[test]
fn scans_see_every_lasting_entry_once_while_others_come_and_go() {
    let fixture = &Fixture::with_empty_tree(&SimDisk::new(1));
    let lasting: Model = (0..40).step_by(4).map(|group| (wide(group, 0), false)).collect();
    for entry in lasting.keys() {
        fixture.tree().insert(entry.entry(), WRITER).unwrap();
    }
    let churn = |writer: u32| {
        let mut random = Rng::with_seed(writer.into());
        for _ in 0..4 {
            let mut entries: Vec<_> = (1..150).map(|n| wide(random.u32(..40), n * 4 + writer)).collect();
            entries
                .iter()
                .for_each(|entry| assert_eq!(fixture.tree().insert(entry.entry(), WRITER).unwrap(), None));
            entries.sort();
            entries.iter().for_each(|entry| purge(fixture.tree(), entry));
        }
    };
    let is_done = AtomicBool::new(false);
    let read = |direction| {
        while !is_done.load(Relaxed) {
            let mut seen = fixture.scan(Range::all(), direction, 4);
            if direction == Direction::Backward {
                seen.reverse();
            }
            assert!(seen.is_sorted_by(|a, b| a.0 < b.0));
            assert!(
                seen.iter()
                    .map(|(entry, _)| entry)
                    .filter(|entry| entry.row == nth_row(0))
                    .eq(lasting.keys())
            );
            fixture.tree().estimate(&Range::all()).unwrap();
        }
    };
    std::thread::scope(|threads| {
        threads.spawn(|| read(Direction::Forward));
        threads.spawn(|| read(Direction::Backward));
        let results =
            [0, 1, 2, 3].map(|writer| threads.spawn(move || churn(writer))).map(|writer| writer.join());
        is_done.store(true, Relaxed);
        assert!(results.iter().all(Result::is_ok));
    });
    assert_eq!(fixture.assert_holds(&lasting).lost_pages, 0);
}
