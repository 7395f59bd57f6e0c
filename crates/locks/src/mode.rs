//! The eight lock modes, and which of them conflict.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    AccessShare,
    RowShare,
    RowExclusive,
    ShareUpdateExclusive,
    Share,
    ShareRowExclusive,
    Exclusive,
    AccessExclusive,
}

impl Mode {
    pub const ALL: [Self; 8] = [
        Self::AccessShare,
        Self::RowShare,
        Self::RowExclusive,
        Self::ShareUpdateExclusive,
        Self::Share,
        Self::ShareRowExclusive,
        Self::Exclusive,
        Self::AccessExclusive,
    ];

    /// The `mode` column of `pg_locks`.
    pub fn name(self) -> &'static str {
        match self {
            Self::AccessShare => "AccessShareLock",
            Self::RowShare => "RowShareLock",
            Self::RowExclusive => "RowExclusiveLock",
            Self::ShareUpdateExclusive => "ShareUpdateExclusiveLock",
            Self::Share => "ShareLock",
            Self::ShareRowExclusive => "ShareRowExclusiveLock",
            Self::Exclusive => "ExclusiveLock",
            Self::AccessExclusive => "AccessExclusiveLock",
        }
    }

    pub fn conflicts_with(self, other: Self) -> bool {
        ModeSet::from(other).blocks(self)
    }

    /// Weak modes never conflict with each other.
    pub(crate) fn is_weak(self) -> bool {
        self <= Self::RowExclusive
    }

    /// Strong modes conflict with some weak mode.
    pub(crate) fn is_strong(self) -> bool {
        self >= Self::Share
    }
}

/// One bit for each mode, with the weakest lowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ModeSet(u8);

impl ModeSet {
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, mode: Mode) -> bool {
        self.0 & Self::from(mode).0 != 0
    }

    pub fn insert(&mut self, mode: Mode) {
        self.0 |= Self::from(mode).0;
    }

    /// Returns whether the mode was there.
    pub fn remove(&mut self, mode: Mode) -> bool {
        let was_there = self.contains(mode);
        self.0 &= !Self::from(mode).0;
        was_there
    }

    /// Whether any of these modes conflicts with `wanted`.
    pub fn blocks(self, wanted: Mode) -> bool {
        let conflicts = match wanted {
            Mode::AccessShare => 0b1000_0000,
            Mode::RowShare => 0b1100_0000,
            Mode::RowExclusive => 0b1111_0000,
            Mode::ShareUpdateExclusive => 0b1111_1000,
            Mode::Share => 0b1110_1100,
            Mode::ShareRowExclusive => 0b1111_1100,
            Mode::Exclusive => 0b1111_1110,
            Mode::AccessExclusive => 0b1111_1111,
        };
        self.0 & conflicts != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Mode> {
        Mode::ALL.into_iter().filter(move |&mode| self.contains(mode))
    }
}

impl From<Mode> for ModeSet {
    fn from(mode: Mode) -> Self {
        Self(1 << mode as u8)
    }
}
