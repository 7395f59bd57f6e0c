//! A backup taken in the middle of a seeded history, and a standby that follows the rest of it.

use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use stampede_base::sqlstate::{DATA_CORRUPTED, OBJECT_NOT_IN_PREREQUISITE_STATE, READ_ONLY_SQL_TRANSACTION};
use stampede_base::{Lsn, Result, TxnId};
use stampede_disk::{Disk, Mode, SimDisk};
use stampede_pager::{Halt, LABEL, LOCAL_TIMELINE, LogBuffer, Role};

use super::fixture::commit;
use super::history::{World, seeds};
use super::{Fixture, Row, Store};
use crate::*;

const ROOT: &str = "/data";

fn write_file(disk: &SimDisk, name: impl AsRef<Path>, bytes: &[u8]) {
    let path = Path::new(ROOT).join(name);
    disk.create_dir(path.parent().unwrap()).unwrap();
    let file = disk.open(&path, Mode::Create).unwrap();
    file.write_at(bytes, 0).and_then(|()| file.sync()).unwrap();
    disk.sync_dir(path.parent().unwrap()).unwrap();
}

fn read_log(store: &Store, range: std::ops::Range<Lsn>) -> Vec<u8> {
    let (mut buffer, mut bytes) = (LogBuffer::default(), Vec::new());
    while let next = Lsn(range.start.0 + bytes.len() as u64)
        && next < range.end
    {
        bytes.extend(buffer.read(store.storage.pager(), next, range.end).unwrap());
    }
    bytes
}

/// Copies the store to a new disk, and calls `meanwhile` between the pieces.
fn back_up(store: &Store, seed: u64, mut meanwhile: impl FnMut()) -> SimDisk {
    let (disk, pager) = (SimDisk::new(seed), store.storage.pager());
    let mut backup = store.storage.begin_backup().unwrap();
    for file in backup.files() {
        let mut bytes = Vec::new();
        let mut keep = |piece: &[u8]| {
            bytes.extend_from_slice(piece);
            meanwhile();
            Ok(())
        };
        backup.copy(&file, &mut keep).unwrap();
        write_file(&disk, &file.path, &bytes);
    }
    let (start, end) =
        (backup.start().0 / pager.segment_bytes() * pager.segment_bytes(), backup.end().unwrap());
    let log = read_log(store, Lsn(start)..end);
    for (segment, lsn) in
        log.chunks(pager.segment_bytes() as usize).zip((start..).step_by(pager.segment_bytes() as usize))
    {
        write_file(&disk, format!("pg_wal/{}", pager.segment_name(LOCAL_TIMELINE, Lsn(lsn))), segment);
    }
    write_file(&disk, LABEL, backup.label("test", "now").as_bytes());
    backup.closing_files().iter().for_each(|(name, bytes)| write_file(&disk, name, bytes));
    disk
}

struct Replica {
    store: Store,
    standby: Standby,
    reader: Reader,
}

/// Keeps a snapshot for as long as replay allows, and checks it before letting go.
struct Reader {
    fixture: Fixture,
    transaction: Transaction,
    kept: Option<(Snapshot, Vec<Row>)>,
}

impl Reader {
    fn check_kept(&self) {
        if let Some((snapshot, rows)) = &self.kept {
            assert_eq!(&self.fixture.rows(&self.transaction, snapshot).unwrap(), rows);
        }
    }
}

impl Readers for Reader {
    fn clear_snapshots_before(&mut self, horizon: TxnId) -> Result<()> {
        if !self.transaction.storage().sessions_before(horizon).is_empty() {
            self.check_kept();
            self.kept = None;
        }
        Ok(())
    }

    fn prepare_catalog(&mut self, _: CatalogCommit<'_>) -> Result<()> {
        Ok(())
    }

    fn publish_catalog(&mut self) {}
}

impl Replica {
    fn open(disk: &SimDisk, fixture: &Fixture) -> Self {
        let pager = stampede_pager::Config { role: Role::Follower(None), ..stampede_pager::Config::small() };
        let config = Config { pager, background: false };
        let (storage, standby) =
            Storage::open_standby(Arc::new(disk.clone()), Path::new(ROOT), config).unwrap();
        let store = Store { disk: disk.clone(), storage };
        let reader = Reader { fixture: fixture.reopen(&store), transaction: store.connect(), kept: None };
        Self { store, standby, reader }
    }

    /// The log comes in pieces that end anywhere, and a kept snapshot is read between them.
    fn catch_up(&mut self, primary: &Store, rng: &mut Rng) -> Result<()> {
        let pager = primary.storage.pager();
        pager.flush(pager.log_end())?;
        let log = read_log(primary, self.standby.follower.received_end()..pager.flushed());
        for piece in log.chunks(rng.usize(1..=log.len().max(1)).max(log.len() / 4)) {
            self.standby.follower.receive(piece);
            assert_eq!(self.standby.replay(&mut |_| true, &mut self.reader)?, Halt::Starved);
            self.reader.check_kept();
        }
        Ok(())
    }

    fn expect_rows(&mut self, rows: Vec<Row>) {
        let snapshot = self.reader.transaction.snapshot();
        assert_eq!(self.reader.fixture.rows(&self.reader.transaction, &snapshot).unwrap(), rows);
        self.reader.kept.get_or_insert((snapshot, rows));
    }

    fn crash(self) -> Self {
        let disk = self.store.disk.clone();
        disk.crash_after(0);
        let Reader { fixture, .. } = { self }.reader;
        disk.restart();
        Self::open(&disk, &fixture)
    }
}

#[test]
fn a_standby_sees_what_has_committed_through_crashes_of_both() {
    for seed in seeds() {
        let (mut world, mut rng) = (World::fresh(seed), Rng::with_seed(seed));
        world.store.storage.pager().create_slot("standby", true, None).unwrap();
        world.run(60);
        let store = Store { disk: world.store.disk.clone(), storage: world.store.storage.clone() };
        let mut replica = Replica::open(&back_up(&store, seed, || world.run(15)), &world.fixture);
        drop(store);
        for _ in 0..25 {
            world.run(rng.usize(..30));
            match rng.u8(..12) {
                0 => world = world.crash(),
                1 | 2 => replica = replica.crash(),
                3..6 => replica.store.storage.checkpoint().unwrap(),
                _ => {}
            }
            replica.catch_up(&world.store, &mut rng).unwrap();
            replica.expect_rows(world.committed_rows());
        }
        assert_eq!(replica.reader.transaction.assign_id().unwrap_err().code, READ_ONLY_SQL_TRANSACTION);
        let Replica { store, standby, reader } = replica;
        drop(reader);
        standby.promote(2, &|| Ok(())).unwrap();
        world.move_to(store).crash().assert_nothing_leaks();
    }
}

#[test]
fn a_restored_backup_has_what_had_committed_at_its_end() {
    for seed in seeds() {
        let mut world = World::fresh(seed);
        world.run(100);
        let store = Store { disk: world.store.disk.clone(), storage: world.store.storage.clone() };
        let restored = Store::open(&back_up(&store, seed, || world.run(20)), false).unwrap();
        assert_eq!(world.fixture.reopen(&restored).checked_rows(&restored), world.committed_rows());
    }
}

#[test]
fn a_backup_with_a_faulty_part_is_refused_by_name() {
    let store = Store::new(0);
    let fixture = Fixture::with_rows(&store, 2000);
    let table = format!("base/5.{}", fixture.table.file());
    let segment = store.storage.pager().segment_name(LOCAL_TIMELINE, store.storage.pager().log_end());
    type Harm = fn(&SimDisk, &Path) -> std::io::Result<()>;
    let harms: [Harm; 3] = [
        |disk, path| disk.remove(path),
        |disk, path| disk.open(path, Mode::Existing)?.set_size(20),
        |disk, path| disk.open(path, Mode::Existing)?.write_at(&vec![0; 256 << 10], 0),
    ];
    for (part, harm) in
        [table, format!("pg_wal/{segment}")].iter().flat_map(|part| harms.map(|it| (part, it)))
    {
        let disk = back_up(&store, 0, || {});
        harm(&disk, &Path::new(ROOT).join(part)).unwrap();
        let error = Store::open(&disk, false).err().unwrap();
        assert!(error.code == DATA_CORRUPTED && error.message.contains(part), "{}", error.message);
    }
}

#[test]
fn a_load_reaches_a_standby_for_as_long_as_the_log_does() {
    let (store, mut rng) = (Store::new(0), Rng::with_seed(0));
    let fixture = Fixture::create(&store, Persistence::Logged);
    let rows: Vec<_> = (0..4000).map(|id| Row::new(id, 1)).collect();
    let load = |rows: &[Row]| {
        let transaction = store.connect();
        fixture.load(&transaction, rows, 500).unwrap();
        commit(&transaction);
    };
    let mut replica = Replica::open(&back_up(&store, 0, || {}), &fixture);
    load(&rows[..2000]);
    replica.catch_up(&store, &mut rng).unwrap();
    replica.expect_rows(rows[..2000].to_vec());

    // The standby has all of the log, but the primary has not heard of it since before the last checkpoint.
    store.storage.pager().switch_segment().unwrap();
    replica.catch_up(&store, &mut rng).unwrap();
    store.storage.checkpoint().unwrap();
    load(&rows[2000..]);
    assert_eq!(replica.catch_up(&store, &mut rng).unwrap_err().code, OBJECT_NOT_IN_PREREQUISITE_STATE);
}
