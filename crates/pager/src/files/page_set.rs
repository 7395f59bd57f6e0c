//! A set of page numbers, most of which are consecutive.

use std::collections::BTreeMap;
use std::ops::Range;

use stampede_base::PageNo;

use crate::varint;

/// The end of each run, by its start. Runs neither touch nor are empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PageSet(BTreeMap<u32, u32>);

impl PageSet {
    pub fn contains(&self, PageNo(page): PageNo) -> bool {
        self.0.range(..=page).next_back().is_some_and(|(_, &end)| page < end)
    }

    pub fn insert(&mut self, mut pages: Range<u32>) {
        if pages.is_empty() {
            return;
        }
        while let Some((&start, &end)) = self.0.range(..=pages.end).next_back()
            && end >= pages.start
        {
            self.0.remove(&start);
            pages = pages.start.min(start)..pages.end.max(end);
        }
        self.0.insert(pages.start, pages.end);
    }

    pub fn remove(&mut self, pages: Range<u32>) {
        while let Some((&start, &end)) = self.0.range(..pages.end).next_back()
            && end > pages.start
            && !pages.is_empty()
        {
            self.0.remove(&start);
            self.0.extend(
                [(start, pages.start), (pages.end, end)].into_iter().filter(|(start, end)| start < end),
            );
        }
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        varint::put(out, self.0.len() as u64);
        self.0.iter().for_each(|(&start, &end)| varint::put_all(out, [start.into(), end.into()]));
    }

    pub fn decode(input: &mut &[u8]) -> Option<Self> {
        let mut set = Self::default();
        for _ in 0..varint::take(input)? {
            set.insert(varint::take_u32(input)?..varint::take_u32(input)?);
        }
        Some(set)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_what_a_list_of_flags_does_in_the_fewest_runs() {
        let (mut random, mut set, mut model) = (fastrand::Rng::with_seed(0), PageSet::default(), [false; 40]);
        for _ in 0..2000 {
            let (start, length, is_added) = (random.u32(..32), random.u32(..8), random.bool());
            if is_added {
                set.insert(start..start + length)
            } else {
                set.remove(start..start + length)
            }
            model[start as usize..][..length as usize].fill(is_added);
            assert!((0..).zip(model).all(|(page, is_member)| set.contains(PageNo(page)) == is_member));
            assert_eq!(set.0.len(), model.chunk_by(PartialEq::eq).filter(|run| run[0]).count());
            let mut bytes = Vec::new();
            set.encode(&mut bytes);
            assert_eq!(PageSet::decode(&mut &bytes[..]).as_ref(), Some(&set));
        }
    }
}
