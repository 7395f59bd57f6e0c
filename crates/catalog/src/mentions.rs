//! How stored SQL text names a relation: by its id, so that the text holds whatever is renamed.

use stampede_base::Oid;

const CAST: &str = "'::regclass";

pub fn mention_of(relation: Oid) -> String {
    format!("'{relation}{CAST}")
}

/// A quote inside a string is doubled, so no string's contents look like a mention.
pub fn relations_in(sql: &str) -> impl Iterator<Item = Oid> {
    sql.match_indices(CAST).filter_map(|(end, _)| sql[..end].rsplit_once('\'')?.1.parse().ok().map(Oid))
}
