//! Turns a stream of sorted entries into leaves in the file.
//!
//! Entries wait in a window that fits the cache. Its last few leaves are held back, so that when the stream ends
//! a short last leaf can be squeezed into the room that the fill factor left in them.

use stampede_base::{PageNo, Result};
use stampede_pager::{BulkWriter, Page};

use super::BuildOptions;
use crate::entry::{Place, separator};
use crate::node::{CAPACITY_BYTES, Header, Items, Plan};
use crate::overflow::Tails;
use crate::tree::ROOT;

const WINDOW_BYTES: usize = 512 << 10;
const PAGES_PER_WRITE: usize = 32;

/// A finished node, as its parent needs it.
pub struct Child {
    /// Above everything in the node before, and not above anything in this one.
    pub separator: Vec<u8>,
    pub page: PageNo,
}

#[derive(Default)]
pub struct Buffers {
    pending: Items,
    held_back: Items,
    pages: Vec<Page>,
}

pub struct Packer<'a> {
    file: &'a BulkWriter<'a>,
    role: Header,
    fill_bytes: usize,
    buffers: Buffers,
    due_bytes: usize,
    leaves: Vec<Child>,
    /// The last place in the last leaf.
    last_place: Option<Place>,
}

impl<'a> Packer<'a> {
    pub fn new(file: &'a BulkWriter<'a>, options: &BuildOptions, buffers: Buffers) -> Self {
        Self {
            file,
            role: Header { highest_writer: options.writer.0, ..Header::default() },
            fill_bytes: CAPACITY_BYTES * usize::from(options.fill_percent.clamp(10, 100)) / 100,
            buffers,
            due_bytes: WINDOW_BYTES,
            leaves: Vec::new(),
            last_place: None,
        }
    }

    /// The entries that are in no leaf yet. Add to them, then call [`Self::pack_if_due`].
    pub fn pending(&mut self) -> &mut Items {
        &mut self.buffers.pending
    }

    pub fn pack_if_due(&mut self) -> Result<()> {
        if self.buffers.pending.size_bytes() < self.due_bytes {
            return Ok(());
        }
        let plans = self.plan(0, self.fill_bytes);
        let (ready, held_back) = plans.split_at(plans.len() * 2 / 3);
        self.write(ready)?;
        let Buffers { pending, held_back: rest, .. } = &mut self.buffers;
        rest.extend_from(pending, held_back[0].positions.start..pending.len());
        std::mem::swap(pending, rest);
        rest.clear();
        self.due_bytes = WINDOW_BYTES.max(2 * pending.size_bytes());
        Ok(())
    }

    /// Whether all that the packer was given is pending, and fits in one leaf.
    pub fn is_under_one_leaf(&self) -> bool {
        let pending = &self.buffers.pending;
        self.leaves.is_empty() && Plan::filling(pending, 0, self.fill_bytes).positions.end == pending.len()
    }

    pub fn take_pending(&mut self) -> Items {
        let mut items = Items::default();
        items.extend_from(&self.buffers.pending, 0..self.buffers.pending.len());
        self.buffers.pending.clear();
        items
    }

    /// For a tree that [`Self::is_under_one_leaf`].
    pub fn write_as_root(&mut self) -> Result<()> {
        let (pending, mut root) = (&self.buffers.pending, Page::boxed());
        Plan::filling(pending, 0, self.fill_bytes).write(pending, self.role, &mut root);
        self.file.write(ROOT, std::slice::from_mut(&mut root))
    }

    /// Continues with leaves that another packer wrote.
    pub fn adopt(&mut self, mut leaves: Vec<Child>, last_place: Place) -> Result<()> {
        self.pack_all()?;
        if let (Some(before), Some(first)) = (self.last_place.replace(last_place), leaves.first_mut()) {
            first.separator = separator(&before, &first.separator).to_vec();
        }
        self.leaves.append(&mut leaves);
        Ok(())
    }

    /// Returns the leaves, the first with its whole first place as its separator, and the last place in them.
    pub fn finish(&mut self) -> Result<(Vec<Child>, Place)> {
        self.pack_all()?;
        Ok((std::mem::take(&mut self.leaves), self.last_place.take().unwrap_or_default()))
    }

    pub fn into_buffers(self) -> Buffers {
        self.buffers
    }

    fn pack_all(&mut self) -> Result<()> {
        let mut plans = self.plan(0, self.fill_bytes);
        self.absorb_last(&mut plans);
        self.write(&plans)?;
        self.buffers.pending.clear();
        Ok(())
    }

    /// Does without the last leaf if its entries fit in the room left in those before it.
    fn absorb_last(&self, plans: &mut Vec<Plan>) {
        let mut total_bytes = 0;
        let first = plans.iter().enumerate().rposition(|(first, plan)| {
            total_bytes += plan.size_bytes();
            total_bytes <= (plans.len() - first - 1) * CAPACITY_BYTES
        });
        let Some(first) = first else { return };
        let squeezed = self.plan(plans[first].positions.start, CAPACITY_BYTES);
        if first + squeezed.len() < plans.len() {
            plans.splice(first.., squeezed);
        }
    }

    fn plan(&self, mut start: usize, budget_bytes: usize) -> Vec<Plan> {
        let mut plans = Vec::new();
        while start < self.buffers.pending.len() {
            let plan = Plan::filling(&self.buffers.pending, start, budget_bytes);
            start = plan.positions.end;
            plans.push(plan);
        }
        plans
    }

    fn write(&mut self, plans: &[Plan]) -> Result<()> {
        let Buffers { pending, pages, .. } = &mut self.buffers;
        for plans in plans.chunks(PAGES_PER_WRITE) {
            pages.resize(plans.len(), Page::ZERO);
            let extent = self.file.claim(plans.len() as u32)?;
            for ((plan, page), number) in plans.iter().zip(pages.iter_mut()).zip(extent.0..) {
                plan.write(pending, self.role, page);
                let first = self.file.load_place(pending.entry(plan.positions.start))?;
                let last = self.file.load_place(pending.entry(plan.positions.end - 1))?;
                let separator =
                    self.last_place.replace(last).map_or(&first[..], |before| separator(&before, &first));
                self.leaves.push(Child { separator: separator.to_vec(), page: PageNo(number) });
            }
            self.file.hand_over(extent, pages)?;
        }
        Ok(())
    }
}
