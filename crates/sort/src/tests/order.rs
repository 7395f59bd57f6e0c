use fastrand::Rng;
use stampede_base::workers::Workers;
use stampede_disk::SimDisk;

use super::model::*;
use crate::{RangeSize, SortMethod, Sorter};

fn agrees_with_the_model(budget_bytes: usize, threads: usize, most_rows: usize) {
    let (workers, mut rng) = (Workers::standalone(threads), Rng::with_seed(budget_bytes as u64));
    for (keys, extras) in Keys::ALL.into_iter().flat_map(|keys| Extras::ALL.map(|extras| (keys, extras))) {
        let rows = make_rows(keys, extras, rng.usize(most_rows / 3..most_rows), &mut rng);
        let mut options = options(budget_bytes, &workers, &SimDisk::new(0));
        options.max_tapes = [2, 3, 500][rng.usize(..3)];
        let size = rng.choice([RangeSize::Small, RangeSize::Buffered(100_000), RangeSize::Large]).unwrap();
        let sorted = sort(&rows, options, &workers, size).unwrap();
        assert_eq!(sorted.rows(), rows.len() as u64);
        assert!(read(&sorted, &workers).unwrap() == in_order(rows), "{keys:?} with {extras:?}");
    }
}

#[test]
fn few_rows_come_out_in_order() {
    agrees_with_the_model(4096 * KB, 1, 2);
    agrees_with_the_model(4096 * KB, 2, 300);
}

#[test]
fn rows_that_fit_come_out_in_order() {
    agrees_with_the_model(2048 * KB, 3, 5000);
}

#[test]
fn spilled_rows_come_out_in_order() {
    agrees_with_the_model(64 * KB, 3, 6000);
}

#[test]
fn ranges_that_fill_the_cache_and_runs_of_several_threads_come_out_in_order() {
    let (workers, mut rng) = (Workers::standalone(4), Rng::with_seed(1));
    for (keys, extras) in
        [(Keys::Random, Extras::FixedPayload), (Keys::Urls, Extras::Ties), (Keys::Hex, Extras::Nothing)]
    {
        let rows = make_rows(keys, extras, 40_000, &mut rng);
        let expected = in_order(rows.clone());
        for (budget_bytes, method) in [(1 << 30, SortMethod::InMemory), (800 * KB, SortMethod::External)] {
            let options = options(budget_bytes, &workers, &SimDisk::new(0));
            let sorted = sort(&rows, options, &workers, RangeSize::Small).unwrap();
            assert_eq!(sorted.stats().method, method);
            assert!(read(&sorted, &workers).unwrap() == expected, "{keys:?} in {budget_bytes}");
        }
    }
}

#[test]
fn a_hot_key_is_spread_over_ranges() {
    let workers = Workers::standalone(2);
    for (extras, budget_bytes) in
        [(Extras::Nothing, 2048 * KB), (Extras::Ties, 2048 * KB), (Extras::Nothing, 128 * KB)]
    {
        let rows = make_rows(Keys::Constant, extras, 20_000, &mut Rng::with_seed(2));
        let options = options(budget_bytes, &workers, &SimDisk::new(0));
        let ranges =
            read_ranges(&sort(&rows, options, &workers, RangeSize::Small).unwrap(), &workers).unwrap();
        assert!(ranges.iter().all(|range| range.len() < rows.len() / 4), "{extras:?} in {budget_bytes}");
    }
}

#[test]
fn a_reader_takes_ranges_in_any_order() {
    let (workers, mut rng) = (Workers::serial(), Rng::with_seed(3));
    for (count, budget_bytes) in [(0, 64 * KB), (4000, 1024 * KB), (4000, 64 * KB)] {
        let rows = make_rows(Keys::Urls, Extras::VaryingPayload, count, &mut rng);
        let options = options(budget_bytes, &workers, &SimDisk::new(0));
        let sorted = sort(&rows, options, &workers, RangeSize::Small).unwrap();
        let (expected, mut reader) = (read_ranges(&sorted, &workers).unwrap(), sorted.reader());
        let jumps = (0..30).map(|_| rng.usize(..expected.len()));
        for range in (0..expected.len()).rev().chain(jumps) {
            assert!(read_range(&mut reader, range).unwrap() == expected[range], "range {range}");
        }
    }
}

#[test]
fn a_limit_keeps_the_first_rows_and_gives_a_bound() {
    let (workers, mut rng) = (Workers::standalone(2), Rng::with_seed(4));
    for (keys, extras) in Keys::ALL.into_iter().zip(Extras::ALL.into_iter().cycle()) {
        let rows = make_rows(keys, extras, 3000, &mut rng);
        let expected = in_order(rows.clone());
        for (limit, budget_bytes) in [(1, 64 * KB), (100, 4096 * KB), (2000, 64 * KB), (u64::MAX, 4096 * KB)]
        {
            let mut options = options(budget_bytes, &workers, &SimDisk::new(0));
            options.limit = Some(limit);
            let sorter = Sorter::new(options);
            push(&sorter, &rows, &workers).unwrap();
            let wanted = &expected[..expected.len().min(limit as usize)];
            assert!(sorter.bound().map_or(limit > 100, |bound| bound >= wanted[wanted.len() - 1].0));
            let sorted = sorter.finish(&workers, RangeSize::Small).unwrap();
            assert!(read(&sorted, &workers).unwrap().starts_with(wanted), "{keys:?}, limit {limit}");
            assert!(limit != 100 || sorted.stats().method == SortMethod::TopN && sorted.rows() <= 200);
        }
    }
}
