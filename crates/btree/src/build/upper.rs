//! Builds the inner nodes above the leaves, a level at a time. They are about a thousandth of the tree.

use stampede_base::Result;
use stampede_pager::{BulkWriter, Page};

use super::packer::Child;
use crate::node::{CAPACITY_BYTES, Header, Items, Plan, branch};
use crate::overflow::Tails;
use crate::tree::ROOT;

const FILL_BYTES: usize = CAPACITY_BYTES * 9 / 10;

/// There must be at least one leaf.
pub fn write_levels(file: &BulkWriter, leaves: Vec<Child>) -> Result<()> {
    let mut children = Items::default();
    for (n, Child { separator, page }) in leaves.iter().enumerate() {
        // Nothing lies below the first leaf, so its separator is never stored.
        children.push(branch(&file.store(if n == 0 { &[] } else { separator })?, *page), false);
    }
    let (mut page, mut level) = (Page::boxed(), 0);
    loop {
        level += 1;
        let (mut parents, mut start) = (Items::default(), 0);
        while start < children.len() {
            // A node's first child goes in its header, and that child's separator goes up a level.
            let first = children.entry(start);
            let plan = Plan::filling(&children, start + 1, FILL_BYTES);
            plan.write(
                &children,
                Header { level, first_child: first.row.page().0, ..Header::default() },
                &mut page,
            );
            let is_root = start == 0 && plan.positions.end == children.len();
            let number = if is_root { ROOT } else { file.claim(1)? };
            file.write(number, std::slice::from_mut(&mut page))?;
            if is_root {
                return Ok(());
            }
            parents.push(branch(first.key, number), false);
            start = plan.positions.end;
        }
        children = parents;
    }
}
