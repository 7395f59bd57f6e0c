//! Times the sort alone: `cargo run --release -p stampede-sort --example measure [WORKLOAD [THREADS [TAPES]]]`.
//!
//! Inputs are made beforehand. The time covers pushing, finishing, reading every range and freeing the sort.

use std::sync::Arc;
use std::time::Instant;

use fastrand::Rng;
use stampede_base::Result;
use stampede_base::memory::Budget;
use stampede_base::workers::Workers;
use stampede_disk::OsDisk;
use stampede_sort::{DEFAULT_MAX_TAPES, RangeSize, SortOptions, Sorter, TempSpace, Ties};
use stampede_vector::{BATCH_ROWS, ByteRows};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const MB: usize = 1 << 20;
const REPEATS: usize = 5;

type MakeKey = fn(u32, &mut Rng, &mut Vec<u8>);

/// Name, rows, keys, payload bytes and budget.
const WORKLOADS: [(&str, usize, MakeKey, usize, usize); 13] = [
    ("100-rows", 100, random_int, 8, 4 * MB),
    ("int", 10_000_000, random_int, 0, 1024 * MB),
    ("presorted", 10_000_000, |row, _, key| int(row, key), 0, 1024 * MB),
    ("hex", 10_000_000, hex, 0, 1024 * MB),
    ("url", 5_000_000, url, 0, 1024 * MB),
    ("skewed", 5_000_000, skewed_pair, 0, 1024 * MB),
    ("payload", 10_000_000, random_int, 66, 1024 * MB),
    ("int-16MB", 10_000_000, random_int, 0, 16 * MB),
    ("hex-16MB", 10_000_000, hex, 0, 16 * MB),
    ("payload-4MB", 10_000_000, random_int, 66, 4 * MB),
    ("payload-1MB", 5_000_000, random_int, 95, MB),
    ("payload-16MB", 40_000_000, random_int, 66, 16 * MB),
    ("int-100M", 100_000_000, random_int, 0, 2048 * MB),
];

fn int(value: u32, key: &mut Vec<u8>) {
    key.push(1);
    key.extend(value.to_be_bytes());
}

fn random_int(_: u32, rng: &mut Rng, key: &mut Vec<u8>) {
    int(rng.u32(..), key);
}

fn hex(_: u32, rng: &mut Rng, key: &mut Vec<u8>) {
    key.extend(format!("\x01{:032x}\0", rng.u128(..)).bytes());
}

fn url(_: u32, rng: &mut Rng, key: &mut Vec<u8>) {
    let item = rng.u32(..1_000_000);
    key.extend(format!("\x01https://www.example.com/catalog/products/{}/item-{item}\0", item % 997).bytes());
}

fn skewed_pair(_: u32, rng: &mut Rng, key: &mut Vec<u8>) {
    int(if rng.u8(..10) > 0 { 7 } else { rng.u32(..100_000) }, key);
    key.push(1);
    key.extend((1 << 63 | rng.u64(700_000_000_000_000..731_000_000_000_000)).to_be_bytes());
}

fn make_batches(rows: usize, make_key: MakeKey) -> Vec<ByteRows> {
    let mut rng = Rng::with_seed(1);
    let make_batch = |first: usize| {
        let mut keys = ByteRows::default();
        for row in first..rows.min(first + BATCH_ROWS) {
            keys.push_with(|key| make_key(row as u32, &mut rng, key));
        }
        keys
    };
    (0..rows).step_by(BATCH_ROWS).map(make_batch).collect()
}

/// Returns the milliseconds at which each phase ended, and the number of runs.
fn run(
    batches: &[ByteRows],
    payload_bytes: usize,
    options: SortOptions,
    workers: &Workers,
) -> Result<([f64; 4], usize)> {
    let payloads = [&batches[0], &batches[batches.len() - 1]].map(|keys| {
        let mut payloads = ByteRows::default();
        payloads.append_uniform(keys.len(), payload_bytes).fill(b'x');
        payloads
    });
    let start = Instant::now();
    let now = || start.elapsed().as_secs_f64() * 1e3;
    let sorter = Sorter::new(options);
    workers.for_each(batches.len(), &|seat, batch| {
        let payloads = &payloads[usize::from(batch + 1 == batches.len())];
        sorter.push(seat, &batches[batch], Ties::From((batch * BATCH_ROWS) as u64), Some(payloads))
    })?;
    let pushed = now();
    let sorted =
        sorter.finish(workers, if payload_bytes > 0 { RangeSize::Small } else { RangeSize::Large })?;
    let finished = now();
    let start_seat = || Ok((sorted.reader(), 0));
    let seats = workers.at_most(sorted.max_readers()).fold(
        sorted.ranges(),
        start_seat,
        |(reader, rows), range| {
            reader.open(range)?;
            while let Some(chunk) = reader.next_chunk()? {
                *rows += std::hint::black_box(chunk).len() as u64;
            }
            Ok(())
        },
    )?;
    assert_eq!(seats.into_iter().map(|(_, rows)| rows).sum::<u64>(), sorted.rows());
    let (read, runs) = (now(), sorted.stats().runs);
    drop(sorted);
    Ok(([pushed, finished, read, now()], runs))
}

fn main() -> Result<()> {
    let argument = |position| std::env::args().nth(position);
    let number = |position| argument(position).and_then(|text| text.parse().ok());
    let workers = Workers::standalone(number(2).unwrap_or_else(stampede_base::machine::cores));
    let temp = TempSpace { disk: Arc::new(OsDisk), directory: std::env::temp_dir().into() };
    for (name, rows, make_key, payload_bytes, budget_bytes) in WORKLOADS {
        if argument(1).is_some_and(|wanted| !wanted.split(',').any(|wanted| wanted == name)) {
            continue;
        }
        let batches = make_batches(rows, make_key);
        let mut timings = Vec::new();
        for _ in 0..REPEATS {
            let budget = Arc::new(Budget::standalone(budget_bytes));
            let mut options = SortOptions::new(budget, temp.clone(), workers.threads());
            options.max_tapes = number(3).unwrap_or(DEFAULT_MAX_TAPES);
            timings.push(run(&batches, payload_bytes, options, &workers)?);
        }
        timings.sort_by(|a, b| a.0[3].total_cmp(&b.0[3]));
        let ([pushed, finished, read, total], runs) = timings[REPEATS / 2];
        let (finish, free, read) = (finished - pushed, total - read, read - finished);
        println!(
            "{name:12}{total:9.3} ms: push {pushed:.0}, finish {finish:.0}, read {read:.0}, free {free:.0}; {runs} runs"
        );
    }
    Ok(())
}
