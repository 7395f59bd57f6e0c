//! Packs a small key into one word, so that equal words mean equal keys.

use bytemuck::Pod;
use stampede_types::{Type, equal_means_identical};
use stampede_vector::{Batch, Values, View};

/// A packed string starts with its length.
const LENGTH_BITS: u32 = 3;

#[derive(Clone)]
pub(super) struct Packing {
    /// The bits of each column's value, from the lowest up.
    value_bits: Vec<u32>,
    /// Whether there is room for a bit after each value that marks a NULL.
    marks_nulls: bool,
}

impl Packing {
    /// Strings share what the fixed columns leave over.
    pub fn of(types: &[Type]) -> Option<Self> {
        let fixed_bits = |ty: &Type| ty.layout().width_bytes().map(|bytes| bytes as u32 * 8);
        let spare_bits = u64::BITS.checked_sub(types.iter().filter_map(fixed_bits).sum())?;
        let marks_nulls = spare_bits as usize >= types.len();
        let strings = types.iter().filter(|ty| fixed_bits(ty).is_none()).count() as u32;
        let share_bits = spare_bits.saturating_sub(types.len() as u32) / strings.max(1);
        let string_bytes = share_bits.saturating_sub(LENGTH_BITS) / 8;
        let value_bits = types.iter().map(|ty| fixed_bits(ty).unwrap_or(LENGTH_BITS + string_bytes * 8));
        (types.iter().all(|&ty| equal_means_identical(ty)) && (strings == 0 || string_bytes > 0))
            .then(|| Self { value_bits: value_bits.collect(), marks_nulls })
    }

    /// Fills `words`, which start at zero. Fails if a string is too long, or a NULL has no bit.
    pub fn pack(&self, keys: &Batch, words: &mut [u64]) -> bool {
        let mut shift = 0;
        for (column, &bits) in keys.columns.iter().zip(&self.value_bits) {
            match &column.values {
                _ if column.nulls.any() && !self.marks_nulls => return false,
                Values::Fixed1(_) => pack_fixed::<u8>(column.fixed(), shift, words),
                Values::Fixed2(_) => pack_fixed::<u16>(column.fixed(), shift, words),
                Values::Fixed4(_) => pack_fixed::<u32>(column.fixed(), shift, words),
                Values::Fixed8(_) => pack_fixed::<u64>(column.fixed(), shift, words),
                Values::Varying(strings) if pack_strings(strings.views(), shift, bits, words) => {}
                Values::Varying(_) | Values::Fixed16(_) => return false,
            }
            for row in column.nulls.rows() {
                words[row] = words[row] & ((1 << shift) - 1) | 1 << (shift + bits);
            }
            shift += bits + u32::from(self.marks_nulls);
        }
        true
    }
}

fn pack_fixed<T: Pod + Into<u64>>(values: &[T], shift: u32, words: &mut [u64]) {
    words.iter_mut().zip(values).for_each(|(word, &value)| *word |= value.into() << shift);
}

fn pack_strings(views: &[View], shift: u32, bits: u32, words: &mut [u64]) -> bool {
    let (max_bytes, mut excess) = (u64::from(bits - LENGTH_BITS) / 8, 0);
    for (word, &view) in words.iter_mut().zip(views) {
        let [head, tail]: [u64; 2] = bytemuck::cast(view);
        let (len, first_bytes) = (head & u64::from(u32::MAX), head >> 32 | tail << 32);
        excess |= max_bytes.wrapping_sub(len);
        *word |= (first_bytes << LENGTH_BITS | len) << shift;
    }
    excess.cast_signed() >= 0
}
