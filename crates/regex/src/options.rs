//! The flags of a pattern.

use stampede_base::{Error, Result};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Options {
    /// Only ASCII characters have case or belong to a class, as under the C collation.
    pub is_ascii_only: bool,
    pub ignores_case: bool,
    pub is_literal: bool,
    pub ignores_spaces: bool,
    /// `.` and `[^x]` do not match a newline.
    pub stops_at_newline: bool,
    /// `^` and `$` match at newlines.
    pub anchors_at_newline: bool,
}

impl Options {
    /// Returns whether there is such a flag.
    pub fn set(&mut self, flag: char) -> Result<bool> {
        match flag {
            'i' | 'c' => self.ignores_case = flag == 'i',
            'x' | 't' => self.ignores_spaces = flag == 'x',
            'q' => self.is_literal = true,
            'm' | 'n' | 'p' | 's' | 'w' => {
                self.stops_at_newline = "mnp".contains(flag);
                self.anchors_at_newline = "mnw".contains(flag);
            }
            'b' | 'e' => {
                return Err(Error::unsupported(format_args!("regular expression option \"{flag}\"")));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
