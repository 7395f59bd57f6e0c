//! A frame's latch, under every order of its readers, its writers and the clock.

use std::sync::atomic::Ordering::Relaxed;

use stampede_base::sync::{explore, thread};
use stampede_base::{Oid, PageNo};

use super::frame::{Frames, Guard};
use super::{ReadGuard, WriteGuard};
use crate::{File, FileId, FileSpec, Page, Persistence};

const FIRST: (FileId, PageNo) = (FileId(1), PageNo(1));
const SECOND: (FileId, PageNo) = (FileId(1), PageNo(2));

/// Moves a page in, whose first two bytes are its number.
fn load(guard: &mut WriteGuard<'_>, (id, page_no): (FileId, PageNo)) {
    let spec = FileSpec { tablespace: Oid(0), database: Oid(0), persistence: Persistence::Logged };
    guard.assign(&File::new(id, spec, 3), page_no);
    set(guard, page_no.0 as u8);
}

fn set(guard: &mut WriteGuard<'_>, value: u8) {
    guard.change().body_mut()[0] = value;
    thread::yield_now();
    guard.change().body_mut()[1] = value;
}

fn look(page: &Page) -> [u8; 2] {
    let first = page.body()[0];
    thread::yield_now();
    [first, page.body()[1]]
}

fn frames() -> Frames {
    let frames = Frames::new(2).unwrap();
    load(&mut WriteGuard::latch(frames.get(0)), FIRST);
    frames
}

fn replace_first_page(frames: &Frames, then: impl FnOnce()) {
    if let Some(mut guard) = WriteGuard::try_latch(frames.get(0))
        && guard.try_vacate()
    {
        load(&mut guard, SECOND);
        then();
    }
}

#[test]
fn no_reader_sees_half_a_change_or_another_page() {
    explore(500, || {
        let frames = &frames();
        let check = |seen: Option<[u8; 2]>| assert!(matches!(seen, None | Some([1, 1] | [7, 7])), "{seen:?}");
        thread::scope(|scope| {
            scope.spawn(|| frames.get(0).latch::<WriteGuard>(FIRST).map(|mut guard| set(&mut guard, 7)));
            scope.spawn(|| replace_first_page(frames, || {}));
            scope.spawn(move || check(frames.get(0).peek(FIRST, look).map(|(seen, _)| seen)));
            scope.spawn(move || check(frames.get(0).latch::<ReadGuard>(FIRST).map(|page| look(&page))));
        });
    });
}

#[test]
fn a_changed_page_is_not_evicted() {
    explore(500, || {
        let frames = &frames();
        let change =
            || frames.get(0).latch::<WriteGuard>(FIRST).map(|mut guard| guard.mark_dirty()).is_some();
        thread::scope(|scope| {
            let evictor = scope.spawn(|| replace_first_page(frames, || {}));
            let is_changed = scope.spawn(change).join().unwrap();
            evictor.join().unwrap();
            assert!(!is_changed || frames.get(0).identity() == FIRST && frames.get(0).is_dirty.load(Relaxed));
        });
    });
}

/// The order of latches is the second page, the other frame, the first page. A thread that queued for the second
/// page while it wanted the first would deadlock.
#[test]
fn nobody_queues_for_a_page_that_it_does_not_want() {
    explore(1000, || {
        let frames = &frames();
        thread::scope(|scope| {
            scope.spawn(|| replace_first_page(frames, || drop(WriteGuard::latch(frames.get(1)))));
            scope.spawn(|| {
                let _earlier = WriteGuard::latch(frames.get(1));
                drop(frames.get(0).latch::<WriteGuard>(FIRST));
            });
        });
    });
}
