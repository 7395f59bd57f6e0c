//! The names of objects that the user did not name, chosen as PostgreSQL chooses them.

pub const MAX_NAME_BYTES: usize = 63;

/// Gives `table_column_label`, shortened to fit, with a number after the label if that is taken.
pub fn choose_name(table: &str, columns: &[&str], label: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let columns = columns.join("_");
    let labels = std::iter::once(label.to_owned()).chain((1_u64..).map(|number| format!("{label}{number}")));
    let mut names = labels.map(|label| fit(table, &columns, &label));
    names.find(|name| !is_taken(name)).expect("there are fewer objects than numbers")
}

/// Shortens the longer of the two parts first, and never the label.
fn fit(table: &str, columns: &str, label: &str) -> String {
    let separators = if columns.is_empty() { 1 } else { 2 };
    let room = MAX_NAME_BYTES - label.len() - separators;
    let columns_bytes = columns.len().min((room / 2).max(room.saturating_sub(table.len())));
    let table = &table[..table.floor_char_boundary(room - columns_bytes)];
    match &columns[..columns.floor_char_boundary(columns_bytes)] {
        "" => format!("{table}_{label}"),
        columns => format!("{table}_{columns}_{label}"),
    }
}
