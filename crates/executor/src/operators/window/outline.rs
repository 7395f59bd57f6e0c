//! Where partitions and groups of peers start among the rows read so far.
//!
//! Rows are numbered from the start of the morsel, and so are groups of peers. The last partition and the last
//! group are open: they seem to end where reading has stopped.

use std::collections::VecDeque;
use std::ops::Range;

/// A row, and what surrounds it.
#[derive(Clone, Default)]
pub(super) struct Spot {
    pub row: usize,
    pub partition: Range<usize>,
    pub peers: Range<usize>,
    pub group: usize,
    /// The first group of the partition.
    pub first_group: usize,
}

#[derive(Default)]
pub(super) struct Outline {
    pub rows: usize,
    /// Those that no spot has reached yet.
    partition_starts: VecDeque<usize>,
    group_starts: VecDeque<usize>,
    forgotten_groups: usize,
    last: Spot,
}

impl Outline {
    /// Adds a batch. Each partition's start is a group's start too.
    pub fn push(&mut self, rows: usize, partition_starts: &[u32], group_starts: &[u32]) {
        let numbered = |&row: &u32| self.rows + row as usize;
        self.partition_starts.extend(partition_starts.iter().map(numbered));
        self.group_starts.extend(group_starts.iter().map(numbered));
        self.rows += rows;
    }

    /// Whether a partition is known to start after `row`.
    pub fn has_ended(&self, row: usize) -> bool {
        self.partition_starts.back().is_some_and(|&start| start > row)
    }

    pub fn groups(&self) -> usize {
        self.forgotten_groups + self.group_starts.len()
    }

    pub fn group_of(&self, row: usize) -> usize {
        self.forgotten_groups + self.group_starts.partition_point(|&start| start <= row) - 1
    }

    /// For a group that has not been met, the end of the rows.
    #[inline]
    pub fn group_start(&self, group: usize) -> usize {
        self.group_starts.get(group - self.forgotten_groups).copied().unwrap_or(self.rows)
    }

    /// Describes `rows`, which follow those of the last call.
    pub fn advance(&mut self, rows: Range<usize>, spots: &mut Vec<Spot>) {
        let mut spot = self.last.clone();
        spot.partition.end = self.partition_starts.front().copied().unwrap_or(self.rows);
        spot.peers.end = self.group_start(spot.group + 1);
        spots.clear();
        for row in rows {
            if row == spot.peers.end {
                spot.group += 1;
                spot.peers = row..self.group_start(spot.group + 1);
            }
            if row == spot.partition.end {
                self.partition_starts.pop_front();
                spot.partition = row..self.partition_starts.front().copied().unwrap_or(self.rows);
                spot.first_group = spot.group;
            }
            spot.row = row;
            spots.push(spot.clone());
        }
        self.last = spot;
    }

    /// Forgets the groups that end before `row`.
    pub fn forget_before(&mut self, row: usize) {
        let kept_group = self.group_of(row.min(self.last.row));
        self.group_starts.drain(..kept_group - self.forgotten_groups);
        self.forgotten_groups = kept_group;
    }
}
