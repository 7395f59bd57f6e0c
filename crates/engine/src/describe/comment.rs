//! Comments, as the catalogs address them.

use stampede_base::Oid;
use stampede_catalog::{Catalog, Object, PUBLIC_SCHEMA, Subject};

use crate::schema::{FIRST_DATABASE, PLPGSQL_EXTENSION, TEMPLATE0, TEMPLATE1, class};

/// The comments that objects have until a user gives them another.
const INITIAL: [(Oid, &str); 6] = [
    (PLPGSQL_EXTENSION, "PL/pgSQL procedural language"),
    (stampede_catalog::PG_CATALOG_SCHEMA, "system catalog schema"),
    (PUBLIC_SCHEMA, "standard public schema"),
    (FIRST_DATABASE, "default administrative connection database"),
    (TEMPLATE0, "unmodifiable empty database"),
    (TEMPLATE1, "default template for new databases"),
];

pub(crate) struct Comment<'a> {
    pub class: Oid,
    pub oid: Oid,
    /// A column's number, or zero.
    pub column: i32,
    pub text: &'a str,
}

/// The comments on an object and on its parts.
pub(crate) fn comments_on<'a>(catalog: &'a Catalog, object: &Object) -> Vec<Comment<'a>> {
    let own = |text| Comment { class: class::of(object), oid: object.oid(), column: 0, text };
    let Some(comments) = catalog.comments(object.oid()) else {
        return INITIAL.iter().filter(|it| it.0 == object.oid()).map(|it| own(it.1)).collect();
    };
    let addressed = |(subject, text): &'a (Subject, String)| match *subject {
        Subject::Itself => Some(own(text)),
        Subject::Column(position) => (!object.columns().get(position)?.is_dropped).then(|| Comment {
            class: class::RELATION,
            column: position as i32 + 1,
            ..own(text)
        }),
        Subject::Constraint(oid) => {
            catalog.constraint(oid).map(|_| Comment { class: class::CONSTRAINT, oid, ..own(text) })
        }
        Subject::Trigger(oid) => {
            catalog.holder_of(oid).map(|_| Comment { class: class::TRIGGER, oid, ..own(text) })
        }
    };
    comments.texts.iter().filter_map(addressed).collect()
}
