//! Many threads on a pool that is too small for them.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use super::*;

const PAGES: u32 = 60;

/// Adds one to a page of each half of the file, latched in order, so the halves' sums stay level.
fn add_to_both_halves(pager: &Pager, file: &File, random: &mut fastrand::Rng) -> Result<Lsn> {
    let mut low = pager.write(file, PageNo(random.u32(..PAGES / 2)))?;
    let mut high = pager.write(file, PageNo(random.u32(PAGES / 2..PAGES)))?;
    pager.apply(&Add { amount: 1, padding_bytes: 700 }, &mut [&mut low, &mut high])
}

fn commit_until_error(pager: &Pager, file: &File, seed: u64, acknowledged: &AtomicU64) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(seed);
    loop {
        pager.flush(add_to_both_halves(pager, file, &mut random)?)?;
        acknowledged.fetch_add(1, Relaxed);
        let ([first, last], _) = pager.peek(file, PageNo(random.u32(..PAGES)), ends)?;
        assert_eq!(first, last);
        if random.u32(..50) == 0 {
            let scratch = pager.create_file(spec(Persistence::Logged))?;
            pager.apply(&Add { amount: 1, padding_bytes: 0 }, &mut [&mut pager.extend(&scratch)?])?;
            pager.remove_files(&[scratch.id()])?;
        }
    }
}

#[test]
fn commits_among_evictions_and_checkpoints_survive_a_crash() {
    for seed in 0..4 {
        let (disk, acknowledged) = (SimDisk::new(seed), AtomicU64::new(0));
        let pager = start(&disk).unwrap();
        let file = pager.create_file(spec(Persistence::Logged)).unwrap();
        pager.extend_by(&file, PAGES).unwrap();
        disk.crash_after(8000);
        thread::scope(|scope| {
            let (pager, file, acknowledged) = (&pager, &file, &acknowledged);
            for session in 0..6 {
                scope.spawn(move || commit_until_error(pager, file, seed * 10 + session, acknowledged));
            }
            while pager.checkpoint(&Vec::new).is_ok() {
                thread::sleep(Duration::from_millis(5));
            }
        });
        assert!(disk.is_down());
        let found = numbers(&crash_and_start(&disk), file.id());
        let (low, high) = found.split_at(PAGES as usize / 2);
        let committed: u64 = low.iter().sum();
        assert_eq!(committed, high.iter().sum());
        assert!((0..=6).contains(&(committed - acknowledged.into_inner())));
    }
}

#[test]
fn background_threads_flush_the_log_and_checkpoint_when_it_grows() {
    let (disk, pager) = fresh();
    let _background = pager.start_background(Vec::new).unwrap();
    counting_file(&pager, Persistence::Logged, 5);
    let end = pad_log(&pager, tiny().max_wal_bytes as usize).unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    while pager.flushed() < end || list(&disk, "pg_wal").iter().any(|name| name.ends_with("00000001")) {
        assert!(Instant::now() < deadline);
        thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn a_page_that_is_read_while_it_is_being_discarded_does_not_come_back() {
    let (_disk, pager) = fresh();
    let file = pager.create_file(spec(Persistence::Logged)).unwrap();
    let writer = pager.bulk_writer(&file, false).unwrap();
    let (first, mut loaded) = (writer.claim(1).unwrap(), [Page::ZERO]);
    set_number(&mut loaded[0], 7);
    writer.write(first, &mut loaded).unwrap();
    let (_, cached) = pager.peek(&file, first, ends).unwrap();
    thread::scope(|scope| {
        let before_the_punch = pager.lock_page_writer();
        scope.spawn(|| pager.discard(&file, 0..1).unwrap());
        while cached.is_current() {
            thread::yield_now();
        }
        assert_eq!(number(&pager.read(&file, first).unwrap()), 7);
        drop(before_the_punch);
    });
    assert_eq!(number(&pager.read(&file, first).unwrap()), 0);
}
