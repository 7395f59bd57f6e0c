//! What one thread sees of the pool.

use stampede_base::sqlstate::DATA_CORRUPTED;

use super::*;

fn with_pool_of(frames: usize) -> (SimDisk, Arc<Pager>) {
    let disk = SimDisk::new(0);
    let config = Config { pool_bytes: frames * PAGE_SIZE, segment_bytes: 4 << 20, ..Config::small() };
    let pager = start_at(Arc::new(disk.clone()), Path::new(DIR), config).unwrap();
    (disk, pager)
}

#[test]
fn a_damaged_or_misplaced_page_is_reported_with_its_file_and_position() {
    let (disk, pager) = fresh();
    let file = counting_file(&pager, Persistence::Logged, 40);
    let mut page = Page::boxed();
    pager.files.read_page(&file, PageNo(0), &mut page).unwrap();
    overwrite(&disk, "base/5.1", PAGE_SIZE as u64, page.bytes());
    overwrite(&disk, "base/5.1", 2 * PAGE_SIZE as u64 + 9000, &[1]);
    for page_no in [1, 2, 2, 40, u32::MAX] {
        let error = pager.read(&file, PageNo(page_no)).err().unwrap();
        assert_eq!(error.code, DATA_CORRUPTED);
        assert_eq!(error.message, format!("invalid page in block {page_no} of file \"/data/base/5.1\""));
    }
}

#[test]
fn a_big_scan_leaves_other_pages_cached() {
    let (disk, pager) = with_pool_of(64);
    let big = counting_file(&pager, Persistence::Logged, 400);
    let small = counting_file(&pager, Persistence::Logged, 20);
    pager.checkpoint(&Vec::new).unwrap();
    assert_eq!(numbers(&pager, big.id()), Vec::from_iter(1..=400));
    let calls = disk.calls();
    assert_eq!(numbers(&pager, small.id()), Vec::from_iter(1..=20));
    assert_eq!(disk.calls(), calls);
}

#[test]
fn eviction_writes_many_pages_per_call() {
    let (disk, pager) = with_pool_of(64);
    let calls = disk.calls();
    counting_file(&pager, Persistence::Logged, 600);
    assert!(disk.calls() - calls < 150, "{}", disk.calls() - calls);
}

#[test]
fn a_version_is_current_until_its_page_changes_or_leaves() {
    let (_, pager) = fresh();
    let file = counting_file(&pager, Persistence::Logged, 1);
    let (seen, version) = pager.peek(&file, PageNo(0), number).unwrap();
    drop(pager.write(&file, PageNo(0)).unwrap());
    assert!(seen == 1 && version.is_current());
    add(&pager, &file, 0, 1).unwrap();
    assert!(!version.is_current());
    let (_, version) = pager.peek(&file, PageNo(0), number).unwrap();
    counting_file(&pager, Persistence::Logged, 40);
    assert!(!version.is_current());
}

#[test]
fn try_write_gives_way_to_a_reader() {
    let (_, pager) = fresh();
    let file = counting_file(&pager, Persistence::Logged, 40);
    let reader = pager.read(&file, PageNo(0)).unwrap();
    assert!(pager.try_write(&file, PageNo(0)).unwrap().is_none());
    drop(reader);
    assert_eq!(number(&pager.try_write(&file, PageNo(1)).unwrap().unwrap()), 2);
}

#[test]
fn a_record_that_panics_stops_the_pager() {
    let (_, pager) = fresh();
    let file = counting_file(&pager, Persistence::Logged, 1);
    pager.write(&file, PageNo(0)).unwrap().unlogged_mut().body_mut()[0] = 9;
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| add(&pager, &file, 0, 1))).unwrap_err();
    assert!(pager.checkpoint(&Vec::new).is_err());
}
