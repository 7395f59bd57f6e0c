//! A column's values without its NULLs, held by width so that moving them is written once per width.

use bytemuck::Pod;
use stampede_base::cache::preload;

use crate::Strings;

/// How wide a column's values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    Fixed1,
    Fixed2,
    Fixed4,
    Fixed8,
    Fixed16,
    Varying,
}

impl Layout {
    #[inline]
    pub const fn width_bytes(self) -> Option<usize> {
        match self {
            Self::Fixed1 => Some(1),
            Self::Fixed2 => Some(2),
            Self::Fixed4 => Some(4),
            Self::Fixed8 => Some(8),
            Self::Fixed16 => Some(16),
            Self::Varying => None,
        }
    }
}

/// Any plain type of the right width can be read from or written to a fixed variant: `f64` lives in `Fixed8`.
#[derive(Clone, Debug)]
pub enum Values {
    Fixed1(Vec<u8>),
    Fixed2(Vec<i16>),
    Fixed4(Vec<i32>),
    Fixed8(Vec<i64>),
    Fixed16(Vec<[u64; 2]>),
    Varying(Strings),
}

/// Runs one expression on whichever fixed variant is there, and another on `Varying`.
macro_rules! by_width {
    ($values:expr, $fixed:ident => $on_fixed:expr, $strings:pat => $on_strings:expr) => {
        match $values {
            Values::Fixed1($fixed) => $on_fixed,
            Values::Fixed2($fixed) => $on_fixed,
            Values::Fixed4($fixed) => $on_fixed,
            Values::Fixed8($fixed) => $on_fixed,
            Values::Fixed16($fixed) => $on_fixed,
            Values::Varying($strings) => $on_strings,
        }
    };
}

impl Values {
    pub fn with_capacity(layout: Layout, rows: usize) -> Self {
        match layout {
            Layout::Fixed1 => Self::Fixed1(Vec::with_capacity(rows)),
            Layout::Fixed2 => Self::Fixed2(Vec::with_capacity(rows)),
            Layout::Fixed4 => Self::Fixed4(Vec::with_capacity(rows)),
            Layout::Fixed8 => Self::Fixed8(Vec::with_capacity(rows)),
            Layout::Fixed16 => Self::Fixed16(Vec::with_capacity(rows)),
            Layout::Varying => Self::Varying(Strings::with_capacity(rows)),
        }
    }

    /// Takes over `values`. `T` is aligned as the integer of its width is, or as `u64` at 16 bytes.
    #[inline]
    pub fn from_vec<T: Pod>(values: Vec<T>) -> Self {
        use bytemuck::allocation::cast_vec;
        const { assert!(align_of::<T>() == if size_of::<T>() == 16 { 8 } else { size_of::<T>() }) };
        match size_of::<T>() {
            1 => Self::Fixed1(cast_vec(values)),
            2 => Self::Fixed2(cast_vec(values)),
            4 => Self::Fixed4(cast_vec(values)),
            8 => Self::Fixed8(cast_vec(values)),
            _ => Self::Fixed16(cast_vec(values)),
        }
    }

    #[inline]
    pub fn layout(&self) -> Layout {
        match self {
            Self::Fixed1(_) => Layout::Fixed1,
            Self::Fixed2(_) => Layout::Fixed2,
            Self::Fixed4(_) => Layout::Fixed4,
            Self::Fixed8(_) => Layout::Fixed8,
            Self::Fixed16(_) => Layout::Fixed16,
            Self::Varying(_) => Layout::Varying,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        by_width!(self, fixed => fixed.len(), strings => strings.len())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A fixed column's values end to end, little-endian.
    #[inline]
    pub fn fixed_bytes(&self) -> &[u8] {
        by_width!(self, fixed => bytemuck::cast_slice(fixed), _ => panic!("the column is not fixed-width"))
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        by_width!(self, fixed => bytemuck::bytes_of(&fixed[row]), strings => strings.get(row))
    }

    /// Brings these rows into the processor's cache.
    pub fn preload(&self, rows: &[u32]) {
        let rows = rows.iter().map(|&row| row as usize);
        by_width!(self, fixed => preload(rows.map(|row| bytemuck::bytes_of(&fixed[row])[0])), strings => strings.preload(rows))
    }

    #[inline]
    pub fn push(&mut self, value: &[u8]) {
        by_width!(self, fixed => fixed.push(bytemuck::pod_read_unaligned(value)), strings => strings.push(value))
    }

    /// Pushes `rows` zeros or empty strings: what stands under a NULL.
    #[inline]
    pub fn push_blanks(&mut self, rows: usize) {
        by_width!(
            self,
            fixed => fixed.resize(fixed.len() + rows, Default::default()),
            strings => strings.push_repeated(&[], rows)
        )
    }

    pub fn push_repeated(&mut self, value: &[u8], rows: usize) {
        by_width!(
            self,
            fixed => fixed.resize(fixed.len() + rows, bytemuck::pod_read_unaligned(value)),
            strings => strings.push_repeated(value, rows)
        )
    }

    /// Appends fixed-width values that lie end to end, at any alignment.
    #[inline]
    pub fn extend_from_fixed_bytes(&mut self, bytes: &[u8]) {
        fn extend<T: Pod>(values: &mut Vec<T>, bytes: &[u8]) {
            values.extend(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>));
        }
        by_width!(self, fixed => extend(fixed, bytes), _ => panic!("the column is not fixed-width"))
    }

    /// Appends the values at these positions among fixed-width ones that lie end to end, at any alignment.
    #[inline]
    pub fn gather_from_fixed_bytes(&mut self, bytes: &[u8], positions: impl Iterator<Item = usize>) {
        fn gather<T: Pod>(values: &mut Vec<T>, bytes: &[u8], positions: impl Iterator<Item = usize>) {
            let value = |position| {
                bytemuck::pod_read_unaligned::<T>(&bytes[position * size_of::<T>()..][..size_of::<T>()])
            };
            values.extend(positions.map(value));
        }
        by_width!(self, fixed => gather(fixed, bytes, positions), _ => panic!("the column is not fixed-width"))
    }

    pub(crate) fn extend_from(&mut self, source: &Self, rows: impl ExactSizeIterator<Item = usize>) {
        fn gather<T: Pod>(values: &mut Vec<T>, source: &[u8], rows: impl Iterator<Item = usize>) {
            let source: &[T] = bytemuck::cast_slice(source);
            values.extend(rows.map(|row| source[row]));
        }
        assert_eq!(self.layout(), source.layout());
        by_width!(self, fixed => gather(fixed, source.fixed_bytes(), rows), strings => {
            if let Self::Varying(source) = source {
                strings.extend_from(source, rows);
            }
        })
    }

    #[inline]
    pub fn clear(&mut self) {
        by_width!(self, fixed => fixed.clear(), strings => strings.clear())
    }

    #[inline]
    pub fn memory_bytes(&self) -> usize {
        fn capacity_bytes<T>(values: &Vec<T>) -> usize {
            values.capacity() * size_of::<T>()
        }
        by_width!(self, fixed => capacity_bytes(fixed), strings => strings.memory_bytes())
    }
}
