//! A store on a simulated disk, and a table in it with a unique index on `id` and another index on `group`.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use stampede_base::backend::Backend;
use stampede_base::{Oid, Pid, Result, RowId};
use stampede_btree::{Cursor, Direction, Range};
use stampede_disk::SimDisk;
use stampede_vector::{Batch, ByteRows, Layout, Nulls, Vector};

use crate::*;

pub struct Store {
    pub disk: SimDisk,
    pub storage: Arc<Storage>,
}

impl Store {
    pub fn new(seed: u64) -> Self {
        Self::open(&SimDisk::new(seed), false).unwrap()
    }

    pub fn open(disk: &SimDisk, background: bool) -> Result<Self> {
        let config = Config { pager: stampede_pager::Config::small(), background };
        Ok(Self {
            disk: disk.clone(),
            storage: Storage::open(Arc::new(disk.clone()), Path::new("/data"), config)?,
        })
    }

    pub fn crash(&self) -> Self {
        self.disk.restart();
        Self::open(&self.disk, false).unwrap()
    }

    pub fn connect(&self) -> Transaction {
        self.connect_with_backend().0
    }

    pub fn connect_with_backend(&self) -> (Transaction, Arc<Backend>) {
        static NEXT_PID: AtomicU32 = AtomicU32::new(1);
        let backend = Backend::new(Pid(NEXT_PID.fetch_add(1, Relaxed)));
        (self.storage.connect(&backend), backend)
    }

    pub fn table(&self, file: FileId, columns: Vec<Column>) -> Table {
        self.storage.table(file, Oid(5), Oid(file.0 as u32), columns).unwrap()
    }

    pub fn create_table(&self, columns: Vec<Column>) -> Table {
        let transaction = self.connect();
        let file = transaction.create_file(spec(Persistence::Logged)).unwrap();
        commit(&transaction);
        self.table(file, columns)
    }
}

pub fn spec(persistence: Persistence) -> FileSpec {
    FileSpec { tablespace: Oid(0), database: Oid(5), persistence }
}

pub fn commit(transaction: &Transaction) {
    transaction.commit(true, || {}).unwrap();
}

/// Starts a statement.
pub fn statement(transaction: &Transaction) -> Snapshot {
    transaction.next_command().unwrap();
    transaction.snapshot()
}

pub fn target<'a>(rows: &'a [RowId], snapshot: &'a Snapshot) -> Target<'a> {
    Target { rows, snapshot, rechecks: true }
}

pub fn scan_all(
    transaction: &Transaction,
    table: &Table,
    snapshot: &Snapshot,
    spec: &ScanSpec,
) -> Result<Batch> {
    let (mut all, mut pages) = (Batch::default(), 0..table.page_count());
    while let Some(batch) = transaction.scan(table, snapshot, spec, &mut pages)? {
        all.append(&batch);
    }
    Ok(all)
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    pub id: i32,
    pub group: Option<i64>,
    pub name: Option<Vec<u8>>,
    pub body: Option<Vec<u8>>,
}

impl std::fmt::Debug for Row {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let sizes = [&self.name, &self.body].map(|value| value.as_ref().map(Vec::len));
        write!(f, "({}, {:?}, {sizes:?})", self.id, self.group)
    }
}

impl Row {
    pub fn new(id: i32, group: i64) -> Self {
        Self { id, group: Some(group), name: Some(format!("row number {id:>20}").into_bytes()), body: None }
    }

    pub fn batch(rows: &[Self]) -> Batch {
        let mut columns: Vec<_> =
            Fixture::columns().iter().map(|column| Vector::new(column.layout)).collect();
        for row in rows {
            columns[0].push_fixed(row.id);
            columns[1].push(row.group.as_ref().map(bytemuck::bytes_of));
            columns[2].push(row.name.as_deref());
            columns[3].push(row.body.as_deref());
        }
        Batch::new(columns, rows.len())
    }

    pub fn all_in(batch: &Batch) -> Vec<Self> {
        let read = |row| Self {
            id: batch.columns[0].fixed()[row],
            group: batch.columns[1].datum(row).fixed(),
            name: batch.columns[2].get(row).map(Vec::from),
            body: batch.columns[3].get(row).map(Vec::from),
        };
        (0..batch.rows).map(read).collect()
    }

    /// The key in each index. The second is partial: it leaves out rows with no group.
    fn keys(&self) -> [Vec<u8>; 2] {
        [self.id.to_be_bytes().into(), self.group.map_or(Vec::new(), |group| group.to_be_bytes().into())]
    }
}

const ALL_COLUMNS: [usize; 4] = [0, 1, 2, 3];

#[derive(Clone)]
pub struct Fixture {
    pub table: Table,
    pub indexes: [Index; 2],
}

impl Fixture {
    pub fn columns() -> Vec<Column> {
        let text = Column::new(Layout::Varying);
        vec![Column::ordered(Layout::Fixed4), Column::ordered(Layout::Fixed8), text.clone(), text]
    }

    pub fn create(store: &Store, persistence: Persistence) -> Self {
        let transaction = store.connect();
        let files = [(); 3].map(|()| transaction.create_file(spec(persistence)).unwrap());
        commit(&transaction);
        Self::open(store, files).unwrap()
    }

    pub fn with_rows(store: &Store, count: i32) -> Self {
        let (fixture, transaction) = (Self::create(store, Persistence::Logged), store.connect());
        fixture.insert(&transaction, &(0..count).map(|id| Row::new(id, 0)).collect::<Vec<_>>()).unwrap();
        commit(&transaction);
        fixture
    }

    fn open(store: &Store, [table, by_id, by_group]: [FileId; 3]) -> Result<Self> {
        let table = store.table(table, Self::columns());
        Ok(Self {
            indexes: [store.storage.index(by_id, &table)?, store.storage.index(by_group, &table)?],
            table,
        })
    }

    pub fn reopen(&self, store: &Store) -> Self {
        Self::open(store, [self.table.file(), self.indexes[0].file(), self.indexes[1].file()]).unwrap()
    }

    pub fn insert(&self, transaction: &Transaction, rows: &[Row]) -> Result<Option<Duplicate>> {
        let mut ids = Vec::new();
        transaction.insert(&self.table, &Row::batch(rows), &mut ids)?;
        self.insert_keys(transaction, &key_rows(rows.iter().map(Row::keys)), &ids)
    }

    /// Loads rows in batches of `batch_rows`, writing the extents last first.
    pub fn load(&self, transaction: &Transaction, rows: &[Row], batch_rows: usize) -> Result<()> {
        let load = transaction.load(&self.table)?;
        let mut extents = Vec::new();
        for rows in rows.chunks(batch_rows) {
            extents.extend(load.claim(transaction, load.prepare(transaction, Row::batch(rows))?)?);
        }
        let index = |loaded: Loaded| {
            let part = Row::all_in(&loaded.batch());
            assert_eq!(part, rows[loaded.first_row() as usize..][..part.len()]);
            let keys = key_rows(part.iter().map(Row::keys));
            self.insert_keys(transaction, &keys, &loaded.row_ids()).map(|found| assert_eq!(found, None))
        };
        while let Some(extent) = extents.pop() {
            load.write(transaction, extent)?.into_iter().try_for_each(index)?;
        }
        load.finish(transaction)?.into_iter().try_for_each(index)
    }

    /// Writes the columns that differ between `old` and `new`.
    pub fn update(
        &self,
        transaction: &Transaction,
        target: &Target,
        old: &Row,
        new: &Row,
    ) -> Result<Outcome> {
        let [before, after] = [old, new].map(|row| Row::batch(std::slice::from_ref(row)));
        let columns: Vec<_> =
            (0..4).filter(|&column| before.columns[column] != after.columns[column]).collect();
        let differing = |row: &Row, other: &Row| {
            let (keys, others) = (row.keys(), other.keys());
            key_rows([[0, 1]
                .map(|index| if keys[index] == others[index] { Vec::new() } else { keys[index].clone() })])
        };
        let (values, old_keys) = (after.project(columns.iter().copied()), differing(old, new));
        let outcomes = transaction.update(
            &self.table,
            target,
            &columns,
            &values,
            &[old.id != new.id],
            &self.with_indexes(&old_keys),
        )?;
        if outcomes[0] == Outcome::Done {
            assert_eq!(self.insert_keys(transaction, &differing(new, old), target.rows)?, None);
        }
        Ok(outcomes[0])
    }

    pub fn delete(&self, transaction: &Transaction, target: &Target, rows: &[Row]) -> Result<Outcomes> {
        transaction.delete(&self.table, target, &self.with_indexes(&key_rows(rows.iter().map(Row::keys))))
    }

    /// One UPDATE statement in READ COMMITTED. Returns whether it found the row.
    pub fn change(&self, transaction: &Transaction, id: i32, change: impl Fn(&mut Row)) -> Result<bool> {
        let mut snapshot = statement(transaction);
        while let Some((place, old)) = self.find(transaction, &snapshot, id)? {
            let mut new = old.clone();
            change(&mut new);
            match self.update(transaction, &target(&[place], &snapshot), &old, &new)? {
                Outcome::Updated => snapshot = transaction.refreshed(&snapshot),
                outcome => return Ok(outcome == Outcome::Done),
            }
        }
        Ok(false)
    }

    /// One DELETE statement, for rows that nobody else is changing.
    pub fn remove(&self, transaction: &Transaction, ids: impl IntoIterator<Item = i32>) -> Result<()> {
        let snapshot = statement(transaction);
        let found = ids.into_iter().map(|id| Ok(self.find(transaction, &snapshot, id)?.unwrap()));
        let (places, rows): (Vec<_>, Vec<_>) = found.collect::<Result<_>>()?;
        let outcomes = self.delete(transaction, &target(&places, &snapshot), &rows)?;
        assert!(outcomes.iter().all(|&outcome| outcome == Outcome::Done));
        Ok(())
    }

    pub fn find(
        &self,
        transaction: &Transaction,
        snapshot: &Snapshot,
        id: i32,
    ) -> Result<Option<(RowId, Row)>> {
        let mut entries = Entries::default();
        transaction.probe(&self.indexes[0], snapshot, &id.to_be_bytes(), &mut entries)?;
        let mut rows = self.rows_of(transaction, snapshot, 0, &entries)?;
        assert!(rows.len() <= 1, "{rows:?} share a unique key");
        Ok(rows.pop())
    }

    /// The rows in the order that they lie in.
    pub fn scan(&self, transaction: &Transaction, snapshot: &Snapshot) -> Result<Vec<Row>> {
        let spec = ScanSpec { columns: ALL_COLUMNS.into(), ..ScanSpec::default() };
        Ok(Row::all_in(&scan_all(transaction, &self.table, snapshot, &spec)?))
    }

    /// The rows by id, after checking that each index leads to the same ones.
    pub fn rows(&self, transaction: &Transaction, snapshot: &Snapshot) -> Result<Vec<Row>> {
        let mut rows = self.scan(transaction, snapshot)?;
        rows.sort();
        for (index, direction) in [Direction::Forward, Direction::Backward].into_iter().enumerate() {
            let (mut cursor, mut entries) = (Cursor::new(Range::all(), direction), Entries::default());
            while transaction.scan_index(&self.indexes[index], snapshot, &mut cursor, 100, &mut entries)? {}
            let mut indexed: Vec<_> = self
                .rows_of(transaction, snapshot, index, &entries)?
                .into_iter()
                .map(|(_, row)| row)
                .collect();
            indexed.sort();
            assert!(
                indexed.iter().eq(rows.iter().filter(|row| !row.keys()[index].is_empty())),
                "index {index} differs"
            );
        }
        Ok(rows)
    }

    /// The committed rows, after a purge that must leave each index with just their entries.
    pub fn checked_rows(&self, store: &Store) -> Vec<Row> {
        store.storage.purge().unwrap();
        store.storage.check_table(&self.table).unwrap();
        for index in &self.indexes {
            assert_eq!(store.storage.tree(index).check().unwrap().marked, 0);
        }
        let transaction = store.connect();
        self.rows(&transaction, &transaction.snapshot()).unwrap()
    }

    fn rows_of(
        &self,
        transaction: &Transaction,
        snapshot: &Snapshot,
        index: usize,
        entries: &Entries,
    ) -> Result<Vec<(RowId, Row)>> {
        let fetched = transaction.fetch(&self.table, snapshot, &ALL_COLUMNS, &entries.rows)?;
        let mut visible = Row::all_in(&fetched.batch).into_iter();
        let mut rows = Vec::new();
        for (position, &place) in (0..).zip(&entries.rows) {
            let row = fetched.absent.binary_search(&position).is_err().then(|| visible.next().unwrap());
            match row.filter(|row| row.keys()[index] == entries.keys.get(position as usize)) {
                Some(row) => rows.push((place, row)),
                None => {
                    assert!(entries.doubtful.binary_search(&position).is_ok(), "a trusted entry is wrong")
                }
            }
        }
        Ok(rows)
    }

    fn with_indexes<'a>(&'a self, keys: &'a [ByteRows; 2]) -> [IndexKeys<'a>; 2] {
        [0, 1].map(|index| IndexKeys { index: &self.indexes[index], keys: &keys[index], payloads: None })
    }

    fn insert_keys(
        &self,
        transaction: &Transaction,
        keys: &[ByteRows; 2],
        rows: &[RowId],
    ) -> Result<Option<Duplicate>> {
        let [by_id, by_group] = self.with_indexes(keys);
        transaction.insert_entries(&by_group, rows, Uniqueness::Unchecked)?;
        transaction.insert_entries(&by_id, rows, Uniqueness::Checked { exempt: &Nulls::default() })
    }
}

fn key_rows(rows: impl IntoIterator<Item = [Vec<u8>; 2]>) -> [ByteRows; 2] {
    let mut keys = <[ByteRows; 2]>::default();
    rows.into_iter().for_each(|row| keys.iter_mut().zip(row).for_each(|(keys, key)| keys.push(&key)));
    keys
}
