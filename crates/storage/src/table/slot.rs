//! Work on one latched page: finding room in it, and writing a slot together with its undo.

use smallvec::SmallVec;
use stampede_base::{Result, RowId, TxnId};
use stampede_pager::WriteGuard;

use super::Heap;
use crate::Transaction;
use crate::log::{Edit, LogRecord};
use crate::page::{Link, OVERFLOW, PageEditor, PageView, RowHeader, RowState};
use crate::undo::{EntryList, OldVersion, Undo};

/// Adding slots moves most of the page, so several are added at once.
const SLOTS_PER_GROWTH: usize = 16;

/// A slot's next version. The default is a vacant slot, with nothing to put back but the header.
#[derive(Clone, Copy, Default)]
pub(super) struct SlotChange<'a> {
    pub command: u32,
    pub state: RowState,
    pub is_exclusive: bool,
    pub contents: &'a [u8],
    /// What rollback and old snapshots need of the contents before.
    pub old_contents: &'a [u8],
    pub marks: EntryList<'a>,
}

impl Transaction {
    pub(super) fn write_slot<'g>(
        &'g self,
        heap: &Heap,
        page: &mut WriteGuard<'g>,
        slot: u16,
        change: SlotChange,
    ) -> Result<()> {
        let writer = self.assign_id()?;
        heap.side_log.note_row(writer, RowId::new(page.page_no(), slot));
        let view = PageView::new(page);
        let (old, used_bytes) = (view.header(slot.into()), view.used_bytes());
        let is_exclusive = change.is_exclusive || (old.writer == writer && old.is_exclusive);
        let undo = Undo::Row(OldVersion {
            row: RowId::new(page.page_no(), slot),
            command: change.command,
            header: old,
            contents: change.old_contents,
            marks: change.marks,
        });
        self.log_edit(&heap.file, page, undo, |address| {
            let header = RowHeader { writer, link: Link::Undo(address), state: change.state, is_exclusive };
            Edit::Row { slot, header, contents: change.contents }
        })?;
        let freed_bytes = used_bytes.saturating_sub(PageView::new(page).used_bytes());
        if freed_bytes > 0 && !old.is_vacant() {
            PageEditor::new(page.unlogged_mut()).reserve(freed_bytes, writer);
        }
        Ok(())
    }

    /// A vacant slot, with room in the page for `heap_bytes` of values in it.
    pub(super) fn find_slot(&self, page: &mut WriteGuard, heap_bytes: usize) -> Result<Option<u16>> {
        let (view, kind) = (PageView::new(page), page.kind());
        let slots = view.slots();
        if let Some(slot) =
            (view.head.first_vacant.into()..slots).find(|&slot| self.is_reusable(kind, view.header(slot)))
        {
            let fits = self.make_room(page, |view| heap_bytes.saturating_sub(view.heap_bytes_of(slot)))?;
            return Ok(fits.then_some(slot as u16));
        }
        let head = view.head;
        let cost =
            |added| head.bytes_with_slots(slots + added) - head.bytes_with_slots(slots) + added * heap_bytes;
        if !self.make_room(page, |_| cost(1))? {
            return Ok(None);
        }
        let spare_bytes = PageView::new(page).spare_bytes();
        let added = (1..=SLOTS_PER_GROWTH).rfind(|&added| cost(added) <= spare_bytes).unwrap_or(1);
        self.upkeep(page, Edit::Grow { slots: (slots + added) as u16 })?;
        Ok(Some(slots as u16))
    }

    /// Tries to have as many bytes spare as `needed_bytes` asks for, by taking back what finished transactions
    /// have left behind.
    pub(super) fn make_room(
        &self,
        page: &mut WriteGuard,
        needed_bytes: impl Fn(PageView) -> usize,
    ) -> Result<bool> {
        let has_room =
            |page: &WriteGuard| needed_bytes(PageView::new(page)) <= PageView::new(page).spare_bytes();
        if has_room(page) {
            return Ok(true);
        }
        let view = PageView::new(page);
        let mut dead = SmallVec::<[u8; 128]>::from_elem(0, view.slots().div_ceil(8));
        for (slot, header) in view.headers().enumerate() {
            if self.is_reusable(page.kind(), header) && view.heap_bytes_of(slot) > 0 {
                dead[slot / 8] |= 1 << (slot % 8);
            }
        }
        if view.head.reserved_bytes > 0 && !self.has_reserver(view, None) {
            PageEditor::new(page.unlogged_mut()).end_reservations();
        }
        if dead.iter().any(|&bits| bits != 0) {
            self.upkeep(page, Edit::Reclaim { slots: &dead })?;
        }
        Ok(has_room(page))
    }

    /// A row that grows may also take what is reserved for this transaction alone, as a rollback shrinks the
    /// row again before it needs that. So an update that lengthens every row moves only a few out of their page.
    pub(super) fn make_room_to_grow(&self, page: &mut WriteGuard, growth_bytes: usize) -> Result<bool> {
        Ok(self.make_room(page, |_| growth_bytes)? || {
            let view = PageView::new(page);
            growth_bytes <= view.free_bytes() && !self.has_reserver(view, self.id())
        })
    }

    /// Whether a running transaction, other than `ignored`, may need the page's reserved bytes.
    fn has_reserver(&self, page: PageView, ignored: Option<TxnId>) -> bool {
        let registry = &self.storage().state.registry;
        let mut writers =
            page.headers().map(|header| header.writer).filter(|&writer| Some(writer) != ignored);
        writers.any(|writer| writer.0 <= page.head.highest_reserver && registry.is_running(writer))
    }

    /// A deleted row is in undo, so only its deleter's rollback needs the slot. A deleted chunk of a large value
    /// is not, so it stays for as long as a snapshot may read it.
    fn is_reusable(&self, kind: u8, header: RowHeader) -> bool {
        let registry = &self.storage().state.registry;
        header.is_vacant()
            && if kind == OVERFLOW {
                header.writer < registry.horizon()
            } else {
                !registry.is_running(header.writer)
            }
    }

    fn upkeep(&self, page: &mut WriteGuard, edit: Edit) -> Result<()> {
        self.storage().pager.apply(&LogRecord::Upkeep(edit), &mut [page]).map(drop)
    }
}
