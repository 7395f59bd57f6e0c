//! Damage to the log is reported, and never taken for its end.

use stampede_base::sqlstate::DATA_CORRUPTED;
use stampede_disk::Mode;

use super::*;
use crate::record::Logged;

#[test]
fn any_flipped_bit_before_the_last_writes_is_reported_with_its_place() {
    let (disk, pager) = fresh();
    let file = counting_file(&pager, Persistence::Logged, 1);
    let start = pager.log_end();
    let ends =
        [(); 5].map(|()| add(&pager, &file, 0, 1).and_then(|end| pager.flush(end).map(|()| end)).unwrap());
    let (path, segment_bytes) = (pager.segment_path(start), pager.segment_bytes());
    drop(pager);
    disk.restart();
    let flip = |position: u64| {
        let (segment, mut byte) = (disk.open(&path, Mode::Existing).unwrap(), [0]);
        segment.read_exact_at(&mut byte, position % segment_bytes).unwrap();
        segment.write_at(&[byte[0] ^ 1 << (position % 8)], position % segment_bytes).unwrap();
    };
    for position in ends[0].0..ends[1].0 {
        flip(position);
        let error = super::start(&disk).err().unwrap();
        let place = format!("offset {} of file \"{}\"", ends[0].0 % segment_bytes, path.display());
        assert!(error.code == DATA_CORRUPTED && error.message.ends_with(&place), "{error}");
        flip(position);
    }
    assert_eq!(numbers(&super::start(&disk).unwrap(), file.id()), [1 + 5]);
}

#[test]
fn mutants_of_the_pagers_own_records_are_read_or_refused() {
    let records: Vec<_> =
        (1..16).flat_map(|kind| (2..7).map(move |size| [kind, 0, 1, 2, 3, 0][..size].to_vec())).collect();
    stampede_fuzz::check(&records, 3000, |bytes| {
        if let Ok(record) = Logged::decode(bytes, Lsn(1)) {
            let _ = (record.file_change(), record.event());
        }
    });
}
