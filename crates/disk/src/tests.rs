use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::*;

fn on_both_disks(test: impl Fn(&dyn Disk, &Path)) {
    let real = tempfile::tempdir().unwrap();
    for (disk, root) in [(&OsDisk as &dyn Disk, real.path()), (&SimDisk::new(1), Path::new("/"))] {
        let dir = root.join("a/b");
        disk.create_dir(&dir).unwrap();
        test(disk, &dir);
    }
}

fn contents(file: &dyn File) -> Vec<u8> {
    let mut bytes = vec![0xEE; 1 << 17];
    let length = file.read_at(&mut bytes, 0).unwrap();
    bytes.truncate(length);
    bytes
}

#[test]
fn files_behave_like_a_vector_of_bytes() {
    on_both_disks(|disk, dir| {
        let file = disk.temporary(dir).unwrap();
        let mut model = Vec::new();
        let mut random = fastrand::Rng::with_seed(7);
        for step in 0..200 {
            let start = random.usize(..40_000);
            let end = start + random.usize(1..10_000);
            match random.u8(..5) {
                0 => {
                    file.set_size(end as u64).unwrap();
                    model.resize(end, 0);
                }
                1 => {
                    file.punch(start as u64..end as u64).unwrap();
                    model.iter_mut().take(end).skip(start).for_each(|byte| *byte = 0);
                }
                2 => file.reserve(start as u64..end as u64).unwrap(),
                _ => {
                    file.write_at(&vec![step; end - start], start as u64).unwrap();
                    model.resize(model.len().max(end), 0);
                    model[start..end].fill(step);
                }
            }
            assert!(contents(&*file) == model);
        }
        assert!(disk.list(dir).unwrap().is_empty());
    });
}

#[test]
fn names_can_be_created_renamed_and_removed() {
    on_both_disks(|disk, dir| {
        let (old, new) = (dir.join("old"), dir.join("new"));
        assert_eq!(disk.open(&old, Mode::Existing).err().unwrap().kind(), ErrorKind::NotFound);
        disk.open(&old, Mode::Create).unwrap().write_at(b"kept", 0).unwrap();
        disk.rename(&old, &new).unwrap();
        assert_eq!(disk.list(dir).unwrap(), ["new"]);
        assert_eq!(contents(&*disk.open(&new, Mode::Create).unwrap()), b"kept");
        disk.remove(&new).unwrap();
        assert!(disk.list(dir).unwrap().is_empty());
    });
}

#[test]
fn a_lock_has_one_holder() {
    on_both_disks(|disk, dir| {
        let path = dir.join("lock");
        let held = disk.lock(&path).unwrap();
        assert_eq!(disk.lock(&path).err().unwrap().kind(), ErrorKind::WouldBlock);
        drop(held);
        disk.lock(&path).unwrap();
    });
}

#[test]
fn real_files_are_private() {
    let root = tempfile::tempdir().unwrap();
    let (dir, file) = (root.path().join("dir"), root.path().join("dir/file"));
    OsDisk.create_dir(&dir).unwrap();
    OsDisk.open(&file, Mode::Create).unwrap();
    for path in [dir, file] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn a_crash_keeps_synced_bytes_and_may_keep_drop_or_tear_the_rest() {
    let mut outcomes = BTreeSet::new();
    for seed in 0..100 {
        let (disk, path) = (SimDisk::new(seed), Path::new("/file"));
        let file = disk.open(path, Mode::Create).unwrap();
        file.write_at(&[1; 8192], 0).unwrap();
        file.sync().unwrap();
        disk.sync_dir(Path::new("/")).unwrap();
        file.write_at(&[2; 4096], 4096).unwrap();
        disk.restart();
        assert!(file.sync().is_err());
        let bytes = contents(&*disk.open(path, Mode::Existing).unwrap());
        assert_eq!(bytes[..4096], [1; 4096]);
        outcomes.insert((bytes[4096..].contains(&1), bytes[4096..].contains(&2)));
    }
    assert_eq!(outcomes.len(), 3);
}

#[test]
fn a_crash_may_undo_an_unsynced_rename_but_only_whole() {
    let outcomes = (0..20).map(|seed| {
        let (disk, root) = (SimDisk::new(seed), Path::new("/"));
        disk.open(&root.join("old"), Mode::Create).unwrap();
        disk.sync_dir(root).unwrap();
        disk.rename(&root.join("old"), &root.join("new")).unwrap();
        disk.restart();
        disk.list(root).unwrap().join(",")
    });
    assert_eq!(Vec::from_iter(outcomes.collect::<BTreeSet<_>>()), ["new", "old"]);
}

#[test]
fn planned_faults_hit_the_chosen_call() {
    let disk = SimDisk::new(0);
    let file = disk.temporary(Path::new("/")).unwrap();
    disk.fail_after(1);
    assert_eq!([(); 3].map(|()| file.sync().is_ok()), [true, false, true]);
    disk.crash_after(1);
    assert_eq!([(); 3].map(|()| file.sync().is_ok()), [true, false, false]);
    assert!(disk.is_down());
}

#[test]
fn a_full_disk_refuses_only_new_space() {
    let disk = SimDisk::new(0);
    disk.set_capacity(Some(8192));
    let file = disk.temporary(Path::new("/")).unwrap();
    file.reserve(0..8192).unwrap();
    file.write_at(&[1; 8192], 0).unwrap();
    assert_eq!(file.write_at(&[1], 8192).unwrap_err().kind(), ErrorKind::StorageFull);
    drop(file);
    assert_eq!(disk.used_bytes(), 0);
}
