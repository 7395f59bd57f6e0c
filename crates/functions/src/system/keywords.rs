//! `pg_get_keywords`.

use stampede_base::Result;
use stampede_syntax::WordClass;
use stampede_types::{Record, Type};
use stampede_vector::Vector;

use crate::RowStream;
use crate::declare::*;
use crate::set::Listed;

const COLUMNS: [(&str, Type); 5] = [
    ("word", Type::TEXT),
    ("catcode", Type::CHAR),
    ("barelabel", Type::BOOL),
    ("catdesc", Type::TEXT),
    ("baredesc", Type::TEXT),
];

pub(super) fn declare(registry: &mut Registry) {
    registry.set("pg_get_keywords", &[], row_of(&COLUMNS), STABLE, |_| keywords());
}

fn keywords() -> Result<Box<dyn RowStream>> {
    let mut rows = Vector::new(Type::RECORD.layout());
    for (word, class, is_bare) in stampede_syntax::keywords() {
        let (code, meaning) = match class {
            WordClass::Unreserved => ("U", "unreserved"),
            WordClass::Column => ("C", "unreserved (cannot be function or type name)"),
            WordClass::Function => ("T", "reserved (can be function or type name)"),
            WordClass::Reserved => ("R", "reserved"),
        };
        let label = if is_bare { "can be bare label" } else { "requires AS" };
        let values =
            [word.as_bytes(), code.as_bytes(), &[is_bare.into()], meaning.as_bytes(), label.as_bytes()];
        let fields = COLUMNS.iter().zip(values).map(|(&(_, ty), value)| (ty, Some(value)));
        rows.strings_mut().push_with(|out| Record::write(fields, out))?;
    }
    Ok(Listed::stream(rows))
}
