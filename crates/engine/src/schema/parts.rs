//! The parts of a table or a view that go when something that they name is dropped.

use std::sync::Arc;

use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Column, Object, names_object};

/// Whether `dependent` stays when `gone` is dropped, without some of its parts.
pub(crate) fn loses_only_parts(dependent: &Object, gone: Oid) -> bool {
    matches!(dependent, Object::Table(_) | Object::View(_))
        && dependent.columns().iter().flat_map(Column::definitions).all(|oid| oid != gone)
        && dependent.references().is_none_or(|references| references.objects().all(|oid| oid != gone))
}

/// Takes the parts that name `gone` out of `relation`, and describes those that need CASCADE. `whole` describes the
/// relation.
pub(crate) fn remove_parts(relation: &mut Object, gone: Oid, whole: &str) -> Result<Vec<String>> {
    let names_it = |sql: &str| names_object(sql, gone);
    let (mut removed, mut constraints) = (Vec::new(), Vec::new());
    let (columns, triggers) = match relation {
        Object::Table(table) => {
            let table = Arc::make_mut(table);
            constraints.extend(
                table.checks.extract_if(.., |check| names_it(&check.condition)).map(|check| check.name),
            );
            let keys = table
                .foreign_keys
                .extract_if(.., |key| [key.referenced_table, key.referenced_index].contains(&gone));
            constraints.extend(keys.map(|key| key.name));
            (&mut table.columns, &mut table.triggers)
        }
        Object::View(view) => {
            let view = Arc::make_mut(view);
            (&mut view.columns, &mut view.triggers)
        }
        other => return Err(Error::internal(format!("\"{}\" has no parts", other.name()))),
    };
    for column in columns.iter_mut().filter(|column| column.generated.is_none()) {
        if column.default.take_if(|sql| names_it(sql)).is_some() {
            removed.push(format!("default value for column {} of {whole}", column.name));
        }
    }
    removed.extend(constraints.into_iter().map(|name| format!("constraint {name} on {whole}")));
    triggers.retain(|trigger| trigger.referenced_table != Some(gone));
    let mut triggers: Vec<_> =
        triggers.extract_if(.., |trigger| trigger.mentions().any(|oid| oid == gone)).collect();
    triggers.sort_by_key(|trigger| trigger.oid);
    removed.extend(triggers.iter().map(|trigger| format!("trigger {} on {whole}", trigger.name)));
    Ok(removed)
}

/// The names of the generated columns whose expressions name `gone`.
pub(crate) fn generated_with(relation: &Object, gone: Oid) -> Vec<String> {
    let Object::Table(table) = relation else { return Vec::new() };
    let generated = table.columns.iter().filter(|column| column.generated.is_some());
    let naming =
        generated.filter(|column| column.default.as_ref().is_some_and(|sql| names_object(sql, gone)));
    naming.map(|column| column.name.clone()).collect()
}
