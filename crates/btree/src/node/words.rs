//! Little-endian integers at any offset. Loads never panic: past the end they see zeros.

#[inline]
pub fn load_u64(bytes: &[u8], offset: usize) -> u64 {
    match bytes.get(offset..offset.wrapping_add(8)).and_then(<[u8]>::first_chunk) {
        Some(word) => u64::from_le_bytes(*word),
        None => load_short(bytes.get(offset..).unwrap_or_default()),
    }
}

#[inline]
fn load_short(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[inline]
pub fn store_u64(bytes: &mut [u8], offset: usize, word: u64) {
    bytes[offset..offset + 8].copy_from_slice(&word.to_le_bytes());
}

#[inline]
pub fn load_u16(bytes: &[u8], offset: usize) -> usize {
    bytes.get(offset..).and_then(<[u8]>::first_chunk).map_or(0, |half| u16::from_le_bytes(*half).into())
}

#[inline]
pub fn store_u16(bytes: &mut [u8], offset: usize, value: usize) {
    bytes[offset..offset + 2].copy_from_slice(&(value as u16).to_le_bytes());
}

/// Selects the first `bytes` of a loaded word.
#[inline]
pub fn low_bytes(bytes: usize) -> u64 {
    if bytes >= 8 { u64::MAX } else { (1 << (8 * bytes)) - 1 }
}

/// Calls a function with a width of 1 to 8 bytes as its constant parameter, so that its loop has no bounds checks
/// and no calls to `memcpy`. Any other width evaluates the last expression.
macro_rules! by_width {
    ($width:expr, $function:ident $arguments:tt, $otherwise:expr) => {
        by_width!($width, $function $arguments, $otherwise, 1 2 3 4 5 6 7 8)
    };
    ($width:expr, $function:ident $arguments:tt, $otherwise:expr, $($narrow:literal)*) => {
        match $width {
            $($narrow => $function::<$narrow> $arguments,)*
            _ => $otherwise,
        }
    };
}
pub(super) use by_width;
