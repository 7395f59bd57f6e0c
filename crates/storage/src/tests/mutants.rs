//! Mutants of real records, as a faulty primary or a checksum that matches by chance would present them.

use std::path::Path;
use std::sync::Arc;

use stampede_pager::Pager;

use super::history::World;
use crate::log::LogRecord;
use crate::undo::UndoRecord;

#[test]
fn mutant_log_and_undo_records_are_read_or_refused() {
    let mut world = World::fresh(0);
    world.run(300);
    let disk = world.store.disk.clone();
    world.store.storage.pager().flush(world.store.storage.pager().log_end()).unwrap();
    disk.crash_after(0);
    drop(world);
    disk.restart();

    let mut records = Vec::new();
    let mut recovery =
        Pager::open(Arc::new(disk), Path::new("/data"), stampede_pager::Config::small()).unwrap();
    let keep = |redo: &mut stampede_pager::Redo| {
        records.push([&[redo.kind()], &redo.payload()[..redo.payload().len().min(400)]].concat());
        Ok(())
    };
    recovery.replay(keep).unwrap();
    stampede_fuzz::check(&records, 5000, |bytes| {
        let Some((&kind, payload)) = bytes.split_first() else { return };
        if let Ok(LogRecord::Change { undo, .. }) = LogRecord::decode(kind, payload) {
            let _ = UndoRecord::decode(undo.record);
        }
    });
}
