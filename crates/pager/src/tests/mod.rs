//! A toy client of the pager, whose pages each hold one number.

mod concurrency;
mod crashes;
mod damage;
mod directory;
mod pool;

use std::path::Path;
use std::sync::Arc;

use stampede_base::{Lsn, Oid, PageNo, Result};
use stampede_disk::{Disk, SimDisk};

use crate::*;

const DIR: &str = "/data";

/// Adds to the number in each of its pages. Applied twice, or to a stale page, it gives a wrong sum.
struct Add {
    amount: u64,
    padding_bytes: usize,
}

impl Record for Add {
    fn kind(&self) -> u8 {
        64
    }

    fn encode(&self, out: &mut Vec<u8>) {
        varint::put(out, self.amount);
        out.extend(vec![self.amount as u8; self.padding_bytes]);
    }

    fn apply(&self, _position: usize, page: &mut Page) {
        set_number(page, number(page) + self.amount);
    }
}

/// The number is at both ends of the page, so that half a change shows.
fn ends(page: &Page) -> [u64; 2] {
    [page.body().first_chunk(), page.body().last_chunk()].map(|end| u64::from_le_bytes(*end.unwrap()))
}

fn number(page: &Page) -> u64 {
    let [first, last] = ends(page);
    assert_eq!(first, last);
    first
}

fn set_number(page: &mut Page, number: u64) {
    *page.body_mut().first_chunk_mut().unwrap() = number.to_le_bytes();
    *page.body_mut().last_chunk_mut().unwrap() = number.to_le_bytes();
}

fn tiny() -> Config {
    Config {
        pool_bytes: 16 * PAGE_SIZE,
        segment_bytes: 128 << 10,
        max_wal_bytes: 512 << 10,
        ..Config::small()
    }
}

fn start_at(disk: Arc<dyn Disk>, dir: &Path, config: Config) -> Result<Arc<Pager>> {
    let mut recovery = Pager::open(disk, dir, config)?;
    recovery.replay(|redo| {
        let amount = varint::take(&mut redo.payload()).unwrap();
        redo.apply(&Add { amount, padding_bytes: 0 })
    })?;
    recovery.finish(Vec::new())
}

fn start(disk: &SimDisk) -> Result<Arc<Pager>> {
    start_at(Arc::new(disk.clone()), Path::new(DIR), tiny())
}

fn fresh() -> (SimDisk, Arc<Pager>) {
    let disk = SimDisk::new(1);
    let pager = start(&disk).unwrap();
    (disk, pager)
}

fn crash_and_start(disk: &SimDisk) -> Arc<Pager> {
    disk.restart();
    start(disk).unwrap()
}

fn spec(persistence: Persistence) -> FileSpec {
    FileSpec { tablespace: Oid(0), database: Oid(5), persistence }
}

/// A file whose pages hold 1, 2, 3 and so on.
fn counting_file(pager: &Pager, persistence: Persistence, pages: u64) -> Arc<File> {
    let file = pager.create_file(spec(persistence)).unwrap();
    for amount in 1..=pages {
        pager.apply(&Add { amount, padding_bytes: 0 }, &mut [&mut pager.extend(&file).unwrap()]).unwrap();
    }
    file
}

fn add(pager: &Pager, file: &File, page_no: u32, amount: u64) -> Result<Lsn> {
    pager.apply(&Add { amount, padding_bytes: 0 }, &mut [&mut pager.write(file, PageNo(page_no))?])
}

fn pad_log(pager: &Pager, padding_bytes: usize) -> Result<Lsn> {
    pager.apply(&Add { amount: 0, padding_bytes }, &mut [])
}

fn numbers(pager: &Pager, id: FileId) -> Vec<u64> {
    let file = pager.file(id).unwrap();
    (0..file.page_count())
        .map(|page_no| number(&pager.read_for_scan(&file, PageNo(page_no)).unwrap()))
        .collect()
}

/// Changes a file of the data directory behind the pager's back.
fn overwrite(disk: &SimDisk, name: &str, offset: u64, bytes: &[u8]) {
    let file = disk.open(&Path::new(DIR).join(name), stampede_disk::Mode::Existing).unwrap();
    file.write_at(bytes, offset).unwrap();
    file.sync().unwrap();
}

fn list(disk: &SimDisk, name: &str) -> Vec<String> {
    disk.list(&Path::new(DIR).join(name)).unwrap()
}
