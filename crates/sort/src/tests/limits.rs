use std::sync::Arc;

use fastrand::Rng;
use parking_lot::Mutex;
use stampede_base::Pid;
use stampede_base::backend::Backend;
use stampede_base::memory::ServerBudget;
use stampede_base::sqlstate::{DISK_FULL, QUERY_CANCELED};
use stampede_base::workers::Workers;
use stampede_disk::SimDisk;

use super::model::*;
use crate::{RangeSize, SortMethod};

fn some_rows(count: usize) -> Vec<Row> {
    make_rows(Keys::Hex, Extras::FixedPayload, count, &mut Rng::with_seed(5))
}

#[test]
fn a_sort_stays_within_its_budget_and_gives_everything_back() {
    let (workers, disk, rows) = (Workers::standalone(3), SimDisk::new(0), some_rows(90_000));
    for budget_bytes in [64 * KB, 1024 * KB] {
        let options = options(budget_bytes, &workers, &disk);
        let budget = options.budget.clone();
        let sorted = sort(&rows, options, &workers, RangeSize::Small).unwrap();
        let found = read(&sorted, &workers).unwrap();
        assert!(found.len() == rows.len() && found.is_sorted());
        assert!(budget.peak_bytes() <= budget_bytes, "{} of {budget_bytes}", budget.peak_bytes());
        drop(sorted);
        assert_eq!((budget.used_bytes(), disk.used_bytes()), (0, 0));
    }
}

#[test]
fn a_sort_spills_when_the_server_is_short_of_memory() {
    let (workers, rows) = (Workers::serial(), some_rows(30_000));
    let mut options = options(0, &workers, &SimDisk::new(0));
    options.budget = Arc::new(ServerBudget::new(0).operator(16 << 20));
    let sorted = sort(&rows, options, &workers, RangeSize::Small).unwrap();
    assert_eq!(sorted.stats().method, SortMethod::External);
    assert!(read(&sorted, &workers).unwrap() == in_order(rows));
}

#[test]
fn no_merge_reads_more_runs_than_allowed() {
    let (workers, lines) = (Workers::serial(), Arc::new(Mutex::new(Vec::new())));
    let mut options = options(64 * KB, &workers, &SimDisk::new(0));
    let sink = lines.clone();
    options.trace = Some(Arc::new(move |line| sink.lock().push(line.to_owned())));
    options.max_tapes = 6;
    let runs = sort(&some_rows(8000), options, &workers, RangeSize::Small).unwrap().stats().runs;
    let ways_in = |line: &String| line.split_once("-way")?.0.rsplit(' ').next()?.parse::<usize>().ok();
    let ways: Vec<_> = lines.lock().iter().filter_map(ways_in).collect();
    assert!(ways.iter().all(|&ways| ways <= 6) && ways.last() == Some(&6), "{ways:?}");
    assert_eq!(ways.iter().map(|ways| ways - 1).sum::<usize>(), runs - 1);
}

#[test]
fn any_failed_call_is_an_error_or_harmless_and_leaves_no_file() {
    let (workers, rows) = (Workers::serial(), some_rows(1500));
    let expected = in_order(rows.clone());
    for calls in (0..).step_by(7) {
        let disk = SimDisk::new(0);
        disk.fail_after(calls);
        let mut options = options(64 * KB, &workers, &disk);
        options.max_tapes = 2;
        let found =
            sort(&rows, options, &workers, RangeSize::Small).and_then(|sorted| read(&sorted, &workers));
        assert!(
            found.map_or_else(|error| error.message.contains("temporary file"), |found| found == expected)
        );
        assert_eq!(disk.used_bytes(), 0);
        if disk.calls() <= calls {
            break;
        }
    }
}

#[test]
fn a_full_disk_or_a_cancel_ends_a_sort() {
    let (workers, disk, rows) = (Workers::serial(), SimDisk::new(0), some_rows(3000));
    let sorted = sort(&rows, options(64 * KB, &workers, &disk), &workers, RangeSize::Small).unwrap();
    disk.set_capacity(Some(disk.used_bytes()));
    let failed = sort(&rows, options(64 * KB, &workers, &disk), &workers, RangeSize::Small);
    assert_eq!(failed.err().map(|error| error.code), Some(DISK_FULL));

    let (backend, mut reader) = (Backend::new(Pid(1)), sorted.reader());
    let _installed = backend.install();
    reader.open(0).unwrap();
    backend.cancel();
    assert_eq!(reader.next_chunk().unwrap_err().code, QUERY_CANCELED);
}
