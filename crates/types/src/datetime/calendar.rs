//! Day numbers to and from years, months and days.
//!
//! The sums count years from March, which puts the leap day last, in cycles of 400 years.

pub const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

pub const DAY_NAMES: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

pub(super) const DAYS_PER_CYCLE: i64 = 146_097;

/// The Julian day number of day zero.
pub(super) const JULIAN_EPOCH: i64 = 2_451_545;

/// Whole cycles added to every year, so that all of the arithmetic is unsigned.
const CYCLE_SHIFT: i64 = 6_000_000;

/// From 1 March of the shifted year 0 to day zero.
const DAY_SHIFT: i64 = (CYCLE_SHIFT + 5) * DAYS_PER_CYCLE - 60;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Civil {
    /// Year 0 is 1 BC.
    pub year: i32,
    pub month: u32,
    pub day: u32,
}

impl Civil {
    #[inline]
    pub fn from_days(days: i32) -> Self {
        let quarters = 4 * (i64::from(days) + DAY_SHIFT) as u64 + 3;
        let (century, in_century) =
            (quarters / DAYS_PER_CYCLE as u64, (quarters % DAYS_PER_CYCLE as u64) as u32 | 3);
        let (year, day_of_year) = (in_century / 1461, in_century % 1461 / 4);
        let month = (5 * day_of_year + 2) / 153;
        let is_next_year = month >= 10;
        Self {
            year: (100 * century as i64 - 400 * CYCLE_SHIFT) as i32 + year as i32 + i32::from(is_next_year),
            month: if is_next_year { month - 9 } else { month + 3 },
            day: day_of_year - (153 * month + 2) / 5 + 1,
        }
    }

    /// A day past the end of its month counts on into the next.
    #[inline]
    pub fn to_days(self) -> i64 {
        let is_early = self.month <= 2;
        let year = (i64::from(self.year) + 400 * CYCLE_SHIFT) as u64 - u64::from(is_early);
        let month = u64::from(if is_early { self.month + 9 } else { self.month - 3 });
        let century = year / 100;
        let days = 1461 * year / 4 - century + century / 4 + (153 * month + 2) / 5;
        days as i64 + i64::from(self.day) - 1 - DAY_SHIFT
    }

    #[inline]
    pub fn is_valid(self) -> bool {
        (1..=12).contains(&self.month)
            && ((1..=28).contains(&self.day) || (1..=self.days_in_month()).contains(&self.day))
    }

    #[inline]
    pub fn days_in_month(self) -> u32 {
        match self.month {
            2 => 28 + u32::from(self.year % 4 == 0 && (self.year % 100 != 0 || self.year % 400 == 0)),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        }
    }

    /// A day that the new month lacks becomes its last.
    pub fn add_months(self, months: i32) -> Self {
        let months = i64::from(self.year) * 12 + i64::from(self.month) - 1 + i64::from(months);
        let moved =
            Self { year: months.div_euclid(12) as i32, month: months.rem_euclid(12) as u32 + 1, ..self };
        Self { day: self.day.min(moved.days_in_month()), ..moved }
    }

    /// From 0 for Sunday.
    pub fn day_of_week(self) -> u32 {
        (self.to_days() + 6).rem_euclid(7) as u32
    }

    pub fn day_of_year(self) -> u32 {
        (self.to_days() - Self { month: 1, day: 1, ..self }.to_days()) as u32 + 1
    }

    /// The ISO 8601 year and week, which are those of the week's Thursday.
    pub fn iso_week(self) -> (i32, u32) {
        let thursday = Self::from_days((self.to_days() + 3 - i64::from((self.day_of_week() + 6) % 7)) as i32);
        (thursday.year, thursday.day_of_year().div_ceil(7))
    }
}
