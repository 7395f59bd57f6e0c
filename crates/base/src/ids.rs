//! The identifiers that cross crates.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident($int:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub $int);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

id! {
    /// Names a schema object, as in PostgreSQL's catalogs.
    Oid(u32)
}
id! {
    /// Names a session. Clients know it as the backend's process id.
    Pid(u32)
}
id! {
    /// Names a transaction that writes. Ids grow, and never wrap.
    TxnId(u64)
}
id! {
    /// A byte offset into the log.
    Lsn(u64)
}
id! {
    /// A page's position in its file.
    PageNo(u32)
}

impl Lsn {
    /// Its two halves in hexadecimal, as in `16/B374D848`.
    pub fn to_text(self) -> String {
        format!("{:X}/{:X}", self.0 >> 32, self.0 as u32)
    }

    pub fn from_text(text: &str) -> Option<Self> {
        let half = |digits: &str| {
            let is_plain = digits.len() <= 8 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
            u64::from_str_radix(digits, 16).ok().filter(|_| is_plain)
        };
        let (high, low) = text.split_once('/')?;
        Some(Self(half(high)? << 32 | half(low)?))
    }
}

/// Where a row lives, for as long as it lives. Ids order by page, then by slot.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId(u64);

impl RowId {
    pub const SIZE_BYTES: usize = 6;

    #[inline]
    pub const fn new(page: PageNo, slot: u16) -> Self {
        Self((page.0 as u64) << 16 | slot as u64)
    }

    #[inline]
    pub const fn page(self) -> PageNo {
        PageNo((self.0 >> 16) as u32)
    }

    #[inline]
    pub const fn slot(self) -> u16 {
        self.0 as u16
    }

    /// The 48-bit number that stands for the id in a vector. It is also the `tid` type's value.
    #[inline]
    pub const fn to_i64(self) -> i64 {
        self.0 as i64
    }

    #[inline]
    pub const fn from_i64(number: i64) -> Self {
        Self(number as u64)
    }

    /// Big-endian, so that the bytes sort as the ids do.
    #[inline]
    pub const fn to_bytes(self) -> [u8; Self::SIZE_BYTES] {
        let [_, _, bytes @ ..] = self.0.to_be_bytes();
        bytes
    }

    #[inline]
    pub const fn from_bytes([a, b, c, d, e, f]: [u8; Self::SIZE_BYTES]) -> Self {
        Self(u64::from_be_bytes([0, 0, a, b, c, d, e, f]))
    }
}

impl fmt::Debug for RowId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({},{})", self.page(), self.slot())
    }
}
