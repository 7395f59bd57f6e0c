//! Hands out slab buffers within the budget, and full slabs when it is time to spill.
//!
//! Full slabs belong to the sort, not to the thread that filled them. A thread that finds no room takes one
//! lane's share of them for a run, so runs are equally long however unevenly threads push.

use std::sync::Arc;

use stampede_base::Result;
use stampede_base::memory::Budget;
use stampede_base::workers::profile::SharedMutex;

use super::{Buffer, Charge, Sizing, Slab};

/// However short the server is of memory, a sort whose own budget allows it gathers this much for a run.
const MIN_RUN_BYTES: usize = 1 << 20;

pub enum Grant {
    Room(Buffer),
    /// Write these out, recycle their buffers and ask again.
    Spill(Vec<Slab>),
}

pub struct SlabPool {
    sizing: Sizing,
    state: SharedMutex<State>,
}

struct State {
    full: Vec<Slab>,
    full_bytes: usize,
    /// Each is [`Sizing::slab_bytes`] long.
    free: Vec<Buffer>,
    /// Covers every buffer that has been handed out and not dropped by [`SlabPool::recycle`].
    charge: Charge,
    lent_bytes: usize,
}

impl SlabPool {
    pub fn new(budget: &Arc<Budget>, sizing: Sizing) -> Self {
        let state = State {
            full: Vec::new(),
            full_bytes: 0,
            free: Vec::new(),
            charge: Charge::new(budget),
            lent_bytes: 0,
        };
        Self { sizing, state: SharedMutex::new(state) }
    }

    pub fn request(&self, size_bytes: usize) -> Result<Grant> {
        let mut state = self.state.lock();
        loop {
            let held_bytes = state.charge.bytes();
            let fits = held_bytes + state.lent_bytes + size_bytes <= self.sizing.slabs_bytes;
            if size_bytes == self.sizing.slab_bytes
                && let Some(buffer) = state.free.pop()
            {
                return Ok(Grant::Room(buffer));
            } else if fits && state.charge.try_add(size_bytes) {
                break;
            } else if let Some(unsuitable) = state.free.pop() {
                state.charge.set(held_bytes - unsuitable.len());
            } else if state.full_bytes >= MIN_RUN_BYTES.min(self.sizing.share_bytes / 4) {
                let share_bytes = (held_bytes + state.lent_bytes) / self.sizing.lanes;
                return Ok(Grant::Spill(state.take(share_bytes)));
            } else {
                state.charge.set(held_bytes + size_bytes);
                break;
            }
        }
        drop(state);
        Buffer::new(size_bytes).map(Grant::Room)
    }

    /// A buffer from the room that [`Sizing`] keeps for each lane.
    pub fn scratch(&self, size_bytes: usize) -> Result<Buffer> {
        let mut state = self.state.lock();
        let held_bytes = state.charge.bytes();
        state.charge.set(held_bytes + size_bytes);
        drop(state);
        Buffer::new(size_bytes)
    }

    pub fn recycle(&self, buffer: Buffer) {
        let mut state = self.state.lock();
        let held_bytes = state.charge.bytes();
        if buffer.len() == self.sizing.slab_bytes && held_bytes + state.lent_bytes <= self.sizing.slabs_bytes
        {
            state.free.push(buffer);
        } else {
            state.charge.set(held_bytes - buffer.len());
        }
    }

    /// Frees `buffers`, and keeps slabs out of their room until `work`, which needs it, has ended.
    pub fn lend<T>(&self, buffers: impl Iterator<Item = Buffer>, work: impl FnOnce() -> T) -> T {
        let size_bytes: usize = buffers.map(|buffer| buffer.len()).sum();
        let mut state = self.state.lock();
        let kept_bytes = state.charge.bytes() - size_bytes;
        state.charge.set(kept_bytes);
        state.lent_bytes += size_bytes;
        drop(state);
        let result = work();
        self.state.lock().lent_bytes -= size_bytes;
        result
    }

    /// Gives the buffers that are not in use back to the system.
    pub fn trim(&self) {
        let mut state = self.state.lock();
        let kept_bytes = state.charge.bytes() - state.free.len() * self.sizing.slab_bytes;
        state.free.clear();
        state.charge.set(kept_bytes);
    }

    pub fn add_full(&self, slab: Slab) {
        let mut state = self.state.lock();
        state.full_bytes += slab.buffer.len();
        state.full.push(slab);
    }

    pub fn full_bytes(&self) -> usize {
        self.state.lock().full_bytes
    }

    /// The oldest full slabs, until they come to `size_bytes`.
    pub fn take_full(&self, size_bytes: usize) -> Vec<Slab> {
        self.state.lock().take(size_bytes)
    }
}

impl State {
    fn take(&mut self, size_bytes: usize) -> Vec<Slab> {
        let (mut count, mut taken_bytes) = (0, 0);
        while count < self.full.len() && taken_bytes < size_bytes.max(1) {
            taken_bytes += self.full[count].buffer.len();
            count += 1;
        }
        self.full_bytes -= taken_bytes;
        let rest = self.full.split_off(count);
        std::mem::replace(&mut self.full, rest)
    }
}
