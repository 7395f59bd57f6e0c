//! Seeded histories of interleaved sessions, checked against maps of rows.
//!
//! One thread plays every session, so a session only writes the ids that no other has pending.

use std::collections::BTreeMap;

use fastrand::Rng;
use stampede_base::{PageNo, Result};

use super::fixture::{statement, target};
use super::{Fixture, Row, Store};
use crate::page::PageView;
use crate::*;

/// Few ids, so that keys and slots are reused often.
const IDS: i32 = 120;

type Rows = BTreeMap<i32, Row>;
/// A transaction's pending rows. `None` is a deleted one.
type Changes = BTreeMap<i32, Option<Row>>;

fn with_changes(mut rows: Rows, changes: &Changes) -> Rows {
    for (&id, row) in changes {
        match row {
            Some(row) => rows.insert(id, row.clone()),
            None => rows.remove(&id),
        };
    }
    rows
}

struct Session {
    transaction: Transaction,
    changes: Changes,
    savepoints: Vec<(Savepoint, Changes)>,
    kept: Option<Kept>,
}

/// A snapshot from an earlier statement.
struct Kept {
    snapshot: Snapshot,
    seen: Rows,
    /// How many savepoints there were. Rolling back to one of them may undo rows that the snapshot saw.
    savepoints: usize,
}

pub struct World {
    rng: Rng,
    pub store: Store,
    pub fixture: Fixture,
    sessions: Vec<Session>,
    committed: Rows,
    /// What is committed if a commit that the disk interrupted got through.
    in_doubt: Option<Rows>,
}

impl World {
    fn new(rng: Rng, store: Store, fixture: Fixture, committed: Rows) -> Self {
        let session = |_| Session {
            transaction: store.connect(),
            changes: Changes::new(),
            savepoints: Vec::new(),
            kept: None,
        };
        Self { rng, sessions: (0..4).map(session).collect(), store, fixture, committed, in_doubt: None }
    }

    pub fn fresh(seed: u64) -> Self {
        let store = Store::new(seed);
        let fixture = Fixture::create(&store, Persistence::Logged);
        Self::new(Rng::with_seed(seed), store, fixture, Rows::new())
    }

    pub fn run(&mut self, steps: usize) {
        (0..steps).for_each(|_| self.step().unwrap());
    }

    pub fn committed_rows(&self) -> Vec<Row> {
        self.committed.values().cloned().collect()
    }

    /// Goes on in another store, which must have the committed rows.
    pub fn move_to(self, store: Store) -> Self {
        let fixture = self.fixture.reopen(&store);
        assert_eq!(fixture.checked_rows(&store), self.committed_rows());
        Self::new(self.rng, store, fixture, self.committed)
    }

    fn step(&mut self) -> Result<()> {
        let me = self.rng.usize(..self.sessions.len());
        match self.rng.u32(..100) {
            0..14 => self.insert(me),
            14..52 => self.update(me),
            52..62 => self.delete(me),
            62..74 => self.commit(me),
            74..77 => self.end(me, |session| session.transaction.rollback()),
            77..82 => self.set_savepoint(me),
            82..87 => self.roll_back_to_savepoint(me),
            87..90 => self.read_and_keep_snapshot(me),
            90..93 => self.read_kept_snapshot(me),
            93..99 => self.store.storage.purge(),
            _ => self.store.storage.checkpoint(),
        }
    }

    fn value(&mut self) -> Option<Vec<u8>> {
        let size_bytes = match self.rng.u32(..20) {
            0..2 => return None,
            2..9 => self.rng.usize(..20),
            9..19 => self.rng.usize(..1900),
            _ => self.rng.usize(..9000),
        };
        let mut value = vec![self.rng.u8(..); size_bytes];
        let random_bytes = self.rng.usize(..=size_bytes);
        self.rng.fill(&mut value[..random_bytes]);
        Some(value)
    }

    fn group(&mut self) -> Option<i64> {
        Some(self.rng.i64(0..4)).filter(|&group| group != 0)
    }

    fn row_for(&self, me: usize, id: i32) -> Option<&Row> {
        self.sessions[me].changes.get(&id).map_or(self.committed.get(&id), Option::as_ref)
    }

    fn is_pending_elsewhere(&self, me: usize, id: i32) -> bool {
        self.sessions
            .iter()
            .enumerate()
            .any(|(other, session)| other != me && session.changes.contains_key(&id))
    }

    /// Up to `count` ids that this session may write, among those that have a row for it or those that don't.
    fn pick(&mut self, me: usize, has_row: bool, count: usize) -> Vec<i32> {
        let is_fit =
            |&id: &i32| !self.is_pending_elsewhere(me, id) && self.row_for(me, id).is_some() == has_row;
        let mut ids: Vec<_> = (0..IDS).filter(is_fit).collect();
        self.rng.shuffle(&mut ids);
        ids.truncate(count);
        ids
    }

    fn insert(&mut self, me: usize) -> Result<()> {
        let is_load = self.rng.u32(..8) == 0;
        let count = if is_load { 70 } else { self.rng.usize(1..4) };
        let ids = self.pick(me, false, count).into_iter();
        let rows: Vec<_> =
            ids.map(|id| Row { id, group: self.group(), name: self.value(), body: self.value() }).collect();
        let session = &mut self.sessions[me];
        session.transaction.next_command()?;
        if is_load {
            self.fixture.load(&session.transaction, &rows, 9)?;
        } else {
            assert_eq!(self.fixture.insert(&session.transaction, &rows)?, None);
        }
        session.changes.extend(rows.into_iter().map(|row| (row.id, Some(row))));
        Ok(())
    }

    fn update(&mut self, me: usize) -> Result<()> {
        let Some(id) = self.pick(me, true, 1).pop() else { return Ok(()) };
        let mut new = self.row_for(me, id).unwrap().clone();
        for _ in 0..self.rng.u32(1..3) {
            match self.rng.u32(..7) {
                0 => new.id = self.pick(me, false, 1).pop().unwrap_or(id),
                1..3 => new.group = self.group(),
                3..5 => new.name = self.value(),
                _ => new.body = self.value(),
            }
        }
        let session = &mut self.sessions[me];
        assert!(self.fixture.change(&session.transaction, id, |row| row.clone_from(&new))?);
        session.changes.extend([(id, None), (new.id, Some(new))]);
        Ok(())
    }

    fn delete(&mut self, me: usize) -> Result<()> {
        let count = if self.rng.u32(..6) == 0 { 60 } else { 2 };
        let ids = self.pick(me, true, count);
        self.fixture.remove(&self.sessions[me].transaction, ids.iter().copied())?;
        self.sessions[me].changes.extend(ids.into_iter().map(|id| (id, None)));
        Ok(())
    }

    fn commit(&mut self, me: usize) -> Result<()> {
        self.in_doubt = Some(with_changes(self.committed.clone(), &self.sessions[me].changes));
        self.end(me, |session| session.transaction.commit(true, || {}))?;
        self.committed = self.in_doubt.take().unwrap();
        Ok(())
    }

    fn end(&mut self, me: usize, end: impl FnOnce(&Session) -> Result<()>) -> Result<()> {
        let session = &mut self.sessions[me];
        end(session)?;
        (session.changes, session.savepoints, session.kept) = Default::default();
        Ok(())
    }

    fn set_savepoint(&mut self, me: usize) -> Result<()> {
        let session = &mut self.sessions[me];
        session.savepoints.push((session.transaction.savepoint(), session.changes.clone()));
        Ok(())
    }

    fn roll_back_to_savepoint(&mut self, me: usize) -> Result<()> {
        let session = &mut self.sessions[me];
        session.savepoints.truncate(self.rng.usize(1..=session.savepoints.len().max(1)));
        let Some((savepoint, changes)) = session.savepoints.last() else { return Ok(()) };
        session.kept.take_if(|kept| kept.savepoints >= session.savepoints.len());
        session.changes = changes.clone();
        session.transaction.rollback_to(*savepoint)
    }

    fn read_and_keep_snapshot(&mut self, me: usize) -> Result<()> {
        let session = &mut self.sessions[me];
        session.kept = Some(Kept {
            snapshot: statement(&session.transaction),
            seen: with_changes(self.committed.clone(), &session.changes),
            savepoints: session.savepoints.len(),
        });
        self.read_kept_snapshot(me)?;
        self.try_to_lock_a_pending_row(me)
    }

    fn read_kept_snapshot(&mut self, me: usize) -> Result<()> {
        if let Session { transaction, kept: Some(Kept { snapshot, seen, .. }), .. } = &self.sessions[me] {
            assert_eq!(self.fixture.rows(transaction, snapshot)?, seen.values().cloned().collect::<Vec<_>>());
        }
        Ok(())
    }

    fn try_to_lock_a_pending_row(&mut self, me: usize) -> Result<()> {
        let Some(&id) = self.committed.keys().find(|&&id| self.is_pending_elsewhere(me, id)) else {
            return Ok(());
        };
        let transaction = &self.sessions[me].transaction;
        let snapshot = statement(transaction);
        let (place, _) = self.fixture.find(transaction, &snapshot, id)?.unwrap();
        let outcomes = transaction.lock_rows(
            &self.fixture.table,
            &target(&[place], &snapshot),
            RowLockMode::Share,
            WaitPolicy::Skip,
        )?;
        assert_eq!(outcomes[0], Outcome::Busy);
        Ok(())
    }

    /// Runs until the disk goes down, then recovers.
    pub fn crash(mut self) -> Self {
        let disk = self.store.disk.clone();
        disk.crash_after(self.rng.u64(..250));
        let failure = std::iter::repeat_with(|| self.step()).find_map(Result::err);
        assert!(disk.is_down(), "{failure:?}");
        self.recover()
    }

    /// Runs until one call to the disk fails. That must cost no more than a rollback, or else stop the store.
    fn survive_a_failed_call(mut self) -> Self {
        self.store.disk.fail_after(self.rng.u64(..100));
        let has_failed = (0..300).any(|_| self.step().is_err());
        if has_failed && self.roll_back_all().is_ok() && self.store.storage.pager().check_running().is_ok() {
            assert!(self.fixture.checked_rows(&self.store).iter().eq(self.committed.values()));
            return self;
        }
        self.recover()
    }

    /// Deleting every row must leave no chunk of a large value behind.
    pub fn assert_nothing_leaks(mut self) {
        self.roll_back_all().unwrap();
        assert!(self.fixture.checked_rows(&self.store).iter().eq(self.committed.values()));
        self.fixture.remove(&self.sessions[0].transaction, self.committed.into_keys()).unwrap();
        let file = &self.fixture.table.heap().file;
        for page in (0..file.page_count()).map(PageNo) {
            let page = self.store.storage.pager().read(file, page).unwrap();
            assert_eq!(PageView::new(&page).head.occupied_slots(), 0);
        }
    }

    fn roll_back_all(&mut self) -> Result<()> {
        (0..self.sessions.len()).try_for_each(|me| self.end(me, |session| session.transaction.rollback()))
    }

    /// Cuts the power, recovers through more crashes, and checks what is left.
    fn recover(self) -> Self {
        let disk = self.store.disk.clone();
        disk.crash_after(0);
        let Self { mut rng, fixture, committed, in_doubt, .. } = { self };
        let store = loop {
            disk.restart();
            let is_cut_short = rng.bool();
            if is_cut_short {
                disk.crash_after(rng.u64(..150));
            }
            match Store::open(&disk, false) {
                Ok(store) if !is_cut_short => break store,
                opened => assert!(opened.is_ok() || disk.is_down(), "{:?}", opened.err()),
            }
        };
        let fixture = fixture.reopen(&store);
        let found: Rows = fixture.checked_rows(&store).into_iter().map(|row| (row.id, row)).collect();
        if Some(&found) != in_doubt.as_ref() {
            assert_eq!(found, committed);
        }
        Self::new(rng, store, fixture, found)
    }
}

/// `STAMPEDE_SEEDS` asks for a longer run, and `STAMPEDE_FIRST_SEED` lets several processes share one.
pub fn seeds() -> impl Iterator<Item = u64> {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let first = number("STAMPEDE_FIRST_SEED", 0);
    (first..first + number("STAMPEDE_SEEDS", 4)).inspect(|seed| println!("seed {seed}"))
}

#[test]
fn every_snapshot_sees_what_the_model_says() {
    for seed in seeds() {
        let mut world = World::fresh(seed);
        world.run(1000);
        world.assert_nothing_leaks();
    }
}

#[test]
fn crashes_keep_exactly_the_committed_rows() {
    for seed in seeds() {
        (0..5).fold(World::fresh(seed), |world, _| world.crash()).assert_nothing_leaks();
    }
}

#[test]
fn a_failed_read_or_write_loses_nothing() {
    for seed in seeds() {
        (0..3).fold(World::fresh(seed), |world, _| world.survive_a_failed_call());
    }
}

#[test]
fn a_full_disk_fails_statements_and_loses_nothing() {
    let mut stops = 0;
    for seed in seeds() {
        let mut world = World::fresh(seed);
        world.run(100);
        world.store.disk.set_capacity(Some(world.store.disk.used_bytes() + seed % 4 * 100_000));
        let failure = std::iter::repeat_with(|| world.step()).find_map(Result::err).unwrap();
        assert_eq!(failure.code, stampede_base::sqlstate::DISK_FULL);
        let rolled_back = world.roll_back_all();
        world.store.disk.set_capacity(None);
        // Half of a log segment is kept for rollbacks, which is little here. Beyond that, the store stops.
        if let Err(failure) = rolled_back {
            assert_eq!(failure.code, stampede_base::sqlstate::DISK_FULL);
            assert!(world.store.storage.pager().check_running().is_err());
            (world, stops) = (world.recover(), stops + 1);
        }
        assert!(world.fixture.checked_rows(&world.store).iter().eq(world.committed.values()));
    }
    assert!(stops <= seeds().count() / 100, "{stops} rollbacks found no room");
}
