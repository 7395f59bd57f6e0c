//! Arranges sessions as trees of who blocks whom.
//!
//! Each session appears exactly once, though it may have several blockers or be part of a deadlock.

use std::collections::HashMap;

use crate::sample::{Pid, Session};

/// Deeper sessions are indented no further, so that a long queue leaves room for its statements.
const MAX_INDENT_LEVELS: usize = 5;

pub struct Entry<'a> {
    pub session: &'a Session,
    /// The lines that join it to its blocker. Empty at a root.
    pub branch: String,
    pub blocks_others: bool,
}

/// The trees come first. Otherwise sessions keep their order.
pub fn arrange(sessions: &[Session]) -> Vec<Entry<'_>> {
    let mut waiters: HashMap<Pid, Vec<usize>> = HashMap::new();
    for (place, session) in sessions.iter().enumerate() {
        session.blockers.iter().for_each(|&blocker| waiters.entry(blocker).or_default().push(place));
    }
    let blocks_others = |place: usize| waiters.contains_key(&sessions[place].pid);
    // A blocked session becomes a root only if no tree has reached it: it is in a cycle, or its blocker has gone.
    let mut roots = Vec::from_iter(0..sessions.len());
    roots.sort_by_key(|&place| match (blocks_others(place), sessions[place].blockers.is_empty()) {
        (true, true) => 0,
        (true, false) => 1,
        (false, false) => 2,
        (false, true) => 3,
    });

    let (mut entries, mut is_placed) = (Vec::new(), vec![false; sessions.len()]);
    let mut take = |place: &usize| !std::mem::replace(&mut is_placed[*place], true);
    for root in roots {
        let mut pending = Vec::from_iter(take(&root).then(|| (root, String::new())));
        while let Some((place, branch)) = pending.pop() {
            let session = &sessions[place];
            let children = waiters.get(&session.pid).into_iter().flatten().copied().filter(&mut take);
            let stem = stem_below(&branch);
            for (from_last, child) in Vec::from_iter(children).into_iter().rev().enumerate() {
                pending.push((child, format!("{stem}{}", if from_last == 0 { "└ " } else { "├ " })));
            }
            entries.push(Entry { session, branch, blocks_others: blocks_others(place) });
        }
    }
    entries
}

/// The lines that carry on past a session, to the left of its waiters.
fn stem_below(branch: &str) -> String {
    branch.replace('├', "│").replace('└', " ").chars().take(2 * (MAX_INDENT_LEVELS - 1)).collect()
}
