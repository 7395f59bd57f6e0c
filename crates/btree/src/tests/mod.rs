//! Trees on the simulated disk, checked against an ordered map.

mod build;
mod concurrency;
mod operations;
mod recovery;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use stampede_base::{Oid, PageNo, Result, RowId, TxnId};
use stampede_disk::SimDisk;
use stampede_pager::{Config, File, FileSpec, Pager, Persistence};

use crate::*;

const WRITER: TxnId = TxnId(7);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Owned {
    key: Vec<u8>,
    row: RowId,
    payload: Vec<u8>,
}

impl Owned {
    fn new(key: impl Into<Vec<u8>>, row: RowId) -> Self {
        Self { key: key.into(), row, payload: Vec::new() }
    }

    fn entry(&self) -> Entry<'_> {
        Entry { key: &self.key, row: self.row, payload: &self.payload }
    }
}

/// Each entry, with its mark.
type Model = BTreeMap<Owned, bool>;

/// The id of the `n`th row of a table with 200 to a page.
fn nth_row(n: u32) -> RowId {
    RowId::new(PageNo(n / 200), (n % 200) as u16)
}

/// As a nullable integer column is encoded.
fn int_key(value: u32) -> Vec<u8> {
    [&[1], &value.to_be_bytes()[..]].concat()
}

/// A key of any width that is no other's prefix, and that orders by `value` among keys with equal padding.
fn padded_key(before: usize, value: u32, after: usize) -> Vec<u8> {
    [vec![b'p'; before], format!("{value:08}").into(), vec![b'q'; after], vec![0]].concat()
}

/// Kinds of data, each of which leads to a different encoding of the nodes.
#[derive(Clone, Copy, Debug)]
enum Shape {
    Integers,
    Duplicates,
    Text,
    Payloads,
    /// Few entries to a node, and so a tall tree.
    Wide,
    Overflowing,
}

impl Shape {
    const ALL: [Self; 6] =
        [Self::Integers, Self::Duplicates, Self::Text, Self::Payloads, Self::Wide, Self::Overflowing];

    /// Enough entries for several leaves.
    fn plenty(self) -> usize {
        match self {
            Self::Integers | Self::Duplicates => 8000,
            Self::Text | Self::Payloads => 2500,
            Self::Wide | Self::Overflowing => 500,
        }
    }

    fn draw(self, random: &mut Rng) -> Owned {
        let row = match random.u32(..2000) {
            0 => RowId::new(PageNo(random.u32(..)), random.u16(..)),
            _ => nth_row(random.u32(..1_000_000)),
        };
        match self {
            Self::Integers if random.u32(..500) == 0 => Owned::new([0xff], row),
            Self::Integers => Owned::new(int_key(random.u32(..5_000_000)), row),
            Self::Duplicates => {
                let value = random.u32(..40).min(random.u32(..40)).saturating_sub(8);
                Owned::new(padded_key(3, value, value as usize), row)
            }
            Self::Text => {
                Owned::new(padded_key(40 * random.usize(..2), random.u32(..3000), random.usize(..40)), row)
            }
            Self::Payloads => {
                let payload = vec![random.u8(..3); random.usize(..60)];
                Owned { payload, ..Owned::new(int_key(random.u32(..30)), nth_row(random.u32(..20))) }
            }
            Self::Wide => Owned::new(
                [int_key(random.u32(..60) << 24), padded_key(2000, random.u32(..9999), 0)].concat(),
                row,
            ),
            Self::Overflowing => {
                let before = random.choice([0, 2690, 2696, 2704, 20_000]).unwrap();
                let payload = vec![random.u8(..2); random.choice([0, 0, 2704, 2705, 6000]).unwrap()];
                Owned {
                    payload,
                    ..Owned::new(padded_key(before, random.u32(..40), 0), nth_row(random.u32(..3)))
                }
            }
        }
    }
}

struct Fixture {
    pager: Arc<Pager>,
    file: Arc<File>,
}

impl Fixture {
    fn open(disk: &SimDisk) -> Result<Arc<Pager>> {
        let mut recovery = Pager::open(Arc::new(disk.clone()), Path::new("/data"), Config::small())?;
        recovery.replay(redo)?;
        recovery.finish(Vec::new())
    }

    fn with_empty_file(disk: &SimDisk) -> Self {
        let pager = Self::open(disk).unwrap();
        let spec = FileSpec { tablespace: Oid(0), database: Oid(1), persistence: Persistence::Logged };
        Self { file: pager.create_file(spec).unwrap(), pager }
    }

    fn with_empty_tree(disk: &SimDisk) -> Self {
        let fixture = Self::with_empty_file(disk);
        fixture.tree().create().unwrap();
        fixture
    }

    fn tree(&self) -> Tree<'_> {
        Tree::new(&self.pager, &self.file)
    }

    fn scan(&self, range: Range, direction: Direction, limit: usize) -> Vec<(Owned, bool)> {
        let (mut cursor, mut found) = (Cursor::new(range, direction), Found::default());
        while cursor.next(self.tree(), limit, &mut found).unwrap() {}
        contents(&found)
    }

    fn model(&self) -> Model {
        self.scan(Range::all(), Direction::Forward, usize::MAX).into_iter().collect()
    }

    fn assert_holds(&self, model: &Model) -> Summary {
        let summary = self.tree().check().unwrap();
        assert_eq!(summary.entries, model.len() as u64);
        assert!(self.model() == *model);
        summary
    }
}

fn contents(found: &Found) -> Vec<(Owned, bool)> {
    let owned = |Entry { key, row, payload }| Owned { key: key.to_vec(), row, payload: payload.to_vec() };
    (0..found.len()).map(|n| (owned(found.entry(n)), found.marks()[n])).collect()
}

#[derive(Clone, Copy)]
enum Operation {
    Insert,
    SetMark(bool),
    Remove,
}

impl Operation {
    /// Most operations that are not inserts go to an entry that exists.
    fn draw(shape: Shape, model: &Model, insert_percent: u32, random: &mut Rng) -> (Self, Owned) {
        let fresh = shape.draw(random);
        if random.u32(..100) < insert_percent {
            return (Self::Insert, fresh);
        }
        let choices =
            [Self::Insert, Self::SetMark(false), Self::SetMark(true), Self::SetMark(true), Self::Remove];
        match model.range(&fresh..).next().filter(|_| random.u32(..20) > 0) {
            Some((entry, true)) if random.bool() => (Self::Remove, entry.clone()),
            Some((entry, _)) => (random.choice(choices).unwrap(), entry.clone()),
            None => (random.choice(choices).unwrap(), fresh),
        }
    }

    /// Changes the model, and returns the mark that the entry had.
    fn predict(self, entry: &Owned, model: &mut Model) -> Option<bool> {
        match self {
            Self::Insert => model.insert(entry.clone(), false),
            Self::SetMark(is_marked) => model.get_mut(entry).map(|mark| std::mem::replace(mark, is_marked)),
            Self::Remove if model.get(entry) == Some(&true) => model.remove(entry),
            Self::Remove => model.get(entry).copied(),
        }
    }

    /// Changes the model, and then the tree, which must answer alike.
    fn run(self, entry: &Owned, tree: Tree, model: &mut Model) -> Result<()> {
        let earlier = self.predict(entry, model);
        match self {
            Self::Insert => assert_eq!(tree.insert(entry.entry(), WRITER)?, earlier),
            Self::SetMark(is_marked) => assert_eq!(tree.set_mark(entry.entry(), is_marked, WRITER)?, earlier),
            Self::Remove => assert_eq!(tree.remove(entry.entry())?, earlier == Some(true)),
        }
        Ok(())
    }
}

fn purge(tree: Tree, entry: &Owned) {
    assert!(tree.set_mark(entry.entry(), true, WRITER).unwrap().is_some());
    assert!(tree.remove(entry.entry()).unwrap());
}
