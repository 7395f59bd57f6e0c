//! Makes inputs, runs them through a sort, and says what should come out.

use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use stampede_base::Result;
use stampede_base::memory::Budget;
use stampede_base::workers::Workers;
use stampede_disk::SimDisk;
use stampede_vector::ByteRows;

use crate::{RangeReader, RangeSize, Record, SortOptions, Sorted, Sorter, TempSpace, Ties};

pub const KB: usize = 1 << 10;

/// Key, tie and payload, which orders as the sort should.
pub type Row = (Vec<u8>, Option<i64>, Vec<u8>);

#[derive(Clone, Copy, Debug)]
pub enum Keys {
    Random,
    Ascending,
    Descending,
    Constant,
    Tiny,
    Extreme,
    RarelyNull,
    Hex,
    Skewed,
    Urls,
    Nested,
    RarelyHuge,
}

impl Keys {
    pub const ALL: [Self; 12] = {
        use Keys::*;
        [
            Random, Ascending, Descending, Constant, Tiny, Extreme, RarelyNull, Hex, Skewed, Urls, Nested,
            RarelyHuge,
        ]
    };

    fn make(self, row: u32, rng: &mut Rng) -> Vec<u8> {
        let int = |value: u32| [&[1][..], &value.to_be_bytes()].concat();
        let text = |text: String| (text + "\0").into_bytes();
        match self {
            Self::Random => int(rng.u32(..)),
            Self::Ascending => int(row / 3),
            Self::Descending => int(!row),
            Self::Constant => vec![7; 16],
            Self::Tiny => vec![rng.u8(..5)],
            Self::Extreme => (0..18).map(|byte| if byte % 3 > 0 || rng.bool() { 0xff } else { 0 }).collect(),
            Self::RarelyNull if row % 2500 == 2000 => vec![2],
            Self::RarelyNull => int(rng.u32(..500)),
            Self::Hex => text(format!("{:032x}", rng.u128(..))),
            Self::Skewed => {
                [int(if rng.u8(..10) > 0 { 42 } else { rng.u32(..100) }), int(rng.u32(..9000))].concat()
            }
            Self::Urls => {
                text(format!("https://www.example.com/products/category/{}/{}", rng.u8(..9), rng.u16(..200)))
            }
            Self::Nested => text("a".repeat(rng.usize(..70)) + ["", "b", "A"][rng.usize(..3)]),
            Self::RarelyHuge => {
                text("x".repeat(if rng.u16(..500) == 0 { 9000 } else { 3 }) + &rng.u16(..).to_string())
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Extras {
    Nothing,
    Ties,
    FixedPayload,
    VaryingPayload,
}

impl Extras {
    pub const ALL: [Self; 4] = [Self::Nothing, Self::Ties, Self::FixedPayload, Self::VaryingPayload];
}

pub fn make_rows(keys: Keys, extras: Extras, count: usize, rng: &mut Rng) -> Vec<Row> {
    let make = |row: usize| {
        let (tie, payload_bytes) = match extras {
            Extras::Nothing => (None, 0),
            Extras::Ties => (Some(rng.i64(..1 << 48) & 0xffff_fff0_0000 | row as i64), 0),
            Extras::FixedPayload => (Some(row as i64), 20),
            Extras::VaryingPayload => (Some(row as i64), if row.is_multiple_of(50) { 300 } else { row % 9 }),
        };
        (keys.make(row as u32, rng), tie, vec![row as u8; payload_bytes])
    };
    (0..count).map(make).collect()
}

pub fn in_order(mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort();
    rows
}

fn to_row(record: Record) -> Row {
    (record.key.to_vec(), record.tie, record.payload.to_vec())
}

pub fn options(budget_bytes: usize, workers: &Workers, disk: &SimDisk) -> SortOptions {
    let temp = TempSpace { disk: Arc::new(disk.clone()), directory: Path::new("/").into() };
    SortOptions::new(Arc::new(Budget::standalone(budget_bytes)), temp, workers.threads())
}

pub fn push(sorter: &Sorter, rows: &[Row], workers: &Workers) -> Result<()> {
    let batches: Vec<_> = rows.chunks(333).collect();
    workers.for_each(batches.len(), &|seat, batch| {
        let (mut keys, mut payloads) = (ByteRows::default(), ByteRows::default());
        for (key, _, payload) in batches[batch] {
            keys.push(key);
            payloads.push(payload);
        }
        let numbers: Vec<_> = batches[batch].iter().filter_map(|row| row.1).collect();
        let ties = match numbers.first() {
            None => Ties::None,
            Some(&first) if numbers.windows(2).all(|pair| pair[1] == pair[0] + 1) => Ties::From(first as u64),
            Some(_) => Ties::Each(&numbers),
        };
        sorter.push(seat, &keys, ties, Some(&payloads).filter(|payloads| !payloads.bytes().is_empty()))
    })
}

pub fn sort(rows: &[Row], options: SortOptions, workers: &Workers, size: RangeSize) -> Result<Sorted> {
    let tie_mask = rows.iter().filter_map(|row| row.1).fold(0, |bits, tie| bits | tie as u64);
    let sorter = Sorter::new(SortOptions { tie_mask, ..options });
    push(&sorter, rows, workers)?;
    sorter.finish(workers, size)
}

pub fn read_range(reader: &mut RangeReader, range: usize) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    reader.open(range)?;
    while let Some(chunk) = reader.next_chunk()? {
        rows.extend((0..chunk.len()).map(|row| to_row(chunk.get(row))));
    }
    Ok(rows)
}

pub fn read_ranges(sorted: &Sorted, workers: &Workers) -> Result<Vec<Vec<Row>>> {
    let start = || Ok((sorted.reader(), Vec::new()));
    let seats =
        workers.at_most(sorted.max_readers()).fold(sorted.ranges(), start, |(reader, read), range| {
            read.push((range, read_range(reader, range)?));
            Ok(())
        })?;
    let mut ranges: Vec<_> = seats.into_iter().flat_map(|(_, read)| read).collect();
    ranges.sort_by_key(|(range, _)| *range);
    Ok(ranges.into_iter().map(|(_, rows)| rows).collect())
}

pub fn read(sorted: &Sorted, workers: &Workers) -> Result<Vec<Row>> {
    Ok(read_ranges(sorted, workers)?.into_iter().flatten().collect())
}
