//! Timelines keep the logs of servers that went on from one backup apart in their common archive.
//!
//! A promotion archives `TIMELINE.history`, whose one line is the parent timeline and where the new one leaves it.

use std::fs;
use std::path::{Path, PathBuf};

use stampede_base::sqlstate::{DATA_CORRUPTED, OBJECT_NOT_IN_PREREQUISITE_STATE};
use stampede_base::{Error, Lsn, Result};
use stampede_pager::Pager;

use crate::TargetTimeline;

/// Gives an archived file's bytes.
pub type Fetch<'a> = &'a dyn Fn(&str) -> Result<Option<Vec<u8>>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Fork {
    timeline: u32,
    parent: u32,
    at: Lsn,
}

/// The timelines in the archive that come after some first one.
pub struct Timelines {
    first: u32,
    forks: Vec<Fork>,
}

fn history_name(timeline: u32) -> String {
    format!("{timeline:08X}.history")
}

fn history_path(pager: &Pager, timeline: u32) -> PathBuf {
    pager.log_dir().join(history_name(timeline))
}

/// Leaves the history of a new timeline for the archiver.
pub fn write_history(pager: &Pager, timeline: u32) -> Result<()> {
    let line = format!("{}\t{}\tpromoted\n", pager.timeline(), pager.log_end().to_text());
    pager.write_file(&history_path(pager, timeline), line.as_bytes())
}

pub fn archive_history(pager: &Pager, archive: impl FnOnce(&str, &Path) -> Result<()>) -> Result<()> {
    let path = history_path(pager, pager.timeline());
    if !path.exists() {
        return Ok(());
    }
    archive(&history_name(pager.timeline()), &path)?;
    fs::remove_file(&path)
        .map_err(|cause| Error::io(format_args!("could not remove \"{}\"", path.display()), &cause))
}

impl Timelines {
    pub fn after(first: u32) -> Self {
        Self { first, forks: Vec::new() }
    }

    /// The first that is not in use.
    pub fn next(&self) -> u32 {
        self.first + 1 + self.forks.len() as u32
    }

    pub fn look_for_more(&mut self, fetch: Fetch<'_>) -> Result<()> {
        while let Some(bytes) = fetch(&history_name(self.next()))? {
            let (text, timeline) = (String::from_utf8_lossy(&bytes), self.next());
            let mut fields = text.split_whitespace();
            let parent =
                fields.next().and_then(|parent| parent.parse().ok()).filter(|&parent| parent < timeline);
            let damaged =
                || Error::new(DATA_CORRUPTED, format!("invalid data in \"{}\"", history_name(timeline)));
            let (parent, at) = parent.zip(fields.next().and_then(Lsn::from_text)).ok_or_else(damaged)?;
            self.forks.push(Fork { timeline, parent, at });
        }
        Ok(())
    }

    /// The timelines from `current`, whose log is here up to `position`, to the target. Each has where it is left.
    pub fn way(&self, current: u32, position: Lsn, target: TargetTimeline) -> Result<Vec<(u32, Lsn)>> {
        let way_to = |mut timeline| {
            let mut way = vec![(timeline, Lsn(u64::MAX))];
            while timeline != current {
                let fork = self.forks.iter().find(|fork| fork.timeline == timeline && fork.at >= position)?;
                timeline = fork.parent;
                way.insert(0, (timeline, fork.at));
            }
            Some(way)
        };
        let way = match target {
            TargetTimeline::Current => way_to(current),
            TargetTimeline::Latest => (current..self.next().max(current + 1)).rev().find_map(way_to),
            TargetTimeline::Numbered(timeline) => way_to(timeline),
        };
        let message = "the recovery's target timeline is not a child of this server's history";
        way.ok_or_else(|| Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_timeline_is_one_that_forks_from_ours_after_where_we_are() {
        let mut timelines = Timelines::after(1);
        let histories = [
            ("00000002.history", "1\t0/50\tx"),
            ("00000003.history", "2\t0/90"),
            ("00000004.history", "1 0/10"),
        ];
        let fetch =
            |name: &str| Ok(histories.iter().find(|it| it.0 == name).map(|it| it.1.as_bytes().to_vec()));
        timelines.look_for_more(&fetch).unwrap();
        let (way, open) = (|position, target| timelines.way(1, Lsn(position), target), Lsn(u64::MAX));
        assert_eq!(timelines.next(), 5);
        assert_eq!(way(0x10, TargetTimeline::Latest).unwrap(), [(1, Lsn(0x10)), (4, open)]);
        assert_eq!(way(0x20, TargetTimeline::Latest).unwrap(), [(1, Lsn(0x50)), (2, Lsn(0x90)), (3, open)]);
        assert_eq!(way(0x60, TargetTimeline::Latest).unwrap(), [(1, open)]);
        assert!(way(0x60, TargetTimeline::Numbered(2)).is_err());
    }
}
