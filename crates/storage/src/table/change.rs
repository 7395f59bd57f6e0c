//! Updates and deletes rows in place.
//!
//! A row that outgrows its page moves to overflow pages, whole, and comes home at an update that lets it. Its
//! header stays in its slot all along, and so does its id.

use smallvec::SmallVec;
use stampede_base::{PageNo, Result, RowId};
use stampede_vector::Batch;

use super::gate::Gate;
use super::large::{MAX_INLINE_BYTES, address_in, read_large};
use super::slot::SlotChange;
use super::{Outcome, Outcomes, RowLockMode, Table, Target, WaitPolicy};
use crate::page::{Cell, Cells, MAX_ROW_PAGE_BYTES, PageView, ROWS, RowState};
use crate::undo::{EntryList, MAX_LISTS_BYTES};
use crate::{IndexKeys, Transaction};

impl Transaction {
    /// Sets `columns` to `values`, which has a row for each of the target's.
    ///
    /// `changes_key` says for each row whether a unique key changes, and may be empty if none does. `old_keys`
    /// has the index entries that the rows lose. The caller inserts the new ones afterwards.
    pub fn update(
        &self,
        table: &Table,
        target: &Target,
        columns: &[usize],
        values: &Batch,
        changes_key: &[bool],
        old_keys: &[IndexKeys],
    ) -> Result<Outcomes> {
        let mode = |position| match changes_key.get(position) {
            Some(true) => RowLockMode::Update,
            _ => RowLockMode::NoKeyUpdate,
        };
        Changer::run(self, table, target, old_keys, mode, |changer, row| changer.update(row, columns, values))
    }

    /// `old_keys` has the rows' entries in every index of the table.
    pub fn delete(&self, table: &Table, target: &Target, old_keys: &[IndexKeys]) -> Result<Outcomes> {
        Changer::run(self, table, target, old_keys, |_| RowLockMode::Update, Changer::delete)
    }
}

/// A row that the gate has let through.
#[derive(Clone, Copy)]
struct Admitted {
    id: RowId,
    /// Which of the target's rows it is.
    position: usize,
    mode: RowLockMode,
}

impl Admitted {
    fn slot(self) -> usize {
        self.id.slot().into()
    }
}

struct Changer<'a> {
    transaction: &'a Transaction,
    table: &'a Table,
    gate: Gate<'a>,
    command: u32,
    old_keys: &'a [IndexKeys<'a>],
    /// The row's next contents, and what undo keeps of its present ones.
    contents: Vec<u8>,
    old_contents: Vec<u8>,
    /// The names of the index entries that the row loses.
    marks: Vec<u8>,
    /// The strings in overflow pages that the changed rows no longer point to.
    dead_large: Vec<RowId>,
    last_freed: Option<PageNo>,
}

impl<'a> Changer<'a> {
    fn run(
        transaction: &'a Transaction,
        table: &'a Table,
        target: &Target<'a>,
        old_keys: &'a [IndexKeys<'a>],
        mode: impl Fn(usize) -> RowLockMode,
        change: impl Fn(&mut Self, Admitted) -> Result<()>,
    ) -> Result<Outcomes> {
        let mut changer = Self {
            transaction,
            table,
            gate: Gate::new(transaction, table, target, WaitPolicy::Wait)?,
            command: target.snapshot.command,
            old_keys,
            contents: Vec::with_capacity(64),
            old_contents: Vec::with_capacity(64),
            marks: Vec::new(),
            dead_large: Vec::new(),
            last_freed: None,
        };
        let mut outcomes = Outcomes::with_capacity(target.rows.len());
        let (is_watched, mut replaced) = (transaction.member().is_some(), Vec::new());
        for (position, &id) in target.rows.iter().enumerate() {
            let outcome = changer.gate.enter(id, mode(position))?;
            if outcome == Outcome::Done {
                if is_watched {
                    replaced.push((
                        id,
                        PageView::new(changer.gate.latch(id.page())?).header(id.slot().into()).writer,
                    ));
                }
                let mode = changer.gate.strongest_mode(id, mode(position));
                change(&mut changer, Admitted { id, position, mode })?;
            }
            outcomes.push(outcome);
        }
        changer.finish(target.rows, &outcomes)?;
        transaction.report_changed(table, &replaced)?;
        Ok(outcomes)
    }

    /// Does the work that lies outside the rows' pages.
    fn finish(mut self, rows: &[RowId], outcomes: &[Outcome]) -> Result<()> {
        self.gate.unlatch();
        let changed = || rows.iter().enumerate().filter(|&(position, _)| outcomes[position] == Outcome::Done);
        for keys in self.old_keys {
            let mut entries: SmallVec<[_; 4]> =
                changed().filter_map(|(position, &row)| keys.entry(position, row)).collect();
            self.transaction.storage().tree(keys.index).set_marks(&mut entries, true, self.gate.id)?;
        }
        self.table.heap().count_changes(changed().count());
        self.dead_large.iter().try_for_each(|&first| self.transaction.delete_large(self.table.heap(), first))
    }

    fn delete(&mut self, row: Admitted) -> Result<()> {
        let moved = self.take_whole_row(row)?;
        for (_, cell) in Cells(moved.as_ref().unwrap_or(&self.old_contents)) {
            retire(cell, &mut self.dead_large)?;
        }
        self.contents.clear();
        self.write(row, RowState::Vacant)?;
        if self.last_freed.replace(row.id.page()) != Some(row.id.page()) {
            self.transaction.holdings.lock().freed.note(self.table.heap(), ROWS, row.id.page());
        }
        Ok(())
    }

    fn update(&mut self, row: Admitted, columns: &[usize], values: &Batch) -> Result<()> {
        let cells = columns
            .iter()
            .zip(&values.columns)
            .map(|(&column, vector)| (column, vector.get(row.position).into()));
        let view = PageView::new(self.gate.latch(row.id.page())?);
        let stays_inline = |(column, cell): (usize, Cell)| {
            column < view.columns()
                && cell.bytes().len() <= MAX_INLINE_BYTES
                && !matches!(view.cell(column, row.slot()), Cell::Large(_))
        };
        if view.header(row.slot()).state == RowState::Home && cells.clone().all(stays_inline) {
            self.contents.clear();
            self.old_contents.clear();
            for (column, cell) in cells.clone() {
                cell.encode(column, &mut self.contents);
                view.cell(column, row.slot()).encode(column, &mut self.old_contents);
            }
            if self.has_room_at_home(row)? {
                return self.write(row, RowState::Home);
            }
        }
        self.rewrite(row, cells)
    }

    /// The update that may need overflow pages, which are written with the row locked and not latched.
    fn rewrite<'v>(&mut self, row: Admitted, changes: impl Iterator<Item = (usize, Cell<'v>)>) -> Result<()> {
        let (transaction, table) = (self.transaction, self.table);
        self.gate.lock(row.id, row.mode);
        let moved = self.take_whole_row(row)?;
        self.gate.unlatch();

        self.contents.clear();
        let mut is_changed = vec![false; table.columns().len()];
        for (column, cell) in changes {
            is_changed[column] = true;
            if cell.bytes().len() > MAX_INLINE_BYTES {
                let pointer = transaction.store_value(table.heap(), cell.bytes())?;
                Cell::Large(&pointer).encode(column, &mut self.contents);
            } else {
                cell.encode(column, &mut self.contents);
            }
        }
        for (column, cell) in Cells(moved.as_ref().unwrap_or(&self.old_contents)) {
            match is_changed.get(column) {
                Some(true) => retire(cell, &mut self.dead_large)?,
                _ => cell.encode(column, &mut self.contents),
            }
        }

        let columns_at_home = PageView::new(self.gate.latch(row.id.page())?).columns();
        if Cells(&self.contents).all(|(column, _)| column < columns_at_home) && self.has_room_at_home(row)? {
            return self.write(row, RowState::Home);
        }
        self.gate.unlatch();
        self.contents = transaction.store_large(table.heap(), &self.contents)?.to_bytes().into();
        self.write(row, RowState::Moved)
    }

    /// Readies the row's present contents for undo. Those are all of its cells, unless it has moved: then they are returned.
    fn take_whole_row(&mut self, row: Admitted) -> Result<Option<Vec<u8>>> {
        let view = PageView::new(self.gate.latch(row.id.page())?);
        self.old_contents.clear();
        view.encode_contents(row.slot(), &mut self.old_contents);
        if view.header(row.slot()).state != RowState::Moved {
            return Ok(None);
        }
        let address = view.moved_to(row.slot());
        self.dead_large.push(address);
        read_large(&self.transaction.storage().pager, self.table.heap(), address).map(Some)
    }

    fn has_room_at_home(&mut self, row: Admitted) -> Result<bool> {
        let page = self.gate.latch(row.id.page())?;
        let view = PageView::new(page);
        let growth_bytes = view.growth_bytes(row.slot(), Cells(&self.contents)).max(0).unsigned_abs();
        if growth_bytes == 0 {
            return Ok(true);
        }
        let row_bytes = view.head.bytes_with_slots(1) + view.heap_bytes_of(row.slot()) + growth_bytes;
        Ok(row_bytes <= MAX_ROW_PAGE_BYTES && self.transaction.make_room_to_grow(page, growth_bytes)?)
    }

    /// Writes the row's next version. Its undo names the index entries that it loses, which is how purge learns
    /// whether a marked entry is still needed. Those that don't fit go into versions that change nothing else.
    fn write(&mut self, row: Admitted, state: RowState) -> Result<()> {
        let page = self.gate.latch(row.id.page())?;
        let unchanged = SlotChange {
            command: self.command,
            state: PageView::new(page).header(row.slot()).state,
            is_exclusive: row.mode == RowLockMode::Update,
            ..SlotChange::default()
        };
        let mut write =
            |change: SlotChange| self.transaction.write_slot(self.table.heap(), page, row.id.slot(), change);
        let marks = &mut self.marks;
        marks.clear();
        for keys in self.old_keys {
            let Some(name) = keys.name(row.position, row.id) else { continue };
            if !name.fits_after(marks) {
                write(SlotChange { marks: EntryList(&std::mem::take(marks)), ..unchanged })?;
            }
            name.encode(marks);
        }
        if marks.len() + self.old_contents.len() > MAX_LISTS_BYTES {
            write(SlotChange { marks: EntryList(&std::mem::take(marks)), ..unchanged })?;
        }
        let (contents, old_contents) = (&self.contents, &self.old_contents);
        write(SlotChange { state, contents, old_contents, marks: EntryList(marks), ..unchanged })
    }
}

fn retire(cell: Cell, dead_large: &mut Vec<RowId>) -> Result<()> {
    if let Cell::Large(pointer) = cell {
        dead_large.push(address_in(pointer)?);
    }
    Ok(())
}
