//! The actions of ALTER INDEX that other relations don't have in the same form.

use std::sync::Arc;

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, UNDEFINED_COLUMN};
use stampede_base::{Error, Result};
use stampede_catalog::{Index, IndexKey, Object};
use stampede_syntax::ast::NamedOption;

use crate::ddl::Ddl;
use crate::ddl::options::{index_options, reset_options, set_options};
use crate::ddl::table::statistics_target;

impl Ddl<'_> {
    /// A new `fillfactor` counts from the next build.
    pub(in crate::ddl) fn change_index_options(
        &self,
        index: &Index,
        given: &[NamedOption],
        resets: bool,
    ) -> Result<()> {
        let mut options = index.options.clone();
        if resets {
            reset_options(&mut options, given)?;
        } else {
            set_options(&mut options, given, index_options(index.method))?;
        }
        self.catalog.put(Object::Index(Arc::new(Index { options, ..index.clone() })));
        Ok(())
    }

    /// `ALTER COLUMN number SET STATISTICS target`.
    pub(in crate::ddl) fn set_key_statistics(
        &self,
        relation: &Object,
        number: usize,
        target: i32,
    ) -> Result<()> {
        let Object::Index(index) = relation else {
            return Err(Error::new(FEATURE_NOT_SUPPORTED, "cannot refer to non-index column by number"));
        };
        let target = statistics_target(target)?;
        let (table, name) = (self.table_of(index)?, &index.name);
        let refusal = |kind: &str, position: usize| {
            let column = &table.columns[position].name;
            let message =
                format!("cannot alter statistics on {kind} column \"{column}\" of index \"{name}\"");
            Error::new(FEATURE_NOT_SUPPORTED, message)
        };
        let mut columns =
            index.keys.iter().map(IndexKey::column).chain(index.included.iter().copied().map(Some));
        match columns.nth(number - 1) {
            Some(None) => {
                let mut changed = Index::clone(index);
                changed.keys[number - 1].statistics_target = target;
                self.catalog.put(Object::Index(Arc::new(changed)));
                Ok(())
            }
            Some(Some(position)) if number > index.keys.len() => Err(refusal("included", position)),
            Some(Some(position)) => {
                Err(refusal("non-expression", position).hint("Alter statistics on table column instead."))
            }
            None => {
                let message = format!("column number {number} of relation \"{name}\" does not exist");
                Err(Error::new(UNDEFINED_COLUMN, message))
            }
        }
    }
}
