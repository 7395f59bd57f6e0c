//! What PostgreSQL's grammar has and this one hasn't, so that it can be refused by name.
//!
//! Where one phrase starts another, the longer comes first.

use super::*;

pub(super) const STATEMENTS: &str = "IMPORT FOREIGN SCHEMA, LOAD, SECURITY LABEL";

/// What can follow CREATE, ALTER or DROP.
pub(super) const OBJECTS: &str = "ACCESS METHOD, ASSERTION, CONVERSION, \
    DEFAULT CONVERSION, EVENT TRIGGER, EXTENSION, \
    FOREIGN DATA WRAPPER, FOREIGN TABLE, LANGUAGE, LARGE OBJECT, OPERATOR CLASS, OPERATOR FAMILY, \
    OPERATOR, POLICY, PROCEDURAL LANGUAGE, PUBLICATION, RULE, SERVER, \
    STATISTICS, SUBSCRIPTION, TEXT SEARCH, TRANSFORM, TRUSTED, USER MAPPING";

pub(super) const TABLE_ACTIONS: &str = "ATTACH PARTITION, DEPENDS ON EXTENSION, DETACH PARTITION, \
    DISABLE ROW LEVEL SECURITY, DISABLE RULE, ENABLE ALWAYS, ENABLE REPLICA, ENABLE ROW LEVEL SECURITY, \
    ENABLE RULE, FORCE ROW LEVEL SECURITY, INHERIT, NO DEPENDS ON EXTENSION, NO FORCE ROW LEVEL SECURITY, \
    NO INHERIT, NOT OF, OF, OPTIONS, SET WITHOUT OIDS";

pub(super) const FUNCTIONS: &[Kind] =
    &[TREAT, XMLCONCAT, XMLELEMENT, XMLEXISTS, XMLFOREST, XMLPARSE, XMLPI, XMLROOT, XMLSERIALIZE, XMLTABLE];

impl Parser<'_> {
    /// Refuses the one of `phrases` that comes next. Anything else is a syntax error.
    pub(super) fn unbuilt<T>(&self, prefix: &str, phrases: &str) -> Result<T> {
        match phrases.split(", ").find(|phrase| self.at_words(phrase)) {
            Some(phrase) => self.unsupported(format!("{prefix}{}", phrase.replace('(', "(...)"))),
            None => self.syntax_error(),
        }
    }
}
