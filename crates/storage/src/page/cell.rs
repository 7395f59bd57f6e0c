//! One stored value, and a list of them: the form in which part of a row travels to the log and to undo.

use stampede_pager::varint;

use crate::codec::Encoder;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cell<'a> {
    Null,
    Inline(&'a [u8]),
    /// A pointer to a value in overflow pages.
    Large(&'a [u8]),
}

impl<'a> Cell<'a> {
    pub fn bytes(self) -> &'a [u8] {
        match self {
            Self::Null => &[],
            Self::Inline(bytes) | Self::Large(bytes) => bytes,
        }
    }

    /// Appends this to a list that [`Cells`] reads.
    pub fn encode(self, column: usize, list: &mut Vec<u8>) {
        let tag = match self {
            Self::Null => 0,
            Self::Inline(bytes) => 2 * bytes.len() + 1,
            Self::Large(bytes) => 2 * bytes.len() + 2,
        };
        list.number(column as u64).number(tag as u64).raw(self.bytes());
    }
}

impl<'a> From<Option<&'a [u8]>> for Cell<'a> {
    #[inline]
    fn from(value: Option<&'a [u8]>) -> Self {
        value.map_or(Self::Null, Self::Inline)
    }
}

/// Reads a list of cells, each with its column's number.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a>(pub &'a [u8]);

impl<'a> Cells<'a> {
    #[inline(always)]
    pub fn next_of(&mut self, wanted: usize) -> Option<Cell<'a>> {
        self.find_map(|(column, cell)| (column == wanted).then_some(cell))
    }

    #[inline(always)]
    pub fn last_of(mut self, wanted: usize) -> Option<Cell<'a>> {
        let mut last = self.next_of(wanted)?;
        while let Some(later) = self.next_of(wanted) {
            last = later;
        }
        Some(last)
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = (usize, Cell<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let column = varint::take(&mut self.0)? as usize;
        let Some(tag) = varint::take(&mut self.0)?.checked_sub(1) else {
            return Some((column, Cell::Null));
        };
        let bytes = self.0.split_off(..tag as usize / 2)?;
        Some((column, if tag % 2 == 0 { Cell::Inline(bytes) } else { Cell::Large(bytes) }))
    }
}
