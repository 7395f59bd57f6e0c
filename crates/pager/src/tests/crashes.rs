//! Seeded histories, cut short by a fault and compared with a model.

use std::collections::BTreeMap;

use fastrand::Rng;
use stampede_base::Severity;
use stampede_base::sqlstate::{DATA_CORRUPTED, DISK_FULL};

use super::*;

/// The pages that are not zero. A file's length is left out: it may run ahead of the log.
type State = BTreeMap<FileId, BTreeMap<u32, u64>>;

struct History {
    random: Rng,
    /// The last state known to be durable, then the state after each step since, finished or not.
    states: Vec<State>,
}

fn observe(pager: &Pager) -> State {
    let pages = |id| (0..).zip(numbers(pager, id)).filter(|(_, number)| *number != 0).collect();
    pager.files().iter().map(|file| (file.id(), pages(file.id()))).collect()
}

impl History {
    fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), states: vec![State::new()] }
    }

    fn expect(&mut self, change: impl FnOnce(&mut State)) {
        let mut state = self.states.last().unwrap().clone();
        change(&mut state);
        self.states.push(state);
    }

    fn acknowledge(&mut self) {
        self.states.drain(..self.states.len() - 1);
    }

    fn run(&mut self, pager: &Pager, steps: usize) -> Result<()> {
        (0..steps).try_for_each(|_| self.step(pager))
    }

    fn step(&mut self, pager: &Pager) -> Result<()> {
        let files = pager.files();
        let choice = self.random.u32(..100);
        if files.is_empty() || choice < 3 {
            let tablespace = Oid(self.random.u32(..2));
            let file = pager.create_file(FileSpec { tablespace, ..spec(Persistence::Logged) })?;
            self.expect(|state| assert!(state.insert(file.id(), BTreeMap::new()).is_none()));
            return pager.extend_by(&file, 12).map(drop);
        }
        let file = &files[self.random.usize(..files.len())];
        match choice {
            ..5 => {
                self.expect(|state| drop(state.remove(&file.id())));
                pager.remove_files(&[file.id()])
            }
            5..9 => {
                let first = self.random.u32(..12);
                let pages = first..first + 3;
                self.expect(|state| {
                    state.get_mut(&file.id()).unwrap().retain(|page, _| !pages.contains(page))
                });
                pager.discard(file, pages)
            }
            9..13 => self.fuzzy_checkpoint(pager, file),
            13..25 => pager.flush(pager.log_end()).map(|()| self.acknowledge()),
            _ => self.add(pager, file),
        }
    }

    /// Changes pages after the redo point too, as a concurrent session would.
    fn fuzzy_checkpoint(&mut self, pager: &Pager, file: &File) -> Result<()> {
        let history = std::cell::RefCell::new((self, Ok(())));
        pager.checkpoint(&|| {
            let (history, outcome) = &mut *history.borrow_mut();
            *outcome = history.add(pager, file);
            Vec::new()
        })?;
        let (history, outcome) = history.into_inner();
        outcome.map(|()| history.acknowledge())
    }

    /// One record over an old page and a new one, or over several old ones.
    fn add(&mut self, pager: &Pager, file: &File) -> Result<()> {
        let count = self.random.usize(1..4);
        let chosen = self.random.choose_multiple(0..file.page_count(), count);
        let mut guards =
            chosen.iter().map(|&page| pager.write(file, PageNo(page))).collect::<Result<Vec<_>>>()?;
        if self.random.u32(..4) == 0 {
            guards.push(pager.extend(file)?);
        }
        let padding_bytes = if self.random.u32(..6) == 0 { self.random.usize(..60_000) } else { 0 };
        let amount = self.random.u64(1..1 << 40);
        pager.apply(&Add { amount, padding_bytes }, &mut guards.iter_mut().collect::<Vec<_>>())?;
        self.expect(|state| {
            for guard in &guards {
                *state.get_mut(&file.id()).unwrap().entry(guard.page_no().0).or_default() += amount;
            }
        });
        Ok(())
    }

    /// The pager must hold the outcome of some prefix of the history that includes all that was acknowledged.
    fn check(&mut self, pager: &Pager, context: impl std::fmt::Debug) {
        let found = observe(pager);
        assert!(self.states.contains(&found), "{context:?}: {found:?} is none of {:?}", self.states);
        self.states = vec![found];
    }
}

/// Runs one history again and again, with the fault at each of its calls in turn.
fn with_a_fault_at_every_call(seed: u64, plan_fault: fn(&SimDisk, u64)) {
    for call in 0.. {
        let (disk, mut history) = (SimDisk::new(call), History::new(seed));
        plan_fault(&disk, call);
        let _cut_short = start(&disk).and_then(|pager| history.run(&pager, 70));
        if disk.calls() <= call {
            return assert!(call > 150);
        }
        history.check(&crash_and_start(&disk), call);
    }
}

#[test]
fn a_crash_at_any_call_keeps_what_was_flushed_and_splits_no_record() {
    with_a_fault_at_every_call(1, SimDisk::crash_after);
}

#[test]
fn an_error_at_any_call_loses_nothing_that_was_flushed() {
    with_a_fault_at_every_call(2, SimDisk::fail_after);
}

#[test]
fn histories_survive_repeated_crashes_and_crashes_during_recovery() {
    for seed in 0..12 {
        let (disk, mut history) = (SimDisk::new(seed), History::new(seed));
        let mut pager = start(&disk).unwrap();
        for round in 0..10 {
            disk.crash_after(history.random.u64(..200));
            history.run(&pager, usize::MAX).unwrap_err();
            for _ in 0..history.random.u32(..4) {
                disk.restart();
                disk.crash_after(history.random.u64(..120));
                drop(start(&disk));
            }
            pager = crash_and_start(&disk);
            history.check(&pager, (seed, round));
        }
    }
}

#[test]
fn a_killed_process_followed_by_a_power_loss_loses_nothing() {
    for seed in 0..40 {
        let (disk, mut history) = (SimDisk::new(seed), History::new(seed));
        history.run(&start(&disk).unwrap(), 60).unwrap();
        history.check(&start(&disk).unwrap(), seed);
        history.check(&crash_and_start(&disk), seed);
    }
}

#[test]
fn a_torn_page_is_mended_from_its_copy() {
    let (disk, pager) = fresh();
    let file = counting_file(&pager, Persistence::Logged, 3);
    pager.checkpoint(&Vec::new).unwrap();
    overwrite(&disk, "base/5.1", PAGE_SIZE as u64 + 512, &[0xAB; 512]);
    assert_eq!(numbers(&crash_and_start(&disk), file.id()), [1, 2, 3]);
}

#[test]
fn a_copy_from_before_the_last_checkpoint_is_never_used() {
    let (disk, pager) = fresh();
    let file = counting_file(&pager, Persistence::Logged, 3);
    pager.checkpoint(&Vec::new).unwrap();
    add(&pager, &file, 2, 10).unwrap();
    pager.checkpoint(&Vec::new).unwrap();
    pad_log(&pager, 1).unwrap();
    pager.checkpoint(&Vec::new).unwrap();
    overwrite(&disk, "base/5.1", 2 * PAGE_SIZE as u64 + 512, &[0xAB; 512]);
    let pager = crash_and_start(&disk);
    assert_eq!(pager.read(&pager.file(file.id()).unwrap(), PageNo(2)).err().unwrap().code, DATA_CORRUPTED);
}

#[test]
fn a_whole_record_past_a_torn_one_is_never_replayed() {
    let (disk, pager) = fresh();
    let file = counting_file(&pager, Persistence::Logged, 1);
    pager.checkpoint(&Vec::new).unwrap();
    // The stale record starts just where the next run's log will.
    const EPOCH_RECORD_BYTES: u64 = 17;
    let next_start = pager.log_end().0.next_multiple_of(4096);
    let torn = next_start - EPOCH_RECORD_BYTES;
    assert_eq!(pad_log(&pager, (torn - pager.log_end().0) as usize - 9).unwrap().0, torn);
    assert_eq!(pad_log(&pager, EPOCH_RECORD_BYTES as usize - 8).unwrap().0, next_start);
    pager.flush(add(&pager, &file, 0, 100).unwrap()).unwrap();
    overwrite(&disk, "pg_wal/000000010000000000000001", torn % tiny().segment_bytes + 10, b"torn");
    assert_eq!(crash_and_start(&disk).log_end().0, next_start);
    assert_eq!(numbers(&crash_and_start(&disk), file.id()), [1]);
}

#[test]
fn bulk_pages_are_durable_once_finished_and_take_later_records() {
    for seed in 0..10 {
        let disk = SimDisk::new(seed);
        let pager = start(&disk).unwrap();
        let file = pager.create_file(spec(Persistence::Logged)).unwrap();
        let bulk = pager.bulk_writer(&file, seed % 2 == 0).unwrap();
        let log_start = pager.log_end();
        let mut pages = vec![Page::ZERO; 4];
        let extents = [(bulk.claim(5).unwrap(), 4), (bulk.claim(3).unwrap(), 2)];
        for (first, filled) in extents.into_iter().rev() {
            assert_eq!(number(&pager.read(&file, first).unwrap()), 0);
            pages.iter_mut().for_each(|page| set_number(page, u64::from(first.0) + 7));
            bulk.write(first, &mut pages[..filled]).unwrap();
        }
        bulk.finish().unwrap();
        assert!(pager.log_end().0 - log_start.0 < 100);
        assert_eq!(numbers(&pager, file.id()), [7, 7, 7, 7, 0, 12, 12, 0]);
        pager.flush(add(&pager, &file, 1, 1).unwrap()).unwrap();
        assert_eq!(numbers(&crash_and_start(&disk), file.id()), [7, 8, 7, 7, 0, 12, 12, 0]);
    }
}

#[test]
fn a_small_bulk_file_survives_by_its_log_or_by_a_checkpoint() {
    for seed in 0..20 {
        let disk = SimDisk::new(seed);
        let pager = start(&disk).unwrap();
        let file = pager.create_file(spec(Persistence::Logged)).unwrap();
        let (bulk, mut pages) =
            (pager.bulk_writer(&file, false).unwrap().logging_if_small(), vec![Page::ZERO; 2]);
        pages.iter_mut().for_each(|page| set_number(page, 7));
        bulk.write(bulk.claim(2).unwrap(), &mut pages).unwrap();
        bulk.finish().unwrap();
        if seed % 2 == 0 {
            pager.checkpoint(&Vec::new).unwrap();
        }
        pager.flush(pad_log(&pager, 1).unwrap()).unwrap();
        assert_eq!(numbers(&crash_and_start(&disk), file.id()), [7, 7]);
    }
}

#[test]
fn a_logged_image_does_not_replace_a_later_bulk_write() {
    let (disk, pager) = fresh();
    let file = pager.create_file(spec(Persistence::Logged)).unwrap();
    let bulk = pager.bulk_writer(&file, false).unwrap().logging_if_small();
    bulk.claim(3).unwrap();
    for (first, number) in [(0, 7), (1, 8)] {
        let mut pages = vec![Page::ZERO; 2];
        pages.iter_mut().for_each(|page| set_number(page, number));
        bulk.write(PageNo(first), &mut pages).unwrap();
    }
    bulk.finish().unwrap();
    assert_eq!(numbers(&crash_and_start(&disk), file.id()), [7, 8, 8]);
}

#[test]
fn a_failed_log_write_stops_the_pager_for_good() {
    let (disk, pager) = fresh();
    let (sender, stops) = std::sync::mpsc::channel();
    pager.on_stop(move |error| sender.send(error.severity).unwrap());
    let lsn = pad_log(&pager, 1).unwrap();
    disk.fail_after(0);
    assert!(pager.flush(lsn).is_err() && pager.flush(lsn).is_err());
    assert!(pad_log(&pager, 1).is_err() && pager.checkpoint(&Vec::new).is_err());
    assert_eq!(Vec::from_iter(stops.try_iter()), [Severity::Fatal]);
}

#[test]
fn a_full_disk_fails_new_work_but_leaves_room_to_end_transactions() {
    let (disk, pager) = fresh();
    let file = counting_file(&pager, Persistence::Logged, 2);
    disk.set_capacity(Some(disk.used_bytes()));
    assert_eq!(pager.extend(&file).err().unwrap().code, DISK_FULL);
    assert_eq!((0..).find_map(|_| pad_log(&pager, 1000).err()).unwrap().code, DISK_FULL);
    let undo = Add { amount: 5, padding_bytes: 10_000 };
    let lsn = pager.apply_reserved(&undo, &mut [&mut pager.write(&file, PageNo(0)).unwrap()]).unwrap();
    pager.flush(lsn).unwrap();
    disk.set_capacity(None);
    pager.flush(add(&pager, &file, 1, 5).unwrap()).unwrap();
    assert_eq!(numbers(&crash_and_start(&disk), file.id()), [6, 7]);
}
