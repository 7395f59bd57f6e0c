use std::path::Path;
use std::sync::Arc;

use stampede_base::memory::Budget;
use stampede_disk::SimDisk;
use stampede_sort::TempSpace;
use stampede_vector::{Batch, Layout, Vector};

use super::*;

fn space(limit_bytes: usize) -> Arc<SpillSpace> {
    let temp = TempSpace { disk: Arc::new(SimDisk::new(1)), directory: Path::new("/").into() };
    SpillSpace::new(Budget::standalone(limit_bytes), temp)
}

fn numbered(rows: std::ops::Range<usize>) -> Batch {
    let mut texts = Vector::new(Layout::Varying);
    rows.clone().for_each(|row| texts.push((row % 7 != 0).then_some(&vec![row as u8; row % 30])));
    Batch::new([Vector::from_vec(rows.clone().map(|row| row as u64).collect()), texts], rows.len())
}

#[test]
fn any_row_is_read_back_from_memory_or_disk() {
    let (space, mut random) = (space(64 << 10), fastrand::Rng::with_seed(1));
    let (mut spool, mut reader, mut rows) = (Spool::new(space.clone()), SpoolReader::default(), 0);
    for _ in 0..100 {
        let more = if random.u8(..8) == 0 { 700 } else { random.usize(1..40) };
        spool.push(numbered(rows..rows + more)).unwrap();
        rows += more;
        for first in [random.usize(..rows), rows - 1] {
            let batch = reader.read(&spool, first as u64, 5).unwrap().unwrap();
            assert_eq!(batch, numbered(first..first + batch.rows.clamp(1, 5)));
        }
    }
    assert_eq!(reader.read(&spool, rows as u64, 5).unwrap(), None);
    assert!(space.disk_bytes() > 0 && space.budget().peak_bytes() <= 64 << 10);
    drop(spool);
    assert_eq!(space.budget().used_bytes(), 0);
}

#[test]
fn any_changed_byte_of_a_block_is_noticed() {
    let mut bytes = block::encode(&numbered(0..9));
    for position in 0..bytes.len() {
        bytes[position] ^= 4;
        assert!(block::decode(&bytes, 9).is_none());
        bytes[position] ^= 4;
    }
}

#[test]
fn each_row_reaches_its_partition_and_a_deeper_split_spreads_it_again() {
    let (space, split) = (space(16 << 10), Split { partitions: 8, depth: 0 });
    let shares = [0..2000, 2000..4000].map(|rows| {
        let (mut share, batch) = (Redistribute::new(&space, split, 8 << 10), numbered(rows));
        share.push(&batch, batch.columns[0].fixed()).unwrap();
        share
    });
    let partitions = Redistribute::finish(shares).unwrap();
    assert_eq!(partitions.iter().map(Spool::rows).sum::<u64>(), 4000);
    for (number, partition) in partitions.iter().enumerate() {
        let mut deeper = [0; 8];
        for batch in partition.iter() {
            for &hash in batch.unwrap().columns[0].fixed() {
                assert_eq!(split.partition_of(hash), number);
                deeper[Split { depth: 1, ..split }.partition_of(hash)] += 1;
            }
        }
        assert!(deeper.iter().all(|&rows| rows > 20), "{deeper:?}");
    }
}
