//! The SQL text that is stored with an object.

use std::sync::Arc;

use crate::{KeySource, Object, TypeForm};

impl Object {
    /// Each of its expressions that the printer of plans wrote. A view's query and a function's body are kept
    /// as their authors wrote them, and are not among these.
    pub fn stored_texts(&mut self) -> Vec<&mut String> {
        match self {
            Self::Table(table) => {
                let table = Arc::make_mut(table);
                let defaults = table.columns.iter_mut().filter_map(|column| column.default.as_mut());
                let conditions = table.triggers.iter_mut().filter_map(|trigger| trigger.condition.as_mut());
                defaults
                    .chain(table.checks.iter_mut().map(|check| &mut check.condition))
                    .chain(conditions)
                    .collect()
            }
            Self::View(view) => {
                let view = Arc::make_mut(view);
                let conditions = view.triggers.iter_mut().filter_map(|trigger| trigger.condition.as_mut());
                view.columns
                    .iter_mut()
                    .filter_map(|column| column.default.as_mut())
                    .chain(conditions)
                    .collect()
            }
            Self::Index(index) => {
                let index = Arc::make_mut(index);
                let keys = index.keys.iter_mut().filter_map(|key| match &mut key.source {
                    KeySource::Expression(sql) => Some(sql),
                    KeySource::Column(_) => None,
                });
                keys.chain(&mut index.predicate).collect()
            }
            Self::Function(function) => {
                Arc::make_mut(function).parameters.iter_mut().filter_map(|it| it.default.as_mut()).collect()
            }
            Self::Type(ty) => match &mut Arc::make_mut(ty).form {
                TypeForm::Domain(domain) => domain
                    .checks
                    .iter_mut()
                    .map(|check| &mut check.condition)
                    .chain(&mut domain.default)
                    .collect(),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }
}
