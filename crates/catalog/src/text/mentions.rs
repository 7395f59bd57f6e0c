//! How stored SQL text names another object: by its id, so that the text holds whatever is renamed.

use stampede_base::Oid;

const CAST: &str = "'::regclass";

const DEFINITION: &str = "definition'";
const FUNCTION: &str = "function'";

/// What stands for the function's name, in double quotes.
pub fn name_of_function(function: Oid) -> String {
    format!("{FUNCTION}{function}")
}

pub fn function_in_name(name: &str) -> Option<Oid> {
    name.strip_prefix(FUNCTION)?.parse().ok().map(Oid)
}

/// What stands for the name of a user's type or collation, in double quotes.
pub fn name_of_definition(object: Oid) -> String {
    format!("{DEFINITION}{object}")
}

pub fn definition_in_name(name: &str) -> Option<Oid> {
    name.strip_prefix(DEFINITION)?.parse().ok().map(Oid)
}

pub fn mention_of(relation: Oid) -> String {
    format!("'{relation}{CAST}")
}

pub fn names_object(sql: &str, object: Oid) -> bool {
    relations_in(sql).any(|oid| oid == object)
}

/// The relations, functions, types and collations that `sql` names. A quote inside a string is doubled, so
/// no string's contents look like a mention.
pub fn relations_in(sql: &str) -> impl Iterator<Item = Oid> {
    let functions =
        sql.split('"').filter_map(|name| function_in_name(name).or_else(|| definition_in_name(name)));
    sql.match_indices(CAST)
        .filter_map(|(end, _)| sql[..end].rsplit_once('\'')?.1.parse().ok().map(Oid))
        .chain(functions)
}
