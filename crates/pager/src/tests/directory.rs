//! The data directory and the files in it.

use stampede_base::sqlstate::*;
use stampede_disk::{Mode, OsDisk};

use super::*;

#[test]
fn a_second_server_is_kept_out() {
    let (disk, pager) = fresh();
    assert_eq!(start(&disk).err().unwrap().code, LOCK_FILE_EXISTS);
    drop(pager);
    start(&disk).unwrap();
}

#[test]
fn a_foreign_directory_is_refused_and_left_untouched() {
    let disk = SimDisk::new(0);
    disk.create_dir(Path::new(DIR)).unwrap();
    disk.open(&Path::new(DIR).join("notes.txt"), Mode::Create).unwrap();
    assert_eq!(start(&disk).err().unwrap().message, "\"/data\" is not a Stampede data directory");
    assert_eq!(list(&disk, ""), ["notes.txt"]);
}

#[test]
fn a_control_file_of_another_version_or_with_damage_is_refused() {
    for (offset, code) in [(8, OBJECT_NOT_IN_PREREQUISITE_STATE), (14, DATA_CORRUPTED), (0, DATA_CORRUPTED)] {
        let (disk, _) = fresh();
        overwrite(&disk, "control", offset, &[99]);
        assert_eq!(start(&disk).err().unwrap().code, code);
    }
}

#[test]
fn a_users_file_is_not_taken_for_one_of_the_pagers() {
    let (disk, _) = fresh();
    assert!(list(&disk, "").iter().all(|name| is_own_name(name)));
    assert!(["backup_label.old", "backup_control.4F", "backup_control.4F.new"].into_iter().all(is_own_name));
    assert!(!["base.conf", "retention.conf", "control.sh"].into_iter().any(is_own_name));
}

#[test]
fn a_missing_log_is_refused() {
    let (disk, _) = fresh();
    disk.remove(Path::new("/data/pg_wal/000000010000000000000001")).unwrap();
    assert_eq!(start(&disk).err().unwrap().code, DATA_CORRUPTED);
}

#[test]
fn recovery_returns_the_state_of_the_last_checkpoint() {
    let disk = SimDisk::new(0);
    let open = || Pager::open(Arc::new(disk.clone()), Path::new(DIR), tiny()).unwrap();
    let first = open();
    assert!(first.is_new());
    first.finish(b"first".into()).unwrap().checkpoint(&|| b"second".into()).unwrap();
    let second = open();
    assert_eq!((second.is_new(), second.state()), (false, &b"second"[..]));
    second.finish(Vec::new()).unwrap().shut_down(&|| b"last".into()).unwrap();
    assert_eq!(open().state(), b"last");
}

#[test]
fn unlogged_files_survive_only_a_shutdown_and_temporary_ones_nothing() {
    let (disk, pager) = fresh();
    let unlogged = counting_file(&pager, Persistence::Unlogged, 40).id();
    let temporary = counting_file(&pager, Persistence::Temporary, 40).id();
    assert_eq!(numbers(&pager, temporary), Vec::from_iter(1..=40));
    assert!(pager.log_end().0 < tiny().segment_bytes + 100);
    pager.shut_down(&Vec::new).unwrap();

    let pager = crash_and_start(&disk);
    assert_eq!(numbers(&pager, unlogged), Vec::from_iter(1..=40));
    assert_eq!(list(&disk, "base"), ["5.1"]);

    let pager = crash_and_start(&disk);
    assert_eq!(numbers(&pager, unlogged), []);
    pager.extend_by(&pager.file(unlogged).unwrap(), 2).unwrap();
    assert_eq!(numbers(&pager, unlogged), [0, 0]);
    assert!(pager.create_file(spec(Persistence::Logged)).unwrap().id() > temporary);
}

#[test]
fn a_record_over_logged_and_unlogged_pages_is_redone_on_the_logged() {
    let (disk, pager) = fresh();
    let files = [Persistence::Unlogged, Persistence::Logged].map(|kind| counting_file(&pager, kind, 1));
    let mut guards = files.each_ref().map(|file| pager.write(file, PageNo(0)).unwrap());
    pager.flush(pager.apply(&Add { amount: 4, padding_bytes: 0 }, &mut guards.each_mut()).unwrap()).unwrap();
    assert_eq!(numbers(&crash_and_start(&disk), files[1].id()), [5]);
}

#[test]
fn removed_files_and_discarded_pages_give_their_space_back() {
    let (disk, pager) = fresh();
    pager.checkpoint(&Vec::new).unwrap();
    let before = disk.used_bytes();
    let file = counting_file(&pager, Persistence::Logged, 40);
    let filled = disk.used_bytes();
    pager.discard(&file, 0..30).unwrap();
    assert_eq!(filled - disk.used_bytes(), 30 * PAGE_SIZE as u64);
    pager.remove_files(&[file.id(), FileId(99)]).unwrap();
    assert_eq!(disk.used_bytes(), before);
    assert_eq!(pager.read(&file, PageNo(35)).err().unwrap().code, UNDEFINED_FILE);
}

#[test]
fn checkpoints_keep_the_log_to_a_bounded_set_of_segments() {
    let (disk, pager) = fresh();
    for _ in 0..30 {
        pad_log(&pager, 200_000).unwrap();
        pager.checkpoint(&Vec::new).unwrap();
        assert!(list(&disk, "pg_wal").len() <= 5);
    }
}

#[test]
fn the_real_disk_recovers_too_and_names_segments_as_postgresql_does() {
    let dir = tempfile::tempdir().unwrap();
    let start =
        || start_at(Arc::new(OsDisk), dir.path(), Config { segment_bytes: 16 << 20, ..tiny() }).unwrap();
    let pager = start();
    let id = counting_file(&pager, Persistence::Logged, 50).id();
    pager.flush(pager.log_end()).unwrap();
    drop(pager);
    assert_eq!(numbers(&start(), id), Vec::from_iter(1..=50));
    assert_eq!(dir.path().join("pg_wal/000000010000000000000001").metadata().unwrap().len(), 16 << 20);
}
