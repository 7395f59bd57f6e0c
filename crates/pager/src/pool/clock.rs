//! Chooses the page that makes way for another.
//!
//! The caller may hold latches, so nothing here waits for one.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use stampede_base::sqlstate::INSUFFICIENT_RESOURCES;
use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Error, Result};

use super::frame::{Frame, Guard};
use super::{WriteGuard, clear_entry};
use crate::Pager;

const MAX_SCAN_RING_FRAMES: u32 = 256;
/// How far past the hand to look for dirty pages that can share a sync.
const LOOK_AHEAD_FRAMES: u32 = 4096;
/// With every frame latched, the clock pauses this often before it fails the statement.
const MAX_PAUSES: u32 = 2000;
const PAUSE: Duration = Duration::from_millis(1);

impl Pager {
    /// Returns an empty frame.
    pub(crate) fn claim_frame(&self) -> Result<WriteGuard<'_>> {
        self.pool.claim_unused().map_or_else(|| self.run_clock(), Ok)
    }

    /// Once the pool is full, big scans reuse a few frames between them.
    pub(super) fn claim_frame_for_big_scan(&self) -> Result<WriteGuard<'_>> {
        let pool = &self.pool;
        let oldest = {
            let mut ring = pool.scan_ring.lock();
            let is_full = ring.len() as u32 >= (pool.frames.count() / 8).min(MAX_SCAN_RING_FRAMES);
            ring.pop_front_if(|_| is_full).map(|number| pool.frames.get(number))
        };
        let reuse_oldest = || self.try_evict(oldest.filter(|frame| !frame.is_referenced.load(Relaxed))?);
        let guard = pool.claim_unused().or_else(reuse_oldest).map_or_else(|| self.run_clock(), Ok)?;
        pool.scan_ring.lock().push_back(guard.frame.number);
        Ok(guard)
    }

    fn run_clock(&self) -> Result<WriteGuard<'_>> {
        let count = u64::from(self.pool.frames.count());
        for _ in 0..MAX_PAUSES {
            for _ in 0..2 * count {
                let frame = self.pool.frames.get((self.pool.clock_hand.fetch_add(1, Relaxed) % count) as u32);
                if frame.is_referenced.swap(false, Relaxed) {
                    continue;
                }
                if frame.is_dirty.load(Relaxed) {
                    self.clean_from(frame)?;
                }
                if let Some(guard) = self.try_evict(frame) {
                    return Ok(guard);
                }
            }
            let _shown = wait::report(WaitEvent::BufferPin);
            std::thread::sleep(PAUSE);
        }
        Err(Error::new(INSUFFICIENT_RESOURCES, "no unpinned buffers available")
            .hint("Increase shared_buffers."))
    }

    /// Writes `first`, and with it the dirty pages that the hand would take next.
    fn clean_from(&self, first: Frame<'_>) -> Result<()> {
        let mut writer = self.lock_page_writer();
        if !first.is_dirty.load(Relaxed) {
            return Ok(());
        }
        let frames = &self.pool.frames;
        let ahead =
            (0..frames.count().min(LOOK_AHEAD_FRAMES)).map(|step| (first.number + step) % frames.count());
        let is_cold_and_dirty = |&number: &u32| {
            let frame = frames.get(number);
            frame.is_dirty.load(Relaxed) && !frame.is_referenced.load(Relaxed)
        };
        let batch: Vec<_> = ahead.filter(is_cold_and_dirty).take(writer.batch_pages()).collect();
        self.write_batch(&mut writer, &batch, Duration::ZERO).map(drop)
    }

    fn try_evict<'a>(&'a self, frame: Frame<'a>) -> Option<WriteGuard<'a>> {
        let mut guard = WriteGuard::try_latch(frame)?;
        let (file_id, page_no) = frame.identity();
        if !guard.try_vacate() {
            return None;
        }
        if let Some(file) = self.files.get(file_id) {
            clear_entry(&file, page_no);
        }
        Some(guard)
    }
}
