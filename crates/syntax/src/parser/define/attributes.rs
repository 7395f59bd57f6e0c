//! DEFERRABLE, NOT VALID and the other words that may follow a constraint.

use super::*;

/// Each is absent unless it was written.
#[derive(Default)]
pub(super) struct Attributes {
    deferrable: Option<bool>,
    initially_deferred: Option<bool>,
    pub enforced: Option<bool>,
    pub not_valid: bool,
    pub no_inherit: bool,
    offset: u32,
}

impl Parser<'_> {
    pub(super) fn constraint_attributes(&mut self, on_column: bool) -> Result<Attributes> {
        let mut found = Attributes { offset: self.offset(), ..Attributes::default() };
        loop {
            let at = self.offset();
            let (slot, value) = if self.eat(DEFERRABLE) {
                (&mut found.deferrable, true)
            } else if self.eat_all(&[NOT, DEFERRABLE]) {
                (&mut found.deferrable, false)
            } else if self.eat(INITIALLY) {
                (&mut found.initially_deferred, self.expect_choice(&[(DEFERRED, true), (IMMEDIATE, false)])?)
            } else if self.eat(ENFORCED) {
                (&mut found.enforced, true)
            } else if self.eat_all(&[NOT, ENFORCED]) {
                (&mut found.enforced, false)
            } else if !on_column && self.eat_all(&[NOT, VALID]) {
                found.not_valid = true;
                continue;
            } else if self.eat_phrase(&[NO, INHERIT])? {
                found.no_inherit = true;
                continue;
            } else {
                return Ok(found);
            };
            if slot.replace(value) == Some(!value) {
                return self.refuse(malformed("conflicting constraint properties", at));
            }
            if found.deferrable == Some(false) && found.initially_deferred == Some(true) {
                return self
                    .refuse(malformed("constraint declared INITIALLY DEFERRED must be DEFERRABLE", at));
            }
        }
    }
}

impl Attributes {
    /// Whether the constraint is deferrable, and whether it is deferred at first.
    pub fn deferral(&self) -> Option<(bool, bool)> {
        let is_deferred = self.initially_deferred == Some(true);
        let is_written = self.deferrable.is_some() || self.initially_deferred.is_some();
        is_written.then_some((self.deferrable.unwrap_or(is_deferred), is_deferred))
    }

    /// Refuses those that a constraint of this kind cannot have.
    pub fn check_fit(&self, kind: &ConstraintKind, on_column: bool) -> Result<()> {
        let key_name = |primary| if primary { "PRIMARY KEY" } else { "UNIQUE" };
        let (name, is_key) = match kind {
            ConstraintKind::ForeignKey(_) if self.no_inherit => {
                return self.cannot_mark("FOREIGN KEY", "NO INHERIT");
            }
            ConstraintKind::ForeignKey(_) => return Ok(()),
            ConstraintKind::Key(key) => (key_name(key.primary), true),
            ConstraintKind::KeyUsingIndex { primary, .. } => (key_name(*primary), true),
            ConstraintKind::Check(_) => ("CHECK", false),
            _ => ("NOT NULL", false),
        };
        let misplaced = |words| Err(malformed(format!("misplaced {words} clause"), self.offset));
        if !is_key && self.deferral().is_some_and(|(is_deferrable, _)| is_deferrable) {
            return if on_column { misplaced("DEFERRABLE") } else { self.cannot_mark(name, "DEFERRABLE") };
        }
        match self.enforcement() {
            Some(_) if name == "CHECK" => Ok(()),
            Some(words) if on_column => misplaced(words),
            Some(words) => self.cannot_mark(name, words),
            None if is_key => self.check_valid_and_enforced(name),
            None => Ok(()),
        }
    }

    pub fn check_valid_and_enforced(&self, name: &str) -> Result<()> {
        match self.enforced {
            _ if self.not_valid => self.cannot_mark(name, "NOT VALID"),
            _ if self.no_inherit => self.cannot_mark(name, "NO INHERIT"),
            Some(false) => self.cannot_mark(name, "NOT ENFORCED"),
            _ => Ok(()),
        }
    }

    fn enforcement(&self) -> Option<&'static str> {
        self.enforced.map(|is_enforced| if is_enforced { "ENFORCED" } else { "NOT ENFORCED" })
    }

    fn cannot_mark(&self, name: &str, words: &str) -> Result<()> {
        let message = format!("{name} constraints cannot be marked {words}");
        Err(Error::new(FEATURE_NOT_SUPPORTED, message).at(self.offset))
    }
}
