//! Turns columns into one byte string per row, and back: for sort payloads and spills.
//!
//! A row is a bitmap of its NULLs, then each value in turn. A fixed value is there even when it is NULL, so
//! that rows of fixed columns have one width. A varying value follows its length: one byte, or [`LONG`] and
//! four. The form never outlives a statement, and both directions work a column at a time.

use bytemuck::Pod;

use crate::{ByteRows, Layout, Strings, Values, Vector, View, copy_short};

/// Stands in a length's first byte when four more follow.
const LONG: u8 = u8::MAX;

/// Appends one byte string to `out` for each of the columns' `rows` rows.
pub fn pack_rows(columns: &[&Vector], rows: usize, out: &mut ByteRows) {
    let bitmap_bytes = columns.len().div_ceil(8);
    let widths = row_widths(columns, rows, bitmap_bytes);
    let bytes = match widths.first() {
        Some(&first) if widths.iter().all(|&width| width == first) => out.append_uniform(rows, first),
        _ => out.append_varying(&widths),
    };

    let mut cursors = widths;
    let mut start = 0;
    for cursor in &mut cursors {
        start += std::mem::replace(cursor, start + bitmap_bytes);
    }
    for (position, column) in columns.iter().enumerate() {
        for row in column.nulls.rows() {
            bytes[cursors[row] - bitmap_bytes + position / 8] |= 1 << (position % 8);
        }
    }
    for column in columns {
        match &column.values {
            Values::Fixed1(values) => write_fixed(values, &mut cursors, bytes),
            Values::Fixed2(values) => write_fixed(values, &mut cursors, bytes),
            Values::Fixed4(values) => write_fixed(values, &mut cursors, bytes),
            Values::Fixed8(values) => write_fixed(values, &mut cursors, bytes),
            Values::Fixed16(values) => write_fixed(values, &mut cursors, bytes),
            Values::Varying(strings) => write_strings(strings, &mut cursors, bytes),
        }
    }
}

/// The columns that [`pack_rows`] was given, which had these layouts.
pub fn unpack_rows(layouts: &[Layout], packed: &ByteRows) -> Vec<Vector> {
    let (bytes, bitmap_bytes) = (packed.bytes(), layouts.len().div_ceil(8));
    let mut cursors: Vec<_> = (0..packed.len()).map(|row| packed.span(row).start + bitmap_bytes).collect();
    let read_column = |layout: &Layout| match layout {
        Layout::Fixed1 => read_fixed::<u8>(&mut cursors, bytes),
        Layout::Fixed2 => read_fixed::<i16>(&mut cursors, bytes),
        Layout::Fixed4 => read_fixed::<i32>(&mut cursors, bytes),
        Layout::Fixed8 => read_fixed::<i64>(&mut cursors, bytes),
        Layout::Fixed16 => read_fixed::<[u64; 2]>(&mut cursors, bytes),
        Layout::Varying => read_strings(&mut cursors, bytes),
    };
    let mut columns: Vec<_> = layouts.iter().map(read_column).collect();
    for (position, eight_columns) in columns.chunks_mut(8).enumerate() {
        for row in 0..packed.len() {
            let mut bits = bytes[packed.span(row).start + position];
            while bits != 0 {
                eight_columns[bits.trailing_zeros() as usize].nulls.insert(row);
                bits &= bits - 1;
            }
        }
    }
    columns
}

fn row_widths(columns: &[&Vector], rows: usize, bitmap_bytes: usize) -> Vec<usize> {
    let fixed_bytes: usize = columns.iter().filter_map(|column| column.layout().width_bytes()).sum();
    let mut widths = vec![bitmap_bytes + fixed_bytes; rows];
    for column in columns.iter().filter(|column| column.layout() == Layout::Varying) {
        for (width, size) in widths.iter_mut().zip(column.strings().views().iter().map(View::size_bytes)) {
            *width += size + if size < LONG.into() { 1 } else { 5 };
        }
    }
    widths
}

fn write_fixed<T: Pod>(values: &[T], cursors: &mut [usize], bytes: &mut [u8]) {
    for (value, cursor) in values.iter().zip(cursors) {
        bytes[*cursor..][..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(value));
        *cursor += size_of::<T>();
    }
}

fn read_fixed<T: Pod>(cursors: &mut [usize], bytes: &[u8]) -> Vector {
    let read = |cursor: &mut usize| {
        *cursor += size_of::<T>();
        bytemuck::pod_read_unaligned::<T>(&bytes[*cursor - size_of::<T>()..*cursor])
    };
    Vector::from_vec(cursors.iter_mut().map(read).collect())
}

fn write_strings(strings: &Strings, cursors: &mut [usize], bytes: &mut [u8]) {
    for (value, cursor) in strings.iter().zip(cursors) {
        let mut start = *cursor + 1;
        if value.len() < LONG.into() {
            bytes[*cursor] = value.len() as u8;
        } else {
            bytes[*cursor] = LONG;
            bytes[start..start + 4].copy_from_slice(&(value.len() as u32).to_le_bytes());
            start += 4;
        }
        *cursor = start + value.len();
        copy_short(&mut bytes[start..*cursor], value);
    }
}

fn read_strings(cursors: &mut [usize], bytes: &[u8]) -> Vector {
    let mut value_bytes = 0;
    let locate = |cursor: &mut usize| {
        let (start, size) = match bytes[*cursor] {
            LONG => (*cursor + 5, bytemuck::pod_read_unaligned(&bytes[*cursor + 1..*cursor + 5])),
            size => (*cursor + 1, u32::from(size)),
        };
        value_bytes += size as usize;
        *cursor = start + size as usize;
        start..*cursor
    };
    let parts: Vec<_> = cursors.iter_mut().map(locate).collect();
    let mut strings = Strings::with_capacity(parts.len());
    // One large copy beats many small ones, as long as it does not bring much else along.
    if value_bytes * 3 >= bytes.len() {
        strings.extend_from_parts(bytes, parts.into_iter());
    } else {
        strings.reserve(0, value_bytes);
        parts.into_iter().for_each(|part| strings.push_part(bytes, part));
    }
    strings.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unpacking_gives_back_the_columns() {
        use Layout::*;
        let layouts = [Fixed4, Varying, Fixed1, Fixed16, Varying, Fixed2, Fixed8, Fixed4, Varying, Fixed8];
        let column = |(position, layout): (usize, &Layout)| {
            let mut column = Vector::new(*layout);
            for row in 0..300 {
                let size = layout.width_bytes().unwrap_or(row * position / 4);
                let value: Vec<u8> = (0..size).map(|byte| (byte + row + position) as u8).collect();
                column.push((row % 11 != position).then_some(&value));
            }
            column
        };
        let columns: Vec<Vector> = layouts.iter().enumerate().map(column).collect();
        for count in 0..=layouts.len() {
            let mut packed = ByteRows::default();
            pack_rows(&columns[..count].iter().collect::<Vec<_>>(), 300, &mut packed);
            assert_eq!((packed.len(), packed.uniform_width().is_some()), (300, count < 2));
            assert_eq!(unpack_rows(&layouts[..count], &packed), columns[..count]);
        }
    }
}
